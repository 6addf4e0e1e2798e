"""`reviewstate usage`."""

import os
import shutil
import sys
import textwrap
from typing import Annotated

import typer
from rich.cells import cell_len, set_cell_size

from reviewstate.cli.layout import GAP
from reviewstate.cli.options import Invocation, Json
from reviewstate.cli.output import BOLD, DIM, show_json, styled, table, warn, write
from reviewstate.reports import usage as commands
from reviewstate.reports.usage import Total, UsageTable, combined
from reviewstate.util.strings import list_names, one_line, plural, printable, rounded

app = typer.Typer()

_HEADERS = ("input", "cache read", "cache write", "output", "cost")
_SHORT_HEADERS = ("input", "read", "write", "output", "cost")
_MOST_ROWS = 30
_NARROWEST_BAR = 8
_WIDEST_BAR = 40
_SHORTEST_ID = 8
_EIGHTHS = " ▏▎▍▌▋▊▉"


@app.command()
def usage(
    ctx: Invocation,
    by: Annotated[str, typer.Option(help="day, session, project or model.")] = "day",
    since: Annotated[
        str | None, typer.Option(metavar="T", help="A date or time, or a duration ago.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Total the tokens that agents used, and estimate their cost."""
    found = commands.usage(ctx.obj, by, since)
    if as_json:
        show_json(found.totals)
    else:
        show_usage(found)


def show_usage(usage: UsageTable) -> None:
    """Print a row for each total, and their sum."""
    if not usage.totals:
        warn("no token usage is recorded for this time; `reviewstate import` reads past sessions")
        return
    everything = combined(usage.totals)
    if sys.stdout.isatty():
        _show_chart(usage, everything)
        return
    rows = [[row.key, *map(str, row.tokens), _cost(row)] for row in (*usage.totals, everything)]
    table([usage.by, *_HEADERS], rows)


def _show_chart(usage: UsageTable, everything: Total) -> None:
    columns = shutil.get_terminal_size().columns
    shown = usage.totals
    rest = []
    if usage.by != "day" and len(shown) > _MOST_ROWS + 1:
        others = shown[_MOST_ROWS:]
        rest.append(combined(others, key=plural(len(others), f"other {usage.by}")))
        shown = shown[:_MOST_ROWS]
    sums = [*rest, everything]
    labels = [usage.by, *_labels(usage, shown), *(row.key for row in sums)]
    figures = _figures([*shown, *sums])
    room = columns - len(figures[0]) - 2 * len(GAP)
    labels, label_width = _fitted(labels, room - max(_NARROWEST_BAR, room // 4), usage.by)
    bar_width = min(_WIDEST_BAR, room - label_width)
    largest = max(row.tokens.total for row in shown)
    bars = ["", *(_bar(row.tokens.total, largest, bar_width) for row in shown), *[""] * len(sums)]
    lines = [GAP.join(cells).rstrip() for cells in zip(labels, figures, bars, strict=True)]
    for index in (0, -1):
        lines[index] = styled(lines[index], BOLD)
    lines += [styled(line, DIM) for line in textwrap.wrap(_footnote(everything), columns)]
    write("\n".join(lines) + "\n")


def _labels(usage: UsageTable, rows: list[Total]) -> list[str]:
    keys = [row.key for row in rows]
    if usage.by == "project":
        return [_from_home(key) for key in keys]
    if usage.by == "session":
        ids = _short_ids(keys, [row.key for row in usage.totals])
        return [f"{short} {usage.names.get(key, '')}" for short, key in zip(ids, keys, strict=True)]
    return keys


def _from_home(path: str) -> str:
    home = os.path.expanduser("~")
    if path.startswith(home + os.sep):
        return "~" + path.removeprefix(home)
    return path


def _short_ids(ids: list[str], among: list[str]) -> list[str]:
    """Cut ids to one length at which each still names a single session."""
    length = _SHORTEST_ID
    for each in ids:
        others = [other for other in among if other != each]
        while length < len(each) and any(other.startswith(each[:length]) for other in others):
            length += 1
    return [each[:length] for each in ids]


def _fitted(labels: list[str], room: int, by: str) -> tuple[list[str], int]:
    """Cut and pad the labels to one width, and return it too. A path loses its start."""
    labels = [one_line(printable(label), 4096) for label in labels]
    width = min(max(map(cell_len, labels)), max(room, len("2026-03-31")))
    fitted = []
    for label in labels:
        if cell_len(label) <= width:
            fitted.append(set_cell_size(label, width))
        elif by == "project":
            fitted.append("…" + set_cell_size(label[::-1], width - 1)[::-1])
        else:
            fitted.append(set_cell_size(label, width - 1) + "…")
    return fitted, width


def _figures(rows: list[Total]) -> list[str]:
    """Return the headers and each row's numbers, aligned to the right."""
    cells = [_SHORT_HEADERS, *((*map(rounded, row.tokens), _cost(row)) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [GAP.join(map(str.rjust, line, widths)) for line in cells]


def _cost(row: Total) -> str:
    if row.cost_usd is None:
        return "-"
    dollars = f"${row.cost_usd:,.2f}"
    if row.unpriced:
        return ">" + dollars
    if 0 < row.cost_usd < 0.005:
        return "<$0.01"
    return dollars


def _bar(value: int, largest: int, width: int) -> str:
    if width < 1 or not value:
        return ""
    full, part = divmod(max(1, value * width * 8 // largest), 8)
    return "█" * full + _EIGHTHS[part]


def _footnote(everything: Total) -> str:
    text = "Read and write are the cache's. Bars show all tokens. Costs are estimates."
    if everything.unpriced:
        text += f" No price is known for {one_line(list_names(everything.unpriced))}."
        text += " A newer genai-prices may have one."
    return text
