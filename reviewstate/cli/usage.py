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
from reviewstate.reports.usage import Total, UsageTable, combined, total_usage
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
    by: Annotated[str, typer.Option(help="day, session, project, model, host or branch.")] = "day",
    since: Annotated[
        str | None, typer.Option(metavar="T", help="A date or time, or a duration ago.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="T", help="A date or time, or a duration ago.")
    ] = None,
    project: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="Only this project: a directory in it, or its name."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Total the tokens that agents used, and estimate their cost."""
    found = total_usage(ctx.obj, by, since, until, project)
    if as_json:
        show_json(found.totals)
    else:
        _show_usage(found)


def _show_usage(usage: UsageTable) -> None:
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
    """Print a header, then a label, figures and a bar for each total, and last the sums."""
    screen_width = shutil.get_terminal_size().columns
    shown = usage.totals
    sums = [everything]
    if usage.by != "day" and len(shown) > _MOST_ROWS + 1:
        others = shown[_MOST_ROWS:]
        sums.insert(0, combined(others, key=plural(len(others), f"other {usage.by}")))
        shown = shown[:_MOST_ROWS]

    # The figures are never cut. The labels and the bars share the width that they leave.
    figures = _figures([*shown, *sums])
    free_width = screen_width - len(figures[0]) - 2 * len(GAP)
    kept_for_bars = max(_NARROWEST_BAR, free_width // 4)
    labels = [usage.by, *_labels(usage, shown), *(row.key for row in sums)]
    labels, label_width = _fitted(labels, free_width - kept_for_bars, usage.by)
    bar_width = min(_WIDEST_BAR, free_width - label_width)

    largest = max(row.tokens.total for row in shown)
    bars = [""]  # the header has no bar, and neither has a sum
    bars += [_bar(row.tokens.total, largest, bar_width) for row in shown]
    bars += [""] * len(sums)

    lines = [GAP.join(cells).rstrip() for cells in zip(labels, figures, bars, strict=True)]
    lines[0] = styled(lines[0], BOLD)
    lines[-1] = styled(lines[-1], BOLD)
    lines += [styled(line, DIM) for line in textwrap.wrap(_footnote(everything), screen_width)]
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


def _fitted(labels: list[str], max_width: int, by: str) -> tuple[list[str], int]:
    """Cut and pad the labels to one width, and return it too. A path loses its start."""
    labels = [one_line(printable(label), 4096) for label in labels]
    width = min(max(map(cell_len, labels)), max(max_width, len("2026-03-31")))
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
    cells = [list(_SHORT_HEADERS)]
    for row in rows:
        cells.append([*map(rounded, row.tokens), _cost(row)])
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
    eighths = max(1, value * width * 8 // largest)
    full, part = divmod(eighths, 8)
    return "█" * full + _EIGHTHS[part]


def _footnote(everything: Total) -> str:
    text = "Read and write are the cache's. Bars show all tokens. Costs are estimates."
    if everything.unpriced:
        text += f" No price is known for {one_line(list_names(everything.unpriced))}."
        text += " A newer genai-prices may have one."
    return text
