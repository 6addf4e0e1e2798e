"""What other sessions' open changes, and their work under way, mean for this session."""

from reviewstate.gate.messages import list_findings
from reviewstate.gate.open_changes import OpenChange, close_finished, open_changes
from reviewstate.model.records import MESSAGE_PREFIX
from reviewstate.model.turns import ON_DISK, FileEdit
from reviewstate.reviewers.outcome import Outcome
from reviewstate.store.database import Store
from reviewstate.turns import locate
from reviewstate.turns.versions import Versions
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


def inherited_failures(
    store: Store, versions: Versions, edits: list[FileEdit]
) -> dict[tuple[str, str], str]:
    """Find the failures for which other sessions' changes were rejected before these edits began.

    Such a change must still be open, and in the files of `versions`. The result has the session's
    name by each failure's rule and fingerprint.
    """
    first = edits[0]
    with store.read() as tx:
        if all(edit.session == first.session for edit in tx.turns.open_in(first.project)):
            return {}
        turn = tx.turns.get(first.session, first.turn)
    found: dict[tuple[str, str], str] = {}
    for change in open_changes(store, first.project, with_git=False):
        if change.session == first.session or not change.findings:
            continue
        with store.read() as tx:
            rejection = tx.gates.last_with_findings(change.session)
        is_earlier = rejection and turn and rejection.at <= turn.started_at
        if is_earlier and locate.on_disk(versions, change.edits):
            name = one_line(change.name or change.session)
            for finding in change.findings:
                found.setdefault((finding.rule, finding.fingerprint), name)
    return found


def _note(change: OpenChange) -> str:
    state = "did not pass its review" if change.findings else "has not been reviewed"
    place = next(iter(change.places))
    where = "" if place == ON_DISK else f" on {place}"
    name = one_line(change.name or change.session)
    note = (
        f"{MESSAGE_PREFIX} Another session, {name}, left a change to "
        f"{list_names(change.files)}{where} that {state}. Tell the user before you commit it or "
        "build on it. Its lines will not be reviewed as yours, but a test command that fails "
        "does block you, unless it fails just as it did for that session.\n"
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
