"""Printing. Stored text never reaches a terminal as anything but text."""

import json
import os
import re
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from reviewstate.core.errors import ToolError
from reviewstate.core.records import as_json
from reviewstate.core.text.strings import clean, one_line, printable
from reviewstate.core.times import ago, iso, parse_time
from reviewstate.system import clock

T = TypeVar("T")

_TERMINAL_ROWS = 50
# Room for an id prefix of 8 and an ellipsis.
_NARROWEST = 9


class PipeClosedError(Exception):
    """The reader of our output has gone."""


def write(data: str | bytes) -> None:
    try:
        sys.stdout.buffer.write(data if isinstance(data, bytes) else data.encode(errors="replace"))
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise PipeClosedError from None
    except OSError as error:
        raise ToolError(f"cannot write the output: {error.strerror}") from None


def write_data(data: bytes) -> None:
    """Bytes for a file or a pipe, and their harmless spelling for a terminal."""
    write(printable(data.decode(errors="replace")) if sys.stdout.isatty() else data)


def say(text: str) -> None:
    write(printable(text) + "\n")


def warn(text: str) -> None:
    print(f"reviewstate: {printable(text)}", file=sys.stderr, flush=True)


def styled(text: str, code: str) -> str:
    plain = (
        not sys.stdout.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    )
    return printable(text) if plain else f"\x1b[{code}m{printable(text)}\x1b[0m"


def json_text(value: Any) -> str:
    indent = 2 if sys.stdout.isatty() else None
    return escape_controls(json.dumps(as_json(value), ensure_ascii=False, indent=indent))


def escape_controls(text: str) -> str:
    """JSON escapes the first 32 control characters, but a terminal obeys others too."""
    if text.isascii() and "\x7f" not in text:
        return text
    return re.sub(
        "[\x7f-\x9f\u2028-\u202e\u2066-\u2069]", lambda c: f"\\u{ord(c[0]):04x}", clean(text)
    )


def show(value: Any, wants_json: bool, text: str | None) -> None:
    if wants_json:
        write(json_text(value) + "\n")
    elif text is not None:
        say(text)


def limited(
    fetch: Callable[[int | None], Sequence[T]], limit: int | None, wants_json: bool
) -> list[T]:
    """At most `limit` items, saying so if there are more. Only a terminal has a default limit."""
    if limit is None and sys.stdout.isatty() and not wants_json:
        limit = _TERMINAL_ROWS
    items = list(fetch(None if limit is None else limit + 1))
    if limit is not None and len(items) > limit:
        say_cut(limit)
    return items[:limit]


def say_cut(limit: int) -> None:
    warn(f"the list was cut at {limit}; raise --limit for more")


def listing(items: Sequence[Any], wants_json: bool, columns: Sequence[str], empty: str) -> None:
    """Records as a JSON array, or their `columns` as a table."""
    rows = [item if isinstance(item, dict) else as_json(item) for item in items]
    if wants_json:
        show(rows, True, None)
    elif rows:
        headers = [column.removesuffix("_at").replace("_", " ") for column in columns]
        table(headers, [[_cell(column, row[column]) for column in columns] for row in rows])
    else:
        warn(empty)


def _cell(column: str, value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if column == "fingerprint":
        return str(value)[:12]
    if value and (column == "at" or column.endswith("_at")):
        return when(value)
    return "" if value is None else str(value)


def when(moment: int | str) -> str:
    at = parse_time(moment) or 0
    recent = sys.stdout.isatty() and at <= clock.now()
    return ago(at, clock.now()) if recent else iso(at)[:19] + "Z"


def table(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    if sys.stdout.isatty():
        _fitted_table(headers, [[one_line(cell, 500) for cell in row] for row in rows])
        return
    lines = [[printable(cell).replace("\n", "\\n") for cell in row] for row in (headers, *rows)]
    widths = [min(60, max(len(line[n]) for line in lines)) for n in range(len(headers))]
    write("".join("  ".join(map(str.ljust, line, widths)).rstrip() + "\n" for line in lines))


def _fitted_table(headers: Sequence[str], rows: list[list[str]]) -> None:
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    console = Console()
    widths = [max(map(cell_len, column)) for column in zip(headers, *rows, strict=True)]
    # An id gives way first, since its start will do, and then the widest column.
    while sum(widths) + 2 * (len(widths) - 1) > console.width and max(widths) > _NARROWEST:
        long_ids = [n for n, name in enumerate(headers) if name == "id" and widths[n] > _NARROWEST]
        widths[long_ids[0] if long_ids else widths.index(max(widths))] -= 1
    names = (Text(one_line(header)) for header in headers)
    columns = (Column(n, width=w, no_wrap=True) for n, w in zip(names, widths, strict=True))
    grid = Table(*columns, box=None, pad_edge=False, header_style="bold")
    for row in rows:
        grid.add_row(*map(Text, row))
    console.print(grid)
