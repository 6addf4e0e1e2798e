"""The files that a session changed, by the record of its turns and by its transcript."""

import os
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from reviewstate import hosts
from reviewstate.core.files.as_in_git import is_same
from reviewstate.core.records import TOOL_CALL, TOOL_RESULT, Entry, Session
from reviewstate.core.text.jsontext import as_object, as_text
from reviewstate.core.turns.records import IN_INDEX, FileEdit, Turn
from reviewstate.store.db.transaction import Transaction
from reviewstate.system import paths


class ChangedFile(NamedTuple):
    """A file, with the lines that the session's recorded turns added and removed, summed."""

    # From the top of the checkout; absolute if that is not the session's project.
    path: str
    added: int = 0
    removed: int = 0


class ToolEdit(NamedTuple):
    """A file that an editing tool wrote."""

    at: int
    path: str


def changed_files(
    session: Session,
    turns: Sequence[Turn],
    edits: Sequence[FileEdit],
    unrecorded: Sequence[ToolEdit],
) -> list[ChangedFile]:
    """List each file once, by path, less what was undone or put back."""
    by_path: dict[str, list[FileEdit]] = {}
    for edit in edits:
        if edit.place == IN_INDEX:
            continue
        path = edit.path
        if edit.project != session.project:
            path = os.path.join(edit.root, path)
        by_path.setdefault(path, []).append(edit)
    files = {edit.path: ChangedFile(edit.path) for edit in unrecorded}
    undos = _undos(turns)
    for path, own in by_path.items():
        made = [edit for edit in own if edit.turn not in undos]
        undone = [edit for edit in own if edit.turn in undos]
        added = sum(edit.added for edit in made) - sum(edit.removed for edit in undone)
        removed = sum(edit.removed for edit in made) - sum(edit.added for edit in undone)
        # A file that is not text has no lines to count.
        has_turns_left = len({edit.turn for edit in made}) > len({edit.turn for edit in undone})
        if (added > 0 or removed > 0 or has_turns_left) and not _was_put_back(own):
            files[path] = ChangedFile(path, max(0, added), max(0, removed))
    return sorted(files.values())


def _was_put_back(edits: Sequence[FileEdit]) -> bool:
    """Whether these edits, with none of another's between them, end where they began."""
    return all(is_same(one.new, other.old) for one, other in pairwise([*edits, edits[0]]))


def _undos(turns: Sequence[Turn]) -> set[int]:
    """Number the turns that take work back. One that undoes such a turn does the work again."""
    numbers: set[int] = set()
    for turn in turns:
        if turn.undoes is not None and turn.undoes not in numbers:
            numbers.add(turn.number)
    return numbers


def unrecorded_edits(tx: Transaction, session: Session) -> list[ToolEdit]:
    """List the tool edits of an imported session, or those since the last turn that ended."""
    turn = tx.turns.last(session.id)
    after = 0
    recorded_until = -1
    if turn:
        after = turn.sequence
        recorded_until = turn.ended_at or -1
    edits = tool_edits(tx.overview.edit_events(session.id, after))
    if not edits:
        return []
    cwd = session.cwd or "/"
    root = paths.workspace_root(cwd)
    unrecorded = []
    for edit in edits:
        if edit.at > recorded_until:
            path = os.path.normpath(os.path.join(cwd, edit.path))
            unrecorded.append(ToolEdit(edit.at, path.removeprefix(f"{root}/")))
    return unrecorded


def tool_edits(entries: Sequence[Entry]) -> list[ToolEdit]:
    """List the files that writing tools were called on, unless the call failed or was refused."""
    readers = hosts.reading_tools()
    calls: dict[str | int, Entry] = {}
    for position, entry in enumerate(entries):
        event = entry.event or {}
        key = as_text(event.get("id")) or position
        if entry.event_type == TOOL_CALL and as_text(event.get("name")) not in readers:
            calls[key] = entry
        elif entry.event_type == TOOL_RESULT and event.get("error"):
            calls.pop(key, None)
    return [ToolEdit(call.at, path) for call in calls.values() for path in _files_of(call)]


def _files_of(call: Entry) -> list[str]:
    names = as_object(call.event).get("files")
    if not isinstance(names, list):
        return []
    return [name for name in names if as_text(name)]
