"""Running compiled statements inside one transaction, which every repository builds on."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

from reviewstate.util.errors import InputError, StoreError
from reviewstate.util.strings import clean

# Its columns are read by name.
Row = sqlite3.Row

R = TypeVar("R", bound=tuple[Any, ...])


class Executor:
    """One transaction's access to the connection. All text is cleaned on its way in."""

    def __init__(self, connection: sqlite3.Connection, writable: bool) -> None:
        self.connection = connection
        self.writable = writable
        self.active = True
        # Set when mail or presence changed, so that the commit checks the doorbell.
        self.mail_moved = False
        # The sessions whose waiters the commit is to poke.
        self.to_poke: set[str] = set()
        # SQLite's last error here, to tell it from one of a database that the API's caller owns.
        self.failure: sqlite3.Error | None = None

    def each(self, statement: str, **parameters: Any) -> Iterator[Row]:
        """Yield the rows of a query as they are read."""
        try:
            cursor = self._execute(statement, parameters)
            # Not `yield from` the cursor, which would close it, perhaps after its connection.
            yield from iter(cursor.fetchone, None)
        except sqlite3.Error as error:
            self.failure = error
            raise

    def rows(self, statement: str, **parameters: Any) -> list[Row]:
        """Return all rows of a query."""
        return list(self.each(statement, **parameters))

    def row(self, statement: str, **parameters: Any) -> Row | None:
        """Return the first row of a query, if it has one."""
        return next(self.each(statement, **parameters), None)

    def one(self, statement: str, **parameters: Any) -> Row:
        """Return the row of a query that always has one, such as a count."""
        return next(self.each(statement, **parameters))

    def value(self, statement: str, **parameters: Any) -> Any:
        """Return the single value that a query selects, or None without a row."""
        row = self.row(statement, **parameters)
        return row[0] if row else None

    def change(self, statement: str, /, **parameters: Any) -> int:
        """Run a write, and return how many rows it changed."""
        if not self.writable:
            raise InputError("this writes: use store.transaction(), not store.read()")
        try:
            return self._execute(statement, parameters).rowcount
        except sqlite3.Error as error:
            self.failure = error
            raise

    def _execute(self, statement: str, parameters: Mapping[str, Any]) -> sqlite3.Cursor:
        # After some errors SQLite rolls back by itself; what followed would then commit piecemeal.
        if not (self.active and self.connection.in_transaction):
            raise StoreError("this transaction has ended: open a new one")
        cleaned = {
            name: clean(value) if isinstance(value, str) else value
            for name, value in parameters.items()
        }
        cursor = self.connection.execute(statement, cleaned)
        cursor.row_factory = Row
        return cursor


class Repository:
    """Reads and writes one kind of record. It never commits.

    A repository keeps nothing but its executor, so one that needs another simply makes it.
    """

    def __init__(self, db: Executor) -> None:
        self._db = db


def prefix_range(prefix: str) -> dict[str, str]:
    """Return the parameters `low` and `high` that enclose all text with this prefix."""
    return {"low": prefix, "high": prefix + "\U0010ffff"}


def sql_list(items: Sequence[str] | None) -> str | None:
    """Return the value of a parameter that lists some items, or None for any."""
    return None if items is None else json.dumps(list(items))


def sql_limit(limit: int | None) -> int:
    """Return a value for LIMIT, where None means all rows."""
    return -1 if limit is None else min(limit, 2**62)


def to_record(kind: type[R], row: Row, /, **decoded: Any) -> R:
    """Build a named tuple from the row's columns of the same names.

    `decoded` gives the fields that are stored in another form, or under another name.
    """
    make: Any = kind
    stored = {name: row[name] for name in make._fields if name not in decoded}
    record: R = make(**stored, **decoded)
    return record


def new_id() -> str:
    """Return a random UUID."""
    import uuid  # here for start-up time: most hooks and commands create no id

    return str(uuid.uuid4())
