"""Changes as a page shows them: numbered lines, and only so many."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from reviewstate.reports.html import markup
from reviewstate.secrets.paths import may_hold_secrets
from reviewstate.vcs.hunks import REMOVED, read_hunks
from reviewstate.vcs.patch import FileChange, data_of

LINE_WIDTH = 500
FILE_LINES = 400
CHANGE_FILES = 100
# No one change may take the whole of a page's room.
CHANGE_LINES = 2_000
PAGE_LINES = 20_000
# Each change is read from its versions, which takes time however few lines it has.
PAGE_CHANGES = 150
_LEAD_IN_LINES = 150
_DEFINITION = r"\s*(async |pub |export )*(def|class|func|fn|function) \w+ ?[(:<{\[]"

LEFT_OUT = "Left out, to keep this page small."
UNREADABLE = "Its text cannot be read any more."
SECRET_FILE = "Not shown: files of this name may hold secrets."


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
        self._changes = PAGE_CHANGES

    def fit(self, changes: Sequence[FileChange]) -> list[ShownFile]:
        """Prepare the files of one redacted change, with as much text as there is room for."""
        line_budget = min(self.lines, CHANGE_LINES)
        files = []
        for position, change in enumerate(changes):
            if position == CHANGE_FILES:
                line_budget = 0
            file = shown_file(change, min(line_budget, FILE_LINES))
            line_budget -= len(file.lines)
            self.lines -= len(file.lines)
            files.append(file)
        self._changes -= 1
        if self._changes == 0:
            self.lines = 0
        return files


def shown_file(change: FileChange, line_budget: int, skipped: int = 0) -> ShownFile:
    """Prepare a redacted file: so many of its lines, after some that another page has."""
    added = change.hunks.count(b"\n+")
    removed = change.hunks.count(b"\n-")
    note = _why_not_shown(change, line_budget)
    file = ShownFile(change.path, added, removed, note, label=_label(change))
    if note:
        return file
    lines = list(_lines(change.hunks))[skipped:]
    shown = _highlighted(lines[:line_budget], change)
    return file._replace(lines=shown, more_lines=len(lines) - len(shown))


def _highlighted(lines: list[ShownLine], change: FileChange) -> list[ShownLine]:
    """Colour each side of each hunk by itself, so that a string or a comment is seen whole."""
    # The whole file was redacted already. This is for a secret that only its own line shows.
    texts = markup.harmless("\n".join(_narrow(line.text) for line in lines)).split("\n")
    if len(texts) != len(lines):
        texts = [markup.harmless(_narrow(line.text)) for line in lines]
    shown = list(lines)
    versions = {
        sign: data_of(side).decode(errors="replace").split("\n")
        for sign, side in (("-", change.old), ("+", change.new))
    }
    for is_gap, group in groupby(range(len(lines)), key=lambda index: lines[index].sign == "@"):
        hunk = [] if is_gap else list(group)
        for sign in "-+":
            side = [index for index in hunk if lines[index].sign in (sign, " ")]
            if any(lines[index].sign == sign for index in side) or (side and sign == "+"):
                lead_in = _lead_in(versions[sign], [lines[index] for index in side], sign)
                own = [texts[index] for index in side]
                coloured = markup.highlighted([*lead_in, *own], change.path)[len(lead_in) :]
                for index, text in zip(side, coloured, strict=True):
                    shown[index] = lines[index]._replace(text=text)
    return shown


def _lead_in(version: list[str], side: list[ShownLine], sign: str) -> list[str]:
    """Return the lines before a hunk, from a place that is surely outside any string."""
    # A line of context has its number in the new file, whichever side this is.
    own = next((n for n, line in enumerate(side) if line.sign == sign), 0)
    end = side[own].number - 1 - own
    before = list(map(_narrow, version[max(0, end - _LEAD_IN_LINES) : max(0, end)]))
    starts = [n for n, text in enumerate(before) if re.match(_DEFINITION, text)]
    if starts:
        return before[starts[-1] :]
    return before if end <= _LEAD_IN_LINES else []


def _why_not_shown(change: FileChange, line_budget: int) -> str:
    if may_hold_secrets(change.path):
        return SECRET_FILE
    if change.binary:
        return "Binary, or its text was not kept."
    if not change.hunks:
        return "No line changed."
    if line_budget == 0:
        return LEFT_OUT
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
    for position, hunk in enumerate(read_hunks(hunks)):
        if position:
            yield ShownLine("@", 0, "")
        for line in hunk:
            number = line.old_number if line.sign == REMOVED else line.new_number
            text = line.text.removesuffix(b"\r\n").removesuffix(b"\n")
            yield ShownLine(line.sign.decode(), number, text.decode(errors="replace"))


def _narrow(text: str) -> str:
    if len(text) <= LINE_WIDTH:
        return text
    return text[:LINE_WIDTH] + "…"
