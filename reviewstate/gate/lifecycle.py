"""The life of a change: the one place that rejects or closes it, and that writes the gate's log.

An edit is open from when it is recorded. A review closes it or rejects it, and the person can
waive it. A session with nothing open starts afresh.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from reviewstate.model.gate import Action, GateState, HandOver, LoggedReview, Reason
from reviewstate.model.turns import FileEdit, Owed
from reviewstate.store.database import Store
from reviewstate.store.transaction import Transaction
from reviewstate.util import clock

if TYPE_CHECKING:  # every prompt loads this module, and needs nothing of a review
    from reviewstate.gate.decide import ReviewResult
    from reviewstate.reviewers.outcome import Outcome

_SKIP_REQUEST = "[skip review]"


def begin_turn(tx: Transaction, session: str, prompt: str | None) -> None:
    """Start the counts afresh at a prompt of the person's. `prompt` is None for any other."""
    state = tx.gates.get(session) or GateState(session)
    state = state._replace(skip=False)
    if prompt is not None:
        state = state._replace(blocks=0, errors=0, skip=_SKIP_REQUEST in prompt.lower())
    tx.gates.save(state)


def record_stop(
    tx: Transaction,
    state: GateState,
    edits: Sequence[FileEdit],
    entry: LoggedReview,
    *,
    is_closed: bool,
    is_rejected: bool,
) -> None:
    """Store what was decided at a stop. With neither flag, the edits stay open as they were."""
    tx.gates.save(state)
    if is_closed:
        tx.turns.set_owed(edits, None)
    elif is_rejected:
        reject(tx, edits)
    tx.gates.log(entry)


def record_pass(store: Store, edits: Sequence[FileEdit], project: str, outcome: "Outcome") -> None:
    """Close the edits of one workspace, while those of another decide the session's stop."""
    now = clock.now()
    with store.transaction() as tx:
        tx.turns.set_owed(edits, None)
        tx.gates.log(outcome.logged(edits[0].session, project, Action.ALLOW, now, now))


def record_check(
    store: Store, project: str, outcome: "Outcome", action: Action, started: int
) -> None:
    """Log a `check`, and remember its findings so that the person can dismiss them."""
    with store.transaction() as tx:
        tx.ledger.remember(project, outcome.findings)
        tx.gates.log(outcome.logged(None, project, action, started, clock.now()))


def record_recheck(
    store: Store, edits: Sequence[FileEdit], result: "ReviewResult", started: int
) -> None:
    """Store the review of an open change whose agent is not stopping.

    No agent can be sent back, so a change with findings is handed to the person.
    """
    session, project = edits[0].session, edits[0].project
    outcome = result.outcome
    with store.transaction() as tx:
        still_open = {edit.id for edit in tx.turns.open_edits(session)}
        if not still_open.issuperset(edit.id for edit in edits):  # closed while the review ran
            return
        if outcome.blocking:
            reject(tx, edits)
            tx.ledger.remember(project, outcome.findings)
            fingerprints = tuple(finding.fingerprint for finding in outcome.blocking)
            hand_over = HandOver(result.change or "unknown", fingerprints)
            state = tx.gates.get(session) or GateState(session)
            tx.gates.save(state._replace(hand_over=hand_over))
            outcome = outcome._replace(reason=Reason.HANDED_OVER)
        else:
            tx.turns.set_owed(edits, None if outcome.owes_nothing else Owed.UNREVIEWED)
            tx.gates.save(GateState(session))
        tx.gates.log(outcome.logged(session, project, Action.ALLOW, started, clock.now()))


def reject(tx: Transaction, edits: Sequence[FileEdit]) -> None:
    """Mark one workspace's edits as rejected by their session's latest review.

    Its findings say nothing of the session's other workspaces, which are owed a new one.
    """
    if not edits:
        return
    session, root = edits[0].session, edits[0].root
    elsewhere = [edit for edit in tx.turns.open_edits(session) if edit.root != root]
    tx.turns.set_owed(elsewhere, Owed.UNREVIEWED)
    tx.turns.set_owed(edits, Owed.REJECTED)


def record_undo(store: Store, gone: Sequence[FileEdit], back: Sequence[FileEdit]) -> None:
    """Remember the open edits that an undo took away, and open those that one brought back."""
    with store.transaction() as tx:
        tx.turns.set_undone_while_open(gone, True)
        tx.turns.set_undone_while_open(back, False)
        # What was found in them has left the session's state, so they need a new review.
        tx.turns.set_owed([edit for edit in back if not edit.owed], Owed.UNREVIEWED)


def waive(store: Store, session: str) -> LoggedReview:
    """Close all that a session has open, because the person accepts it."""
    entry = LoggedReview(session, clock.now(), Action.ALLOW, Reason.WAIVED, detail="by the person")
    with store.transaction() as tx:
        tx.turns.set_owed(tx.turns.open_edits(session), None)
        tx.gates.save(GateState(session))
        tx.gates.log(entry)
    return entry


def close(store: Store, edits: Sequence[FileEdit]) -> None:
    """Close edits that need no review any more, because they are gone, fixed or dismissed."""
    if not edits:
        return
    projects = {edit.session: edit.project for edit in edits}
    with store.transaction() as tx:
        tx.turns.set_owed(edits, None)
        for session, project in projects.items():
            if not tx.turns.open_edits(session):
                start_afresh(tx, session, project)


def start_afresh(tx: Transaction, session: str, project: str) -> None:
    """Reset a session's state. A hand-over is ended in the log too, since it no longer waits."""
    state = tx.gates.get(session)
    if state and state.hand_over:
        entry = LoggedReview(session, clock.now(), Action.ALLOW, Reason.UNCHANGED, project=project)
        tx.gates.log(entry)
    tx.gates.save(GateState(session))
