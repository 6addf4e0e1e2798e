"""`reviewstate sql`."""

import csv
import io
from typing import Annotated, Any

import typer

from reviewstate.cli import context
from reviewstate.cli.context import Json, Limit
from reviewstate.cli.output import say_cut, show, table, write
from reviewstate.core import limits
from reviewstate.core.errors import InputError
from reviewstate.core.text.strings import printable, spreadsheet_safe
from reviewstate.store.maintenance import adhoc

app = typer.Typer()


@app.command()
def sql(
    query: Annotated[str, typer.Argument(help="One statement; - reads stdin.")],
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """Run a read-only query. The views v_sessions, v_chat, v_mail and the rest are stable."""
    if as_csv and as_json:
        raise InputError("choose one of --json and --csv")
    text = context.text_argument(query, limits.VALUE)
    with context.open_store() as store:
        columns, rows = adhoc.query(store, text, limit and limit + 1)
    if limit and len(rows) > limit:
        say_cut(limit)
    if as_json:
        names = _distinct(columns)
        show([dict(zip(names, row, strict=True)) for row in rows[:limit]], True, None)
    elif as_csv:
        buffer = io.StringIO()
        csv.writer(buffer).writerows([*map(_csv_cell, row)] for row in (columns, *rows[:limit]))
        write(buffer.getvalue())
    elif columns:
        table(
            columns,
            [["" if value is None else str(value) for value in row] for row in rows[:limit]],
        )


def _csv_cell(value: Any) -> Any:
    return spreadsheet_safe(printable(value)) if isinstance(value, str) else value


def _distinct(columns: list[str]) -> list[str]:
    """JSON keys, of which none hides another."""
    names: list[str] = []
    for column in columns:
        name, number = column, 1
        while name in names:
            name = f"{column}:{(number := number + 1)}"
        names.append(name)
    return names
