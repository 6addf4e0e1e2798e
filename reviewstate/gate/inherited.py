"""The open changes that earlier sessions left in a project, and what they mean for the next."""

from reviewstate.findings.finding import Finding
from reviewstate.gate.messages import list_findings
from reviewstate.gate.open_changes import OpenChange, close_finished, open_changes
from reviewstate.model.records import MESSAGE_PREFIX
from reviewstate.model.turns import ON_DISK, FileEdit
from reviewstate.store.database import Store
from reviewstate.turns import locate
from reviewstate.turns.versions import Versions
from reviewstate.util.strings import cut, list_names, one_line

_LONGEST_NOTE = 2000


def leave_notes(store: Store, session: str, project: str) -> None:
    """Leave one note for each open change that is not this session's own."""
    changes = [change for change in close_finished(store, project) if change.session != session]
    if not changes:
        return
    with store.transaction() as tx:
        for change in changes:
            tx.notices.leave(session, f"open {change.edits[-1].id}", _note(change))


def left_by(
    store: Store, versions: Versions, edits: list[FileEdit], failure: Finding
) -> str | None:
    """Name the session whose change was rejected for this failure before these edits began.

    That change must still be open, and in the files of `versions`.
    """
    first = edits[0]
    for change in open_changes(store, first.project, with_git=False):
        failures = [(each.rule, each.fingerprint) for each in change.findings]
        if change.session == first.session or (failure.rule, failure.fingerprint) not in failures:
            continue
        with store.read() as tx:
            rejection = tx.gates.last_with_findings(change.session)
            turn = tx.turns.get(first.session, first.turn)
        is_earlier = rejection and turn and rejection.at <= turn.started_at
        if is_earlier and locate.on_disk(versions, change.edits):
            return one_line(change.name or change.session)
    return None


def _note(change: OpenChange) -> str:
    state = "did not pass its review" if change.findings else "has not been reviewed"
    place = next(iter(change.places))
    where = "" if place == ON_DISK else f" on {place}"
    note = (
        f"{MESSAGE_PREFIX} Another session, {one_line(change.name or change.session)}, left a change to "
        f"{list_names(change.files)}{where} that {state}. Tell the user before you commit it or "
        "build on it. Its lines will not be reviewed as yours, but a test command that fails "
        "does block you, unless it fails just as it did for that session.\n"
        f"{list_findings(change.findings)}"
    )
    return cut(note.strip(), _LONGEST_NOTE)
