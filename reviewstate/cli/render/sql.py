"""Printing the rows of a query."""

import csv
import io
from typing import Any

from reviewstate.cli.output import table, write
from reviewstate.commands.sql import QueryResult
from reviewstate.core.text.strings import printable, spreadsheet_safe


def show_csv(result: QueryResult) -> None:
    """Print CSV in which no text can pass for a formula."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    for row in (result.columns, *result.rows):
        writer.writerow([_csv_cell(value) for value in row])
    write(buffer.getvalue())


def show_table(result: QueryResult) -> None:
    """Print a table, or nothing for a statement that has no columns."""
    if result.columns:
        table(result.columns, [[_table_cell(value) for value in row] for row in result.rows])


def _csv_cell(value: Any) -> Any:
    if isinstance(value, str):
        return spreadsheet_safe(printable(value))
    return value


def _table_cell(value: Any) -> str:
    return "" if value is None else str(value)
