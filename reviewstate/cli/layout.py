"""Fitting harmless text into a terminal's cells, of which a wide character takes two."""

import shutil
import sys
from collections.abc import Iterable

from rich.cells import cell_len, chop_cells

from reviewstate.util.strings import printable

GAP = "  "
_NARROWEST_SCREEN = 40


def screen_width(unlimited: bool = False) -> int:
    """Return the cells in a line: the terminal's, or 80 if there is none."""
    if unlimited:
        return sys.maxsize
    if not sys.stdout.isatty():
        return 80
    return max(_NARROWEST_SCREEN, shutil.get_terminal_size().columns)


def flat(text: str) -> str:
    """Return harmless text on one line, uncut."""
    return printable(text).replace("\n", " ").replace("\t", " ")


def fit(text: str, room: int) -> str:
    """Return harmless text on one line of at most `room` cells."""
    line = flat(text)
    if cell_len(line) <= room:
        return line
    if room < 1:
        return ""
    return _start(line, room - 1) + "…"


def padded(text: str, width: int) -> str:
    """Return harmless text on one line of at least `width` cells."""
    line = flat(text)
    return line + " " * (width - cell_len(line))


def flowed(items: Iterable[str], room: int, gap: str = GAP) -> list[str]:
    """Put as many items on each line as fit. None is cut or broken, however long."""
    lines: list[str] = []
    for item in map(flat, filter(None, items)):
        if lines and cell_len(lines[-1] + gap + item) <= room:
            lines[-1] += gap + item
        else:
            lines.append(item)
    return lines


def wrapped(text: str, room: int) -> list[str]:
    """Break harmless text into lines of at most `room` cells, between words where it can."""
    lines = []
    for line in printable(text).expandtabs(4).split("\n"):
        while len(start := _start(line, room)) < len(line):
            words = line[: len(start) + 1].rpartition(" ")[0]
            if words.strip() and cell_len(words) > room // 2:
                start = words
            lines.append(start)
            line = line[len(start) :].removeprefix(" ")
        lines.append(line)
    return lines


def _start(text: str, room: int) -> str:
    # No line of any use has more than a few marks to a cell.
    return next(iter(chop_cells(text[: 8 * room], room)), "")
