"""`reviewstate sql`."""

import csv
import io
from typing import Annotated, Any

import typer

from reviewstate.admin.sql import QueryResult, run_query
from reviewstate.cli.inputs import text_argument
from reviewstate.cli.options import Invocation, Json, Limit
from reviewstate.cli.output import show_json, table, warn_if_cut, write
from reviewstate.util import limits
from reviewstate.util.errors import InputError
from reviewstate.util.strings import printable, spreadsheet_safe

app = typer.Typer()


@app.command()
def sql(
    ctx: Invocation,
    query: Annotated[str, typer.Argument(help="One statement; - reads stdin.")],
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """Run a read-only query.

    These views are stable: v_sessions, v_values, v_chat, v_mail, v_turns, v_edits, v_commits,
    v_usage, v_reviews, v_tests, v_findings, v_dismissals and v_cache. To see the columns of one,
    select
    from it.
    """
    if as_csv and as_json:
        raise InputError("choose one of --json and --csv")
    result = run_query(ctx.obj, text_argument(query, limits.VALUE), limit)
    warn_if_cut(result.cut_at)
    if as_json:
        show_json(result)
    elif as_csv:
        _show_csv(result)
    else:
        _show_table(result)


def _show_csv(result: QueryResult) -> None:
    """Print CSV in which no text can pass for a formula."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    for row in (result.columns, *result.rows):
        writer.writerow([_csv_cell(value) for value in row])
    write(buffer.getvalue())


def _show_table(result: QueryResult) -> None:
    """Print a table, or nothing for a statement that has no columns."""
    if not result.columns:
        return
    rows = []
    for row in result.rows:
        rows.append([_table_cell(value) for value in row])
    table(result.columns, rows)


def _csv_cell(value: Any) -> Any:
    if isinstance(value, str):
        return spreadsheet_safe(printable(value))
    return value


def _table_cell(value: Any) -> str:
    return "" if value is None else str(value)
