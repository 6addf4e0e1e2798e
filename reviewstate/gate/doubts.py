"""Telling a blocked agent that the findings may come from someone else's work."""

from reviewstate.model.turns import FileEdit
from reviewstate.reviewers.outcome import Outcome
from reviewstate.store.database import Store
from reviewstate.util.strings import list_names, one_line

_ADVICE = "If a finding comes from work that is not yours, leave that work alone and say so."


def doubts(store: Store, edits: list[FileEdit], changed: list[str], outcome: Outcome) -> str:
    """Name the changed files that may not be the agent's, and the agents that work beside it."""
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
        for mark in tx.turns.neighbours(edit.session, edit.root):
            presence = tx.presence.running(mark.session)
            if presence and presence.state == "busy":
                names.append(one_line(tx.sessions.show(mark.session).name or mark.session))
    return names
