"""Keeping the record: beginning a turn, taking in what it has changed, and ending it."""

import os
from collections.abc import Iterable

from reviewstate.config import paths
from reviewstate.config.load import is_excluded, load_config
from reviewstate.context import Context
from reviewstate.mail.runs import notice_silent_end
from reviewstate.model.turns import Baseline, Turn
from reviewstate.secrets.scan import redact
from reviewstate.store import failures
from reviewstate.store.database import Store
from reviewstate.store.transaction import Transaction
from reviewstate.transcripts.capture import catch_up_with
from reviewstate.turns.activity import Activity
from reviewstate.turns.recorder import Recorder
from reviewstate.util import clock
from reviewstate.util.strings import cut
from reviewstate.vcs.snapshots import is_bookkeeping

KEPT_PROMPT = 2000
# Each costs a `git status` at every prompt. Any other is taken up when the agent edits in it.
_MOST_WORKSPACES = 12


def begin_session(recorder: Recorder) -> None:
    """Take a first baseline, in case the first prompt's hook does not run."""
    if not recorder.baselines:
        baselines = _new_baselines(recorder)
        with recorder.store.transaction() as tx:
            _move_baselines(tx, recorder, baselines)


def begin_turn(recorder: Recorder, prompt: str) -> None:
    """Finish the last turn's record, and start a new one from the present."""
    if is_unfinished(recorder):
        record_work(recorder)
    started_at = clock.now()
    baselines = _new_baselines(recorder)
    with recorder.store.transaction() as tx:
        _move_baselines(tx, recorder, baselines)
        branch = next((baseline.refs.branch for baseline in baselines), None)
        _add_turn(tx, recorder, prompt, started_at, branch)
    failures.clear_missed(recorder.store.path, recorder.session)


def record_work(recorder: Recorder, has_stopped: bool = False) -> None:
    """Record what the turn has changed since the baselines, unless it ran no tool that writes."""
    activity = recorder.activity(has_stopped)
    unrecorded: list[str] = []
    if not activity.wrote_nothing:
        # A turn of talk alone need not load this.
        from reviewstate.turns.take_in import take_in, unrecorded_files

        roots = worked_in(recorder, activity)
        for root in roots:
            take_in(recorder, root, activity, roots)
        unrecorded = unrecorded_files(recorder, activity, roots)
        failures.clear_missed(recorder.store.path, recorder.session)
    if recorder.turn is None:
        return
    turn = recorder.turn._replace(
        gap=None,
        unrecorded="\n".join(unrecorded) or None,
        left_running=recorder.turn.left_running or activity.may_have_left_running,
    )
    if turn != recorder.turn:
        with recorder.store.transaction() as tx:
            tx.turns.save(turn)
        recorder.turn = turn


def record_gap(tx: Transaction, recorder: Recorder, cause: str, prompt: str | None) -> None:
    """Note that the turn under way cannot be recorded, nor the one that a `prompt` begins."""
    # From an old baseline, others' work would later pass for the agent's.
    tx.turns.drop_baselines(tx.turns.baselines(recorder.session).values())
    recorder.turn = tx.turns.last(recorder.session)
    if recorder.turn and (prompt is None or recorder.turn.ended_at is None):
        recorder.turn = recorder.turn._replace(gap=cause)
        tx.turns.save(recorder.turn)
    if prompt is not None or recorder.turn is None:
        turn = _add_turn(tx, recorder, prompt or "", clock.now(), branch=None)
        tx.turns.save(turn._replace(gap=cause))


def record_if_ended(context: Context, store: Store, session: str | None) -> None:
    """Record the last turn of an agent that is no longer at work, if no hook got to do that."""
    recorder = recorder_of(context, store, session)
    with store.read() as tx:
        presence = tx.presence.running(recorder.session)
    if (presence and presence.state == "busy") or not recorder.baselines:
        return
    from reviewstate.vcs.writing import workspace_lock  # no hook needs it

    with workspace_lock(store, recorder.session):
        if is_unfinished(recorder):
            record_work(recorder)
        if presence is None:
            with store.transaction() as tx:
                end_session(tx, recorder.session)


def _add_turn(
    tx: Transaction, recorder: Recorder, prompt: str, started_at: int, branch: str | None
) -> Turn:
    if recorder.config.privacy.redact_transcripts:
        prompt = redact(prompt[: 4 * KEPT_PROMPT])
    last = recorder.turn or Turn(recorder.session, 0, 0)
    end_turn(tx, recorder.session)
    recorder.turn = Turn(
        session=recorder.session,
        number=last.number + 1,
        started_at=started_at,
        prompt=cut(prompt, KEPT_PROMPT),
        branch=branch,
        sequence=tx.chat.last_sequence(recorder.session),
        # A turn whose last stop left work in the background has not ended.
        background=last.background and last.ended_at is None,
        left_running=last.left_running,
    )
    tx.turns.save(recorder.turn)
    return recorder.turn


def end_turn(tx: Transaction, session: str) -> None:
    """Note that a turn has ended cleanly, so that what changes next is the person's."""
    turn = tx.turns.last(session)
    if turn and turn.ended_at is None:
        tx.turns.save(turn._replace(ended_at=clock.now()))


