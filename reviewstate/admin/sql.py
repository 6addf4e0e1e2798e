"""`sql`: running a person's own read-only query."""

from typing import Any, NamedTuple

from reviewstate.context import Context
from reviewstate.store.maintenance import adhoc
from reviewstate.util.jsontext import Object
from reviewstate.util.paging import first, one_more


class QueryResult(NamedTuple):
    """The rows of a query, and the limit if there were more than it allows."""

    columns: list[str]
    rows: list[list[Any]]
    cut_at: int | None

    def to_json(self) -> list[Object]:
        """Return an object for each row. A repeated column name gets a number, as in `id:2`."""
        keys: list[str] = []
        for column in self.columns:
            key = column
            number = 1
            while key in keys:
                number += 1
                key = f"{column}:{number}"
            keys.append(key)
        return [dict(zip(keys, row, strict=True)) for row in self.rows]


def run_query(context: Context, statement: str, limit: int | None) -> QueryResult:
    """Run one statement, which cannot change anything."""
    with context.open_store() as store:
        columns, rows = adhoc.query(store, statement, one_more(limit))
    page = first(rows, limit)
    return QueryResult(columns, page.items, page.cut_at)
