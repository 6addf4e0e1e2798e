"""What other sessions' open changes, and their work under way, mean for this session."""

from reviewstate.gate.messages import list_findings
from reviewstate.gate.open_changes import OpenChange, close_finished
from reviewstate.model.records import MESSAGE_PREFIX
from reviewstate.model.turns import ON_DISK, FileEdit
from reviewstate.reviewers.outcome import Outcome
from reviewstate.store.database import Store
from reviewstate.util.strings import cut, list_names, one_line

_LONGEST_NOTE = 2000
_ADVICE = "If a finding comes from work that is not yours, leave that work alone and say so."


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
    name = one_line(change.name or change.session)
    note = (
        f"{MESSAGE_PREFIX} Another session, {name}, left a change to "
        f"{list_names(change.files)}{where} that {state}. Tell the user before you commit it or "
        "build on it. Its lines and the tests that it broke will not count as yours.\n"
        f"{list_findings(change.findings)}"
    )
    return cut(note.strip(), _LONGEST_NOTE)


def other_causes(store: Store, edits: list[FileEdit], changed: list[str], outcome: Outcome) -> str:
    """Tell a blocked agent why its findings may come from someone else's work, if they may."""
    own = {edit.path for edit in edits if edit.named or edit.is_partly_certain}
    unclaimed = [path for path in changed if path not in own]
    flagged = {finding.file for finding in outcome.blocking}
    remarks = []
    # A finding in no file, such as a failing test command, may have its cause in any.
    if "" in flagged or not flagged.isdisjoint(unclaimed):
        if unclaimed:
            remarks.append(f"None of your tools named {list_names(unclaimed)}.")
        if others := also_at_work(store, edits[0]):
            remarks.append(f"Also at work in this checkout: {list_names(others)}.")
    return " ".join([*remarks, _ADVICE]) if remarks else ""


def also_at_work(store: Store, edit: FileEdit) -> list[str]:
    """Name the other sessions that are busy in an edit's checkout."""
    names = []
    with store.read() as tx:
        for baseline in tx.turns.neighbours(edit.session, edit.root):
            presence = tx.presence.running(baseline.session)
            if presence and presence.state == "busy":
                names.append(one_line(tx.sessions.show(baseline.session).name or baseline.session))
    return names
