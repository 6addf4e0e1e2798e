"""The person accepts a session's change as it is. Nothing goes into the cache."""

import contextlib

from reviewstate.changes import record
from reviewstate.changes.recorder import Recorder
from reviewstate.core.errors import InputError, ToolError
from reviewstate.core.review.state import Action, GateState, LoggedReview, Reason
from reviewstate.system import clock


def waive(recorder: Recorder) -> LoggedReview:
    """Close all that the session has open, with what it has changed since its last hook."""
    store, session = recorder.store, recorder.session
    with store.read() as tx:
        has_met_the_gate = tx.gates.get(session) or tx.turns.open_edits(session)
    if not has_met_the_gate and not (recorder.marks and recorder.is_gated):
        raise InputError(f"session {session} has not met the gate, so there is nothing to waive")
    with contextlib.suppress(ToolError, OSError):  # what could not be reviewed may be unreadable
        if record.is_unfinished(recorder):
            record.catch_up(recorder)
    review = LoggedReview(session, clock.now(), Action.ALLOW, Reason.WAIVED, detail="by the person")
    with store.transaction() as tx:
        tx.turns.set_owed(tx.turns.open_edits(session), None)
        tx.gates.save(GateState(session))
        tx.gates.log(review)
    return review
