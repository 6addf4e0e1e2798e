"""A hand-over ends when its change is undone or dismissed. The log learns of that only later."""

import os

from reviewstate.core.errors import ToolError
from reviewstate.core.review.state import Reason
from reviewstate.history.gate_result import nothing_left
from reviewstate.history.summary import Summary
from reviewstate.store.db.database import Store


def is_settled(store: Store, session: str) -> bool:
    """Tell whether nothing is left of a change that was handed over. A stash may hold it."""
    from reviewstate.gate.open_changes import open_changes_of  # which most sessions can skip

    with store.read() as tx:
        gate = tx.gates.get(session)
        roots = {edit.root for edit in tx.turns.open_edits(session)}
    if gate is None or gate.hand_over is None or not any(map(os.path.isdir, roots)):
        return False
    try:
        return not open_changes_of(store, session)
    except (ToolError, OSError):
        return False


def as_it_stands(store: Store, summary: Summary) -> Summary:
    """Return the summary without a hand-over that is settled."""
    if summary.gate is None or summary.gate.result != Reason.HANDED_OVER:
        return summary
    if not is_settled(store, summary.session.id):
        return summary
    return summary._replace(gate=nothing_left(summary.gate.at))