def end_session(tx: Transaction, session: str) -> None:
    """End the last turn, and stop watching the session's workspaces."""
    end_turn(tx, session)
    tx.turns.drop_baselines(tx.turns.baselines(session).values())


def go_on(tx: Transaction, session: str, in_background: bool) -> None:
    """Note that a turn goes on after its stop, so that what changes next is still its own."""
    turn = tx.turns.last(session)
    if turn:
        tx.turns.save(turn._replace(ended_at=None, background=turn.background or in_background))


def is_unfinished(recorder: Recorder) -> bool:
    """Tell whether the agent may have changed files since they were last taken in."""
    if recorder.turn and recorder.turn.ended_at is None:
        return bool(recorder.baselines) or recorder.is_gated
    if recorder.was_missed:
        return bool(recorder.baselines)
    if not recorder.baselines:
        return False
    # Another hook may have sent it back after its stop.
    recorded = min(baseline.sequence for baseline in recorder.baselines.values())
    since_the_baseline = Activity(is_complete=True)
    with recorder.store.read() as tx:
        since_the_baseline.add_turn(tx, recorder.session, recorded, recorded)
    return not since_the_baseline.wrote_nothing


def _new_baselines(recorder: Recorder) -> list[Baseline]:
    newest = sorted(recorder.baselines, key=lambda root: -recorder.baselines[root].at)
    roots = recorded(recorder, [recorder.root, *newest])
    baselines: list[Baseline] = []
    while roots and len(baselines) < _MOST_WORKSPACES:
        root = roots.pop(0)
        recorder.neighbours(root)
        if root in recorder.states:  # it has just been taken in
            baselines.append(recorder.baselines[root])
            continue
        before, workspace = recorder.read_workspace(root)
        baselines.append(recorder.new_baseline(root, before, workspace))
        below = sorted(workspace.checkouts, key=lambda each: -os.path.getmtime(f"{each}/.git"))
        roots += [each for each in recorded(recorder, below) if each not in (*roots, *newest)]
    return baselines


def _move_baselines(tx: Transaction, recorder: Recorder, baselines: list[Baseline]) -> None:
    stale = recorder.baselines.keys() - {baseline.root for baseline in baselines}
    tx.turns.drop_baselines([recorder.baselines.pop(root) for root in stale])
    for baseline in baselines:
        recorder.move_baseline(tx, baseline)


def worked_in(recorder: Recorder, activity: Activity) -> list[str]:
    """List the workspaces that have a baseline, or that the agent edited in or went into."""
    roots = [root for root in recorder.baselines if os.path.isdir(root)]
    if _has_gone_into(recorder, roots):
        roots.append(recorder.root)
    if not roots and not recorder.config.projects:  # no prompt's hook has run
        return []
    for call in activity.edit_calls:
        root = paths.workspace_root(os.path.dirname(call.file))
        if paths.is_checkout(root) and not is_bookkeeping(os.path.relpath(call.file, root)):
            roots.append(root)
    return recorded(recorder, roots)


def recorded(recorder: Recorder, roots: Iterable[str]) -> list[str]:
    """Keep those of some workspaces that are to be recorded, each once."""
    return [root for root in dict.fromkeys(roots) if _is_recorded(recorder, root)]


def _has_gone_into(recorder: Recorder, marked: list[str]) -> bool:
    """Another worktree counts once the agent is in it; another repository, once it edits there."""
    if not marked:
        return recorder.config.gate_is_on or recorder.turn is not None
    project = paths.project_of(recorder.root)
    return any(
        paths.project_of(root) == project or paths.is_inside(recorder.root, root) for root in marked
    )


def _is_recorded(recorder: Recorder, root: str) -> bool:
    if not os.path.isdir(root) or is_excluded(recorder.config, root):
        return False
    config = recorder.config_in(root)
    if not paths.is_checkout(root):  # a `cd` to a plain directory is no move
        is_first = not any(map(os.path.isdir, recorder.baselines))
        return config.gate_is_on and (root in recorder.baselines or is_first)
    if root not in recorder.baselines and any(_covers(outer, root) for outer in recorder.baselines):
        return False
    return config.gate_is_on or config.records_turns


def _covers(outer: str, inner: str) -> bool:
    """A repository that is nested in another is part of that one's snapshot; a worktree is not."""
    if not paths.is_checkout(outer) or not paths.is_inside(inner, outer):
        return False
    return paths.project_of(outer) != paths.project_of(inner)


def recorder_of(context: Context, store: Store, session: str | None) -> Recorder:
    """Return a session's recorder, after taking in what it has said since its last hook."""
    session_id = context.session_id(store, session)
    with store.read() as tx:
        found = tx.sessions.living(session_id)
        presence = tx.presence.get(session_id)
    root = paths.workspace_root(found.cwd or "/")
    config = load_config(root, context.chosen_config)
    has_transcript = False
    if presence:
        has_transcript = catch_up_with(store, config, presence)
        notice_silent_end(store, config, presence)
    return Recorder(store, config, session_id, root, has_transcript)
