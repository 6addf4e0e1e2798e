"""Telling an agent of the open changes that earlier sessions left in its project."""

from reviewstate.core.text.strings import MARK, cut, list_names, one_line
from reviewstate.core.turns.records import ON_DISK
from reviewstate.gate.messages import list_findings
from reviewstate.gate.open_changes import OpenChange, close_finished
from reviewstate.store.db.database import Store

_LONGEST_NOTE = 2000


def leave_notes(store: Store, session: str, project: str) -> None:
    """Leave one note for each open change that is not this session's own."""
    changes = [change for change in close_finished(store, project) if change.session != session]
    if not changes:
        return
    with store.transaction() as tx:
        for change in changes:
            tx.notices.leave(session, f"open {change.edits[-1].id}", _note(change))


def _note(change: OpenChange) -> str:
    state = "did not pass its review" if change.findings else "has not been reviewed"
    place = next(iter(change.places))
    where = "" if place == ON_DISK else f" on {place}"
    note = (
        f"{MARK} Another session, {one_line(change.name or change.session)}, left a change to "
        f"{list_names(change.files)}{where} that {state}. You will not be blocked for it, but "
        f"tell the user before you commit it or build on it.\n{list_findings(change.findings)}"
    )
    return cut(note.strip(), _LONGEST_NOTE)
