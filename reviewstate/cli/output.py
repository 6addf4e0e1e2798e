"""Printing results, and the exceptions that end a command early.

Stored text may hold control characters, so it is made printable on its way to a terminal.
"""

import json
import os
import re
import sys
from collections.abc import Sequence
from typing import Any

from reviewstate.model.records import as_json
from reviewstate.util import clock
from reviewstate.util.errors import ToolError
from reviewstate.util.paging import Page
from reviewstate.util.strings import clean, list_names, one_line, printable
from reviewstate.util.times import ago, iso, parse_time

# ANSI styles, for `styled`.
BOLD = "1"
DIM = "2"

# The exit code after Ctrl-C.
INTERRUPTED = 130

_TERMINAL_ROWS = 50
# Wide enough for an id prefix of 8 and an ellipsis.
_NARROWEST_COLUMN = 9
_WIDEST_PADDING = 60
_GAP = "  "


class ExitCode(Exception):
    """Ends a command with this exit code, and prints nothing more."""

    def __init__(self, code: int) -> None:
        self.code = code


class UsageError(Exception):
    """The arguments do not go together, in a way that their declarations cannot express."""


class PipeClosedError(Exception):
    """The reader of our output has gone."""


def write(data: str | bytes) -> None:
    """Write to stdout at once, as it is."""
    if isinstance(data, str):
        data = data.encode(errors="replace")
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise PipeClosedError from None
    except OSError as error:
        raise ToolError(f"cannot write the output: {error.strerror}") from None


def write_data(data: bytes) -> None:
    """Write bytes to a file or a pipe, and to a terminal as printable text."""
    if sys.stdout.isatty():
        write(printable(data.decode(errors="replace")))
    else:
        write(data)


def say(text: str) -> None:
    """Print a line of text."""
    write(printable(text) + "\n")


def warn(text: str) -> None:
    """Print a line on stderr."""
    print(f"reviewstate: {printable(text)}", file=sys.stderr, flush=True)


def styled(text: str, code: str) -> str:
    """Return printable text, in an ANSI style if the terminal wants one."""
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return printable(text)
    return f"\x1b[{code}m{printable(text)}\x1b[0m"


def json_text(value: Any, indent: int | None = None) -> str:
    """Return JSON without the control characters that JSON allows but a terminal obeys."""
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    if text.isascii() and "\x7f" not in text:
        return text
    controls = "[\x7f-\x9f\u2028-\u202e\u2066-\u2069]"
    return re.sub(controls, lambda found: f"\\u{ord(found[0]):04x}", clean(text))


def show_json(value: Any) -> None:
    """Print a record, a list of them or plain data as JSON, indented for a terminal."""
    indent = 2 if sys.stdout.isatty() else None
    write(json_text(as_json(value), indent) + "\n")


def show(value: Any, wants_json: bool, text: str | None) -> None:
    """Print `value` as JSON if that is wanted, else `text` if there is any."""
    if wants_json:
        show_json(value)
    elif text is not None:
        say(text)


def row_limit(limit: int | None, wants_json: bool) -> int | None:
    """Return how many rows to list. Only a terminal has a default."""
    if limit is None and sys.stdout.isatty() and not wants_json:
        return _TERMINAL_ROWS
    return limit


def warn_if_cut(cut_at: int | None) -> None:
    """Say that a list was cut, if it was."""
    if cut_at is not None:
        warn(f"the list was cut at {cut_at}; raise --limit for more")


def listing(page: Page[Any], wants_json: bool, columns: Sequence[str], *, empty: str) -> None:
    """Print records as a JSON array, or some keys of their JSON as a table."""
    warn_if_cut(page.cut_at)
    if wants_json:
        show_json(page.items)
    elif page.items:
        headers = [column.removesuffix("_at").replace("_", " ") for column in columns]
        rows = []
        for record in as_json(page.items):
            rows.append([_cell(column, record[column]) for column in columns])
        table(headers, rows)
    else:
        warn(empty)


def _cell(column: str, value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, tuple):
        return list_names(value, 3)
    if column == "fingerprint":
        return str(value)[:12]
    if column in ("at", "ts") or column.endswith("_at"):
        return when(value)
    return str(value)


def when(moment: int | str) -> str:
    """Return a past time as an age for a terminal, and any other as ISO text."""
    at = parse_time(moment) or 0
    now = clock.now()
    if sys.stdout.isatty() and at <= now:
        return ago(at, now)
    return iso(at)[:19] + "Z"


def table(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print aligned columns: fitted to a terminal, and in full for anything else."""
    if sys.stdout.isatty():
        _fitted_table(headers, rows)
    else:
        _full_table(headers, rows)


def _full_table(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    lines = []
    for row in (headers, *rows):
        lines.append([printable(cell).replace("\n", "\\n") for cell in row])
    columns = zip(*lines, strict=True)
    widths = [min(_WIDEST_PADDING, max(map(len, column))) for column in columns]
    padded = [_GAP.join(map(str.ljust, line, widths)) for line in lines]
    write("".join(line.rstrip() + "\n" for line in padded))


def _fitted_table(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    # Rich is slow to load, and the everyday commands rarely print to a terminal.
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    lines = []
    for row in rows:
        lines.append([one_line(cell, 500) for cell in row])
    console = Console()
    wanted = [max(map(cell_len, column)) for column in zip(headers, *lines, strict=True)]
    widths = _narrowed(headers, wanted, total_width=console.width - len(_GAP) * (len(headers) - 1))
    columns = [
        Column(Text(one_line(header)), width=width, no_wrap=True)
        for header, width in zip(headers, widths, strict=True)
    ]
    grid = Table(*columns, box=None, pad_edge=False, header_style="bold")
    for line in lines:
        grid.add_row(*map(Text, line))
    console.print(grid)


def _narrowed(headers: Sequence[str], wanted: list[int], total_width: int) -> list[int]:
    """Narrow the columns until they fit in `total_width`.

    An id gives way first, since its start is enough to name it, and then the widest column.
    """
    widths = list(wanted)
    for index, header in enumerate(headers):
        excess = sum(widths) - total_width
        if header == "id" and excess > 0:
            widths[index] = min(widths[index], max(_NARROWEST_COLUMN, widths[index] - excess))
    while sum(widths) > total_width and max(widths) > _NARROWEST_COLUMN:
        widths[widths.index(max(widths))] -= 1
    return widths
