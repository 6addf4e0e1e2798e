"""What the person can do about an open change: see it, have it reviewed, waive it or undo it."""

import contextlib
import os
from collections.abc import Iterator
from typing import NamedTuple

from reviewstate.caller import require_person
from reviewstate.config import paths
from reviewstate.config.load import Config, load_config, refuse_inside
from reviewstate.context import Context
from reviewstate.findings.finding import Finding
from reviewstate.gate import lifecycle
from reviewstate.gate.abandoned import record_hand_overs
from reviewstate.gate.check import Checked, require_reviewers
from reviewstate.gate.open_changes import (
    OpenChange,
    end_hand_over,
    is_settled,
    open_changes,
    open_changes_anywhere,
    open_changes_of,
)
from reviewstate.gate.other_sessions import also_at_work
from reviewstate.gate.recheck import keep_result, review_again
from reviewstate.gate.redo import follow_undo
from reviewstate.model.gate import Action, LoggedReview, Reason
from reviewstate.reviewers.outcome import Outcome
from reviewstate.reviewers.spec import reviewer_named
from reviewstate.reviewers.tree import on_disk
from reviewstate.store.database import Store
from reviewstate.turns import record
from reviewstate.turns.record import recorder_of
from reviewstate.turns.recorder import Recorder
from reviewstate.turns.undo import Undone, UndoRequest, undo_turns
from reviewstate.util import clock
from reviewstate.util.errors import Error, InputError, ToolError
from reviewstate.util.jsontext import Object
from reviewstate.util.strings import list_names, one_line
from reviewstate.vcs.snapshots import take_for_review


class Reviewed(NamedTuple):
    """The result of reviewing one open change."""

    session: str
    name: str | None
    outcome: Outcome

    @property
    def is_closed(self) -> bool:
        """Whether nothing more is owed for the change."""
        return self.outcome.owes_nothing

    def to_json(self) -> Object:
        """Return the result as the command prints it."""
        result = Checked(self.outcome).to_json()
        del result["action"]
        return {"session": self.session, "closed": self.is_closed, **result}


def waive(context: Context, session: str | None) -> LoggedReview:
    """Accept a session's change without a review. An agent may not."""
    with context.open_store() as store:
        require_person(store, "waive a review")
        recorder = recorder_of(context, store, session)
        failing = _checks_that_must_pass(context, store, recorder.session)
        review = _waive(recorder)
    for finding in failing:
        context.warn(
            f"`{finding.rule}` must pass, so it blocks the next change too. To allow its failure: "
            f"reviewstate ledger dismiss {finding.id} --reason TEXT"
        )
    return review


def review(context: Context, session: str | None) -> list[Reviewed]:
    """Review this project's open changes now, or one session's. An agent may not."""
    reviewed = []
    with context.open_store() as store:
        require_person(store, "have an open change reviewed")
        for change in _open_here(context, store, session):
            config = load_config(change.versions.root, context.chosen_config)
            reviewed.append(review_now(store, config, change))
            if warning := reviewed[-1].outcome.warning:
                context.warn(warning)
    return reviewed


@contextlib.contextmanager
def show(context: Context, session: str | None) -> Iterator[list[OpenChange]]:
    """Yield this project's open changes, or one session's. Their diffs are read from the store."""
    with context.open_store() as store:
        yield _open_here(context, store, session)


def awaited_reviewers(context: Context, project: str) -> list[str]:
    """Name the reviewers that have yet to check an open change whose findings are all gone."""
    with context.open_store() as store:
        changes = list(open_changes(store, project, with_git=False))
    waiting = [change for change in changes if not change.is_finished and not change.findings]
    return sorted({name for change in waiting for name in change.unchecked_by})


def sessions_with_open_changes(context: Context) -> list[str]:
    """Name the sessions that have an open change in any project."""
    with context.open_store() as store:
        changes = list(open_changes_anywhere(store, with_git=False))
    names = [change.name or change.session for change in changes if not change.is_finished]
    return list(dict.fromkeys(names))


def _open_here(context: Context, store: Store, session: str | None) -> list[OpenChange]:
    record_hand_overs(store, context.config().path)
    if not session:
        changes = open_changes(store, paths.project_of(paths.require_cwd()))
        return [change for change in changes if not change.is_finished]
    return open_changes_of(store, context.session_id(store, session))


