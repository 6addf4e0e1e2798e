"""What each turn of a session changed, and what it used."""

from bisect import bisect_right
from typing import NamedTuple

from reviewstate.changes.diff import session_diff
from reviewstate.changes.versions import by_path
from reviewstate.core.errors import ToolError
from reviewstate.core.turns.records import IN_INDEX, FileEdit, Turn
from reviewstate.history import usage
from reviewstate.history.report import diffs
from reviewstate.history.report.diffs import Diff, Room, ShownFile
from reviewstate.store.db.database import Store
from reviewstate.store.repositories.usage import Response


class TurnChange(NamedTuple):
    """A turn that changed files, and when the last of that was recorded."""

    at: int
    turn: Turn
    diff: Diff


def turn_changes(store: Store, session_id: str) -> list[TurnChange]:
    """List the turns that changed files, oldest first. The latest have first claim on the room."""
    by_turn: dict[int, list[FileEdit]] = {}
    with store.read() as tx:
        for edit in tx.turns.edits(session_id):
            if edit.place != IN_INDEX:
                by_turn.setdefault(edit.turn, []).append(edit)
        turns = [tx.turns.get(session_id, number) for number in sorted(by_turn, reverse=True)]
    room = Room()
    changes = []
    for turn in filter(None, turns):
        edits = by_turn[turn.number]
        files = _files(store, turn, edits, room)
        if files:
            changes.append(TurnChange(edits[-1].at, turn, diffs.diff_of(files)))
    return sorted(changes, key=lambda change: (change.at, change.turn.number))


def usage_by_turn(turns: list[Turn], responses: list[Response]) -> dict[str, usage.Total]:
    """Total responses by the number of the last turn to start before them."""
    starts = [turn.started_at for turn in turns]
    numbers = [0, *(turn.number for turn in turns)]

    def turn_of(response: Response) -> str:
        return str(numbers[bisect_right(starts, response.at)])

    return {total.key: total for total in usage.grouped(responses, turn_of)}


def _files(store: Store, turn: Turn, edits: list[FileEdit], room: Room) -> list[ShownFile]:
    if room.lines == 0:
        return _only_named(edits, diffs.NO_ROOM)
    try:
        return room.fit(session_diff(store, turn.session, turn.number, redacted=True))
    except (ToolError, OSError):  # such as a repository that has been removed
        return _only_named(edits, diffs.UNREADABLE)


def _only_named(edits: list[FileEdit], note: str) -> list[ShownFile]:
    return [
        ShownFile(path, sum(edit.added for edit in own), sum(edit.removed for edit in own), note)
        for path, own in by_path(edits).items()
    ]
