"""Runs compiled statements inside one transaction."""

import sqlite3
from collections.abc import Mapping
from typing import Any

from reviewstate.core.errors import InputError, StoreError
from reviewstate.core.text.strings import clean


class Executor:
    def __init__(self, connection: sqlite3.Connection, writable: bool) -> None:
        self.connection, self.writable = connection, writable
        self.active = True
        # Set when mail or presence changed, so that the commit checks the doorbell.
        self.mail_moved = False

    def each(self, statement: str, **parameters: Any) -> sqlite3.Cursor:
        return self._execute(statement, parameters)

    def rows(self, statement: str, **parameters: Any) -> list[Any]:
        return self._execute(statement, parameters).fetchall()

    def row(self, statement: str, **parameters: Any) -> Any:
        return self._execute(statement, parameters).fetchone()

    def value(self, statement: str, **parameters: Any) -> Any:
        row = self._execute(statement, parameters).fetchone()
        return row[0] if row else None

    def change(self, statement: str, /, **parameters: Any) -> int:
        """Run a write, and return how many rows it changed."""
        if not self.writable:
            raise InputError("this writes: use store.transaction(), not store.read()")
        return self._execute(statement, parameters).rowcount

    def _execute(self, statement: str, parameters: Mapping[str, Any]) -> sqlite3.Cursor:
        # After some errors SQLite rolls back by itself; what followed would then commit piecemeal.
        if not (self.active and self.connection.in_transaction):
            raise StoreError("this transaction has ended: open a new one")
        cleaned = {k: clean(v) if isinstance(v, str) else v for k, v in parameters.items()}
        return self.connection.execute(statement, cleaned)


def prefix_range(prefix: str) -> dict[str, str]:
    return {"low": prefix, "high": prefix + "\U0010ffff"}


def sql_limit(limit: int | None) -> int:
    return -1 if limit is None else min(limit, 2**62)
