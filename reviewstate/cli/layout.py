"""Fitting text to a terminal's width.

Widths are in cells, of which a wide character takes two. Every function here also makes its text
printable, so that no control character reaches the terminal.
"""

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
    """Return text on one line, uncut."""
    return printable(text).replace("\n", " ").replace("\t", " ")


def fit(text: str, width: int) -> str:
    """Return text on one line of at most `width` cells."""
    line = flat(text)
    if cell_len(line) <= width:
        return line
    if width < 1:
        return ""
    return _start_that_fits(line, width - 1) + "…"


def padded(text: str, width: int) -> str:
    """Return text on one line of at least `width` cells."""
    line = flat(text)
    return line + " " * (width - cell_len(line))


def flowed(items: Iterable[str], width: int) -> list[str]:
    """Put as many items on each line as fit. None is cut or broken, however long."""
    lines: list[str] = []
    for item in items:
        if not item:
            continue
        text = flat(item)
        if lines and cell_len(lines[-1] + GAP + text) <= width:
            lines[-1] += GAP + text
        else:
            lines.append(text)
    return lines


def wrapped(text: str, width: int) -> list[str]:
    """Break text into lines of at most `width` cells, between words where it can."""
    lines = []
    for line in printable(text).expandtabs(4).split("\n"):
        lines += _wrapped_line(line, width)
    return lines


def _wrapped_line(line: str, width: int) -> list[str]:
    pieces: list[str] = []
    while True:
        piece = _start_that_fits(line, width)
        if len(piece) == len(line):
            return [*pieces, line]
        whole_words, _, _ = line[: len(piece) + 1].rpartition(" ")
        # A word is broken rather than leave more than half of the line empty.
        if whole_words.strip() and cell_len(whole_words) > width // 2:
            piece = whole_words
        pieces.append(piece)
        line = line[len(piece) :].removeprefix(" ")


def _start_that_fits(text: str, width: int) -> str:
    # A long text is not measured to its end: no readable line has 8 characters to a cell,
    # even with combining accents.
    pieces = chop_cells(text[: 8 * width], width)
    return pieces[0] if pieces else ""
