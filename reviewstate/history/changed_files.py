"""The files that a session changed, by the record of its turns and by its transcript."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from reviewstate import hosts
from reviewstate.core.records import TOOL_CALL, TOOL_RESULT, Entry, Session
from reviewstate.core.text.jsontext import as_text
from reviewstate.core.turns.records import IN_INDEX, FileEdit
from reviewstate.store.db.transaction import Transaction
from reviewstate.system import paths


class ChangedFile(NamedTuple):
    """A file, with the lines that the session's recorded turns added and removed, summed."""

    # From the top of the checkout; absolute if that is not the session's project.
    path: str
    added: int = 0
    removed: int = 0


class UnrecordedEdit(NamedTuple):
    """A file that an editing tool wrote, which no turn's record has taken in."""

    at: int
    path: str


def changed_files(
    session: Session, edits: Sequence[FileEdit], unrecorded: Sequence[UnrecordedEdit]
) -> list[ChangedFile]:
    """List each file once, by path."""
    files = {edit.path: ChangedFile(edit.path) for edit in unrecorded}
    for edit in edits:
        if edit.place == IN_INDEX:
            continue
        path = edit.path
        if edit.project != session.project:
            path = os.path.join(edit.root, path)
        known = files.get(path, ChangedFile(path))
        files[path] = ChangedFile(path, known.added + edit.added, known.removed + edit.removed)
    return sorted(files.values())


def unrecorded_edits(tx: Transaction, session: Session) -> list[UnrecordedEdit]:
    """List the tool edits of an imported session, or those since the last turn that ended."""
    turn = tx.turns.last(session.id)
    after, recorded_until = 0, -1
    if turn:
        after, recorded_until = turn.sequence, turn.ended_at or -1
    calls = _editing_calls(tx.overview.edit_events(session.id, after))
    if not calls:
        return []
    cwd = session.cwd or "/"
    root = paths.workspace_root(cwd)
    edits = []
    for call in calls:
        names = (call.event or {}).get("files")
        if call.at > recorded_until and isinstance(names, list):
            for name in filter(None, map(as_text, names)):
                path = os.path.normpath(os.path.join(cwd, name))
                edits.append(UnrecordedEdit(call.at, path.removeprefix(f"{root}/")))
    return edits


def _editing_calls(entries: Sequence[Entry]) -> list[Entry]:
    """Pick the calls of tools that write, less those that failed or were refused."""
    readers = hosts.reading_tools()
    calls: dict[str | int, Entry] = {}
    for position, entry in enumerate(entries):
        event = entry.event or {}
        key = as_text(event.get("id")) or position
        if entry.event_type == TOOL_CALL and as_text(event.get("name")) not in readers:
            calls[key] = entry
        elif entry.event_type == TOOL_RESULT and event.get("error"):
            calls.pop(key, None)
    return list(calls.values())