def _checks_that_must_pass(context: Context, store: Store, session: str) -> list[Finding]:
    """List the standing failures that block even once they are old."""
    try:
        changes = open_changes_of(store, session)
    except (ToolError, OSError):  # a change that cannot be read can still be waived
        return []
    found = []
    for change in changes:
        config = load_config(change.versions.root, context.chosen_config)
        for finding in change.findings:
            if not finding.file and not _excuses_old_failures(config, finding.rule):
                found.append(finding)
    return found


def _excuses_old_failures(config: Config, name: str) -> bool:
    try:
        return reviewer_named(config, name).excuses_old_failures
    except Error:  # it is no longer a reviewer, and so blocks nothing
        return True


def review_now(store: Store, config: Config, change: OpenChange) -> Reviewed:
    """Review a change in its own workspace, whose settings `config` has, and log the result."""
    if not change.is_on_disk:
        places = list_names([place for place in change.places if place])
        outcome = Outcome(Reason.UNREVIEWED, detail=f"some of it is only on {places}")
        return Reviewed(change.session, change.name, outcome)
    started = clock.now()
    root = change.versions.root
    refuse_inside(root, store.path, config.path)
    require_reviewers(config)
    tree = on_disk(root, take_for_review(root, {}, filtered=False))
    result = review_again(store, config, change, tree)
    if suspects := _other_causes(store, change, result.outcome):
        detail = f"{result.outcome.reviewer} fails, perhaps for the work of {list_names(suspects)}"
        return Reviewed(change.session, change.name, Outcome(Reason.UNREVIEWED, detail=detail))
    keep_result(store, change, result, started)
    return Reviewed(change.session, change.name, result.outcome)


def _other_causes(store: Store, change: OpenChange, outcome: Outcome) -> list[str]:
    """Name the sessions that may be why a check of the whole project has failed."""
    failures = {finding.fingerprint for finding in outcome.blocking if not finding.file}
    failures -= {finding.fingerprint for finding in change.findings}
    if not failures:
        return []
    rejected = [
        one_line(other.name or other.session)
        for other in open_changes(store, change.project, with_git=False)
        if any(finding.fingerprint in failures for finding in other.findings)
    ]
    return rejected or also_at_work(store, change.edits[0])


def _waive(recorder: Recorder) -> LoggedReview:
    """Close all that the session has open, with what it has changed since its last hook."""
    store, session = recorder.store, recorder.session
    with store.read() as tx:
        has_met_the_gate = tx.gates.get(session) or tx.turns.open_edits(session)
    if not has_met_the_gate and not (recorder.baselines and recorder.is_gated):
        raise InputError(f"session {session} has not met the gate, so there is nothing to waive")
    with contextlib.suppress(ToolError, OSError):  # what could not be reviewed may be unreadable
        if record.is_unfinished(recorder):
            record.record_work(recorder)
    with store.read() as tx:
        state = tx.gates.get(session)
        edits = tx.turns.open_edits(session)
    is_open = edits and not is_settled(store, session)
    if is_open or (state and state.hand_over):
        return lifecycle.waive(store, session)
    # This is not logged, so that a pass stays a pass.
    return LoggedReview(session, clock.now(), Action.ALLOW, Reason.UNCHANGED)


def undo(context: Context, session: str | None, request: UndoRequest) -> Undone:
    """Take back a session's turns, and let the gate know what has gone or come back."""
    request = request._replace(only=[_real_place(path) for path in request.only])
    with context.open_store() as store:
        undone = undo_turns(recorder_of(context, store, session), request)
        if not undone.undo:
            return undone
        reopened = follow_undo(store, undone)
        end_hand_over(store, undone.session)
        if reopened:
            context.warn(
                "this work had not passed review, so it is open again. "
                "To read it: reviewstate gate show"
            )
    return undone


def _real_place(path: str) -> str:
    """Resolve the directories on the way to a path. A symlink at its end is itself the file."""
    directory, name = os.path.split(os.path.normpath(paths.absolute(path)))
    return os.path.join(os.path.realpath(directory), name)
