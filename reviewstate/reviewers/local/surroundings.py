"""What is around a flagged line, by which a move is told from a like finding elsewhere."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from reviewstate.vcs.diff import LineEdit
from reviewstate.vcs.patch import Side

_WORD = re.compile(r"\w+")
_DEFINITION = re.compile(
    r"\b(?:def|class|function\*?|fn|func(?: \(.*?\))?|interface|struct|enum)\s+(\w+)"
)
_METHOD = re.compile(r"^\s*(?:\w+ )*(?!(?:if|for|while|switch|catch)\b)(\w+)\(.*\{\s*$")
_VARIABLE = re.compile(r"^(?:\w+ )*(\w+)\s*(?::\s*\S|=)")
_NEIGHBOURS = 2


class Surroundings(NamedTuple):
    """Where a line is in its file."""

    # The name of the definition that holds it, or "" at the top of the file.
    scope: str = ""
    # The words of the lines beside it that the change removed or wrote with it.
    company: frozenset[str] = frozenset()


def lines_of(side: Side | None) -> list[str]:
    """Return a file's lines, or none if its text was not kept."""
    return (side.data or b"").decode(errors="replace").split("\n") if side else []


def surroundings_of(lines: Sequence[str], line: int, changed: Collection[int]) -> Surroundings:
    """Describe one line of a file. `changed` are the lines that were removed, or written."""
    if not 1 <= line <= len(lines):
        return Surroundings()
    near = range(max(1, line - _NEIGHBOURS), min(len(lines), line + _NEIGHBOURS) + 1)
    company = [lines[number - 1] for number in near if number != line and number in changed]
    return Surroundings(_scope(lines, line), frozenset(_WORD.findall(" ".join(company))))


def is_displaced(line: int, words: Collection[str], edits: Sequence[LineEdit]) -> bool:
    """Tell whether an unchanged line is really new: a twin of one that was fixed above it.

    The shortest diff then inserts the fix and the next function's start, and keeps the old line.
    """
    for edit in edits:
        if edit.written.stop == line and edit.added and not edit.removed:
            first, *rest = (each.decode(errors="replace") for each in edit.added)
            is_fix = bool(words) and set(words) < set(_WORD.findall(first))
            is_inner = first[:1].isspace() and not _DEFINITION.search(first)
            return is_fix and is_inner and any(map(_DEFINITION.search, rest))
    return False


def _scope(lines: Sequence[str], line: int) -> str:
    """Go up from a line, through those that are indented ever less, to the first definition."""
    depth = None
    for number in range(line, 0, -1):
        text = lines[number - 1]
        indent = len(text) - len(text.lstrip())
        # A line that closes a bracket ends a heading that was wrapped.
        if not text.strip() or text.lstrip().startswith((")", "]", "}", "#", "//")):
            continue
        if depth is not None and indent >= depth:
            continue
        depth = indent
        if found := _DEFINITION.search(text) or _METHOD.search(text) or _VARIABLE.search(text):
            return found[1]
        if indent == 0:
            break
    return ""
