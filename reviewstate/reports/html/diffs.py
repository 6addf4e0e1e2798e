"""Changes as a page shows them: numbered lines, and only so many."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reviewstate.secrets.paths import may_hold_secrets
from reviewstate.vcs.patch import FileChange

LINE_WIDTH = 500
FILE_LINES = 400
CHANGE_FILES = 100
# No one change may take the whole of a page's room.
CHANGE_LINES = 2_000
PAGE_LINES = 20_000

NO_ROOM = "Left out, to keep this page small."
UNREADABLE = "Its text cannot be read any more."
SECRET_FILE = "Not shown: files of this name may hold secrets."
_HUNK = re.compile(r"@@ -(\d+)\S* \+(\d+)")


class ShownLine(NamedTuple):
    """A line of a diff. Its number is in the old file if it was removed, else in the new."""

    # One of "+", "-" and " ", or "@" for the gap before a hunk.
    sign: str
    number: int
    text: str


class ShownFile(NamedTuple):
    """One changed file, or the reason that its text is missing."""

    path: str
    added: int = 0
    removed: int = 0
    note: str = ""
    lines: Sequence[ShownLine] = ()
    more_lines: int = 0
    # Such as "new" or "deleted".
    label: str = ""


class Diff(NamedTuple):
    """A change. Its totals include the files that are not listed."""

    files: list[ShownFile]
    file_count: int
    added: int
    removed: int


def diff_of(files: list[ShownFile]) -> Diff:
    """Total the files of a change, and keep as many as are listed."""
    added = sum(file.added for file in files)
    removed = sum(file.removed for file in files)
    return Diff(files[:CHANGE_FILES], len(files), added, removed)


class LineBudget:
    """The lines of diff that a page can still take."""

    def __init__(self) -> None:
        self.lines = PAGE_LINES

    def fit(self, changes: Sequence[FileChange]) -> list[ShownFile]:
        """Prepare the files of one redacted change, with as much text as there is room for."""
        room = min(self.lines, CHANGE_LINES)
        files = []
        for position, change in enumerate(changes):
            if position == CHANGE_FILES:
                room = 0
            file = _shown(change, min(room, FILE_LINES))
            room -= len(file.lines)
            self.lines -= len(file.lines)
            files.append(file)
        return files


def _shown(change: FileChange, room: int) -> ShownFile:
    added = change.hunks.count(b"\n+")
    removed = change.hunks.count(b"\n-")
    note = _why_not_shown(change, room)
    file = ShownFile(change.path, added, removed, note, label=_label(change))
    if note:
        return file
    lines = list(_lines(change.hunks))
    shown = [ShownLine(sign, number, _narrow(text)) for sign, number, text in lines[:room]]
    return file._replace(lines=shown, more_lines=len(lines) - len(shown))


def _why_not_shown(change: FileChange, room: int) -> str:
    if may_hold_secrets(change.path):
        return SECRET_FILE
    if change.binary:
        return "Binary, or its text was not kept."
    if not change.hunks:
        return "No line changed."
    if room == 0:
        return NO_ROOM
    return ""


def _label(change: FileChange) -> str:
    if change.old is None:
        return "new"
    if change.new is None:
        return "deleted"
    if change.old.mode != change.new.mode:
        return f"mode {change.new.mode:o}"
    return ""


def _lines(hunks: bytes) -> Iterator[ShownLine]:
    old = new = 0
    for line in hunks.decode(errors="replace").replace("\r\n", "\n").split("\n"):
        header = _HUNK.match(line)
        sign, text = line[:1], line[1:]
        if header:
            if old or new:
                yield ShownLine("@", 0, "")
            old, new = int(header[1]), int(header[2])
        elif sign == "-":
            yield ShownLine(sign, old, text)
            old += 1
        elif sign == "+":
            yield ShownLine(sign, new, text)
            new += 1
        elif sign == " ":
            yield ShownLine(sign, new, text)
            old += 1
            new += 1


def _narrow(text: str) -> str:
    if len(text) <= LINE_WIDTH:
        return text
    return text[:LINE_WIDTH] + "…"
