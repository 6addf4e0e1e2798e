"""Unified hunks: writing them from two texts, and reading them back line by line."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reviewstate.vcs.diff import LineEdit, Lines, diff, split_lines

ADDED, REMOVED, UNCHANGED = b"+", b"-", b" "

_CONTEXT_LINES = 3
_HEADER = re.compile(rb"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_NO_NEWLINE = b"\\ No newline at end of file\n"


class HunkLine(NamedTuple):
    """One line of a hunk. On the side that lacks it, its number is that of the next line."""

    sign: bytes
    old_number: int
    new_number: int
    # With its line ending, if it has one.
    text: bytes


Hunk = list[HunkLine]


def hunks_between(old: bytes, new: bytes) -> bytes:
    """Compare two texts, and return the hunks that a patch has for them."""
    old_lines = split_lines(old)
    groups = _group_nearby(diff(old_lines, split_lines(new)))
    return b"".join(write_hunk(_with_context(group, old_lines)) for group in groups)


def write_hunk(lines: Sequence[HunkLine]) -> bytes:
    """Write some consecutive lines as a hunk, with its header."""
    old_count = sum(line.sign != ADDED for line in lines)
    new_count = sum(line.sign != REMOVED for line in lines)
    old_range = _range(lines[0].old_number, old_count)
    new_range = _range(lines[0].new_number, new_count)
    parts = [b"@@ -%s +%s @@\n" % (old_range, new_range)]
    for line in lines:
        parts.append(line.sign + line.text)
        if not line.text.endswith(b"\n"):
            parts.append(b"\n" + _NO_NEWLINE)
    return b"".join(parts)


def read_hunks(hunks: bytes) -> list[Hunk]:
    """Parse one file's hunks."""
    found: list[Hunk] = []
    old = new = 0
    for line in split_lines(hunks):
        sign = line[:1]
        if header := _HEADER.match(line):
            old, new = _first_number(header[1], header[2]), _first_number(header[3], header[4])
            found.append([])
        elif line == _NO_NEWLINE:
            last = found[-1].pop()
            found[-1].append(last._replace(text=last.text.removesuffix(b"\n")))
        else:
            found[-1].append(HunkLine(sign, old, new, line[1:]))
            if sign != ADDED:
                old += 1
            if sign != REMOVED:
                new += 1
    return found


def edits_in(hunks: bytes) -> list[LineEdit]:
    """List the runs of changed lines in one file's hunks."""
    edits: list[LineEdit] = []
    for hunk in read_hunks(hunks):
        previous_sign = UNCHANGED
        for line in hunk:
            if line.sign != UNCHANGED and previous_sign == UNCHANGED:
                edits.append(LineEdit(line.old_number, [], line.new_number, []))
            if line.sign == REMOVED:
                edits[-1].removed.append(line.text)
            elif line.sign == ADDED:
                edits[-1].added.append(line.text)
            previous_sign = line.sign
    return edits


def _group_nearby(edits: list[LineEdit]) -> list[list[LineEdit]]:
    """Put edits whose context would touch into one group."""
    groups: list[list[LineEdit]] = []
    for edit in edits:
        if groups and edit.old_start - groups[-1][-1].old_stop <= 2 * _CONTEXT_LINES:
            groups[-1].append(edit)
        else:
            groups.append([edit])
    return groups


def _with_context(edits: list[LineEdit], old_lines: Lines) -> Hunk:
    def unchanged(start: int, stop: int, shift: int) -> Iterator[HunkLine]:
        for number in range(max(start, 1), min(stop, len(old_lines) + 1)):
            yield HunkLine(UNCHANGED, number, number + shift, old_lines[number - 1])

    hunk: Hunk = []
    position = edits[0].old_start - _CONTEXT_LINES
    for edit in edits:
        hunk += unchanged(position, edit.old_start, shift=edit.new_start - edit.old_start)
        for number, text in enumerate(edit.removed, edit.old_start):
            hunk.append(HunkLine(REMOVED, number, edit.new_start, text))
        for number, text in enumerate(edit.added, edit.new_start):
            hunk.append(HunkLine(ADDED, edit.old_stop, number, text))
        position = edit.old_stop
    hunk += unchanged(position, position + _CONTEXT_LINES, shift=edits[-1].written.stop - position)
    return hunk


def _range(first: int, count: int) -> bytes:
    """Write a range as git does, which names an empty one by the line before it."""
    if count == 0:
        return b"%d,0" % (first - 1)
    if count == 1:
        return b"%d" % first
    return b"%d,%d" % (first, count)


def _first_number(start: bytes, count: bytes | None) -> int:
    if count == b"0":
        return int(start) + 1
    return int(start)
