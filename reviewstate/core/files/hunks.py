"""A file's hunks as edits, which can be followed forward and taken back."""

import io
import re
from typing import NamedTuple

_HEADER = re.compile(rb"@@ -(\d+)(,0\b)?\S* \+(\d+)(,0\b)?")


class Edit(NamedTuple):
    """A run of removed lines, and the lines in their place. Lines count from 1."""

    old_start: int
    removed: list[bytes]
    new_start: int
    added: list[bytes]

    @property
    def written(self) -> range:
        """The numbers of the added lines."""
        return range(self.new_start, self.new_start + len(self.added))


def split_lines(data: bytes) -> list[bytes]:
    """Split where git does, at line feeds alone, and keep them."""
    return io.BytesIO(data).readlines()


def edits_in(hunks: bytes) -> list[Edit]:
    """Read unified hunks."""
    edits: list[Edit] = []
    old = new = 1
    for line in split_lines(hunks.replace(b"\n\\ No newline at end of file\n", b"\0\\\n")):
        header = _HEADER.match(line)
        if header:
            # An empty range is named by the line before it.
            old = int(header[1]) + bool(header[2])
            new = int(header[3]) + bool(header[4])
            continue
        sign, text = line[:1], line[1:].removesuffix(b"\0\\\n")
        if sign != b" " and not (edits and edits[-1].written.stop == new):
            edits.append(Edit(old, [], new, []))
        if sign == b"-":
            edits[-1].removed.append(text)
        if sign == b"+":
            edits[-1].added.append(text)
        old += sign != b"+"
        new += sign != b"-"
    return edits


def take_back(data: bytes, edits: list[Edit]) -> bytes:
    """Return a file as it was before the edits."""
    lines = split_lines(data)
    for edit in reversed(edits):
        lines[edit.written.start - 1 : edit.written.stop - 1] = edit.removed
    return b"".join(lines)


def follow(line: int, edits: list[Edit]) -> range:
    """Say where an old line is after the edits: at one line, or among those that replaced it."""
    shift = 0
    for edit in edits:
        if line < edit.old_start:
            break
        if line < edit.old_start + len(edit.removed):
            return edit.written
        shift += len(edit.added) - len(edit.removed)
    return range(line + shift, line + shift + 1)
