"""The snapshot that a session's change is measured from. It moves only when nothing is owed."""

import os

from reviewstate.core.config.merged import Config
from reviewstate.core.errors import InputError, ToolError
from reviewstate.core.files.snapshot import Snapshot
from reviewstate.core.records import TOOL_CALL
from reviewstate.core.review.policy import SKIP_REQUEST, policy_of
from reviewstate.core.review.state import Action, Baseline, GateState, LoggedReview, Reason
from reviewstate.gate.changes.commits import KEPT_TIPS, branch_tips, foundation, reflog_length
from reviewstate.gate.changes.neighbours import catch_up_with_neighbours, has_edited_in
from reviewstate.snapshot.save import save_baseline
from reviewstate.snapshot.take import take_for_review
from reviewstate.store.db.database import Store
from reviewstate.store.db.transaction import Transaction
from reviewstate.system import clock, failures, paths
from reviewstate.system.git import Git


def begin_session(store: Store, config: Config, session: str, root: str) -> None:
    """Take a session's first baseline, unless it has one."""
    with store.read() as tx:
        if tx.gates.get(session):
            return
    _move_and_save(store, config, GateState(session, Baseline(root)), root, since=None)


def begin_turn(store: Store, config: Config, session: str, root: str, prompt: str | None) -> None:
    """Start a turn, from the present if nothing is owed. `prompt` is None unless the person's."""
    with store.read() as tx:
        known = tx.gates.get(session)
        owes_nothing = known is None or _stopped_cleanly(tx, store.path, known)
        sequence = tx.chat.last_sequence(session)
    before = known or GateState(session, Baseline(root))
    state = before._replace(clean_at=None, turn_sequence=sequence, skip=False)
    if prompt is not None:
        skip = SKIP_REQUEST in prompt.lower() and policy_of(config).skip_allowed
        state = state._replace(blocks=0, errors=0, skip=skip)
    if not owes_nothing:
        with store.transaction() as tx:
            tx.gates.save(state)
        return
    if os.path.isdir(state.root) and not _is_other_checkout(root, state.root):
        root = state.root
    _move_and_save(store, config, state, root, since=before.clean_at)


def waive(store: Store, config: Config, session: str) -> LoggedReview:
    """Accept the session's change as it is, for the person. Nothing goes into the cache."""
    with store.read() as tx:
        session = tx.sessions.living(session).id
        state = tx.gates.get(session)
    if state is None:
        raise InputError(f"session {session} has not met the gate, so there is nothing to waive")
    try:
        baseline = _at_present(store, config, state, state.root, since=None)
    except (ToolError, OSError):  # what could not be reviewed may not be readable either
        baseline = state.baseline._replace(snapshot=None)
    review = LoggedReview(session, clock.now(), Action.ALLOW, Reason.WAIVED, detail="by the person")
    with store.transaction() as tx:
        tx.gates.save(state._replace(baseline=baseline).settled(tx.chat.last_sequence(session)))
        tx.gates.log(review)
    return review


def before_and_now(store: Store, state: GateState) -> tuple[GateState, Snapshot, Snapshot]:
    """Return the baseline's tree and the present one, with a state that has a baseline."""
    before = _load(store, state.baseline)
    if before is not None:
        return state, before, take_for_review(state.root, before.files)
    # No earlier hook ran, so all that is uncommitted may be the agent's.
    before = now = take_for_review(state.root, {}, filtered=False)
    if paths.is_checkout(state.root):
        before = Snapshot(now.commit, {})
    baseline = state.baseline._replace(snapshot=save_baseline(store, state.root, before))
    return state._replace(baseline=baseline), before, now


def has_moved(store: Store, state: GateState, root: str) -> bool:
    """Whether the session went into another worktree, or into another repository to work there."""
    if not _is_other_checkout(root, state.root):
        return False
    if not os.path.isdir(state.root) or paths.project_of(root) == paths.project_of(state.root):
        return True
    return has_edited_in(store, state, root)


def follow(store: Store, state: GateState, root: str) -> GateState:
    """Gate a checkout that was entered in mid-turn, from its last commit not the agent's."""
    git = Git(root)
    base = git.commit("HEAD")
    old = _load(store, state.baseline) or Snapshot(None, {})
    if base and old.commit and git.commit(old.commit):
        base = foundation(git, base, [*state.baseline.tips, old.commit])
    baseline = state.baseline._replace(
        root=root,
        snapshot=save_baseline(store, root, Snapshot(base, {})),
        reflog_mark=reflog_length(root),
    )
    return state._replace(baseline=baseline)


def used_tools(tx: Transaction, state: GateState) -> bool:
    """Whether the transcript shows a tool call in the present turn."""
    events = tx.chat.events(state.session, state.turn_sequence)
    return any(event.get("type") == TOOL_CALL for _, event, _ in events)


def _is_other_checkout(root: str, gated: str) -> bool:
    """A `cd` to a plain directory, or into a repository nested in the gated one, is no move."""
    if root == gated or not paths.is_checkout(root):
        return False
    if paths.is_inside(root, gated) and paths.is_checkout(gated):
        return paths.project_of(root) == paths.project_of(gated)
    return True


def _load(store: Store, baseline: Baseline) -> Snapshot | None:
    if baseline.snapshot is None:
        return None
    with store.read() as tx:
        return tx.snapshots.load(baseline.snapshot)


def _stopped_cleanly(tx: Transaction, database: str, state: GateState) -> bool:
    if state.clean_at is None or used_tools(tx, state):
        return False
    # A hook that failed since may have hidden a whole turn from us.
    return all(each.session != state.session for each in failures.since(database, state.clean_at))


def _move_and_save(
    store: Store, config: Config, state: GateState, root: str, since: int | None
) -> None:
    try:
        state = state._replace(baseline=_at_present(store, config, state, root, since))
    finally:  # without a new baseline, the turn must still count as begun
        with store.transaction() as tx:
            tx.gates.save(state)


def _at_present(
    store: Store, config: Config, state: GateState, root: str, since: int | None
) -> Baseline:
    """Of the branches, only those committed to after `since`, the last stop, are the person's."""
    old = _load(store, state.baseline) if root == state.root else None
    catch_up_with_neighbours(store, config, state.session, root)
    with store.read() as tx:
        chat_mark = tx.chat.mark()
    tips = []
    if old is None:
        since = None
        snapshot: str | None = save_baseline(store, root, take_for_review(root, {}))
    else:
        present = take_for_review(root, old.files)
        snapshot = state.baseline.snapshot
        if not old.same_as(present) or old.lacks_stamps_of(present):
            snapshot = save_baseline(store, root, present)
        if old.commit:
            tips.append(old.commit)
    if paths.is_checkout(root):
        tips += branch_tips(Git(root), since)
    tips += state.baseline.tips
    return Baseline(
        root=root,
        snapshot=snapshot,
        tips=tuple(dict.fromkeys(tips))[:KEPT_TIPS],
        chat_mark=chat_mark,
        reflog_mark=reflog_length(root),
    )
