"""Running the user's own SQL, which can read everything and change nothing."""

import contextlib
import math
import sqlite3
from itertools import islice
from typing import Any

from reviewstate.store.connection import code_of, connect, explain
from reviewstate.store.database import Store
from reviewstate.util.errors import InputError
from reviewstate.util.strings import clean

# The pragmas that only describe, whatever their argument.
_DESCRIBING = (
    "table_info",
    "table_xinfo",
    "table_list",
    "index_list",
    "index_info",
    "index_xinfo",
    "foreign_key_list",
    "foreign_key_check",
    "integrity_check",
    "quick_check",
)
# The pragmas that may be read, but not set.
_READABLE = (
    "application_id",
    "auto_vacuum",
    "compile_options",
    "data_version",
    "database_list",
    "encoding",
    "foreign_keys",
    "freelist_count",
    "function_list",
    "journal_mode",
    "page_count",
    "page_size",
    "schema_version",
    "synchronous",
    "user_version",
)
_REFUSED = (
    sqlite3.SQLITE_ATTACH,
    sqlite3.SQLITE_DETACH,
    sqlite3.SQLITE_TRANSACTION,
    sqlite3.SQLITE_SAVEPOINT,
)
_USER_ERRORS = (0, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_RANGE, sqlite3.SQLITE_MISMATCH)


def query(store: Store, text: str, limit: int | None) -> tuple[list[str], list[list[Any]]]:
    """Run one SELECT, and return its column names and rows.

    All rows are fetched before any is shown, so that a pager holds no read transaction.
    """
    try:
        with contextlib.closing(connect(store.path, store.timeout, "ro")) as connection:
            connection.execute("PRAGMA query_only = ON")
            connection.text_factory = lambda data: data.decode(errors="replace")
            connection.set_authorizer(_authorize)
            connection.set_progress_handler(lambda: 0, 100_000)  # lets Ctrl-C through
            cursor = connection.execute(clean(text).removeprefix("\ufeff"))
            rows = []
            for row in islice(cursor, limit):
                rows.append([_plain(value) for value in row])
            return [column[0] for column in cursor.description or ()], rows
    except sqlite3.Error as error:
        if code_of(error) == sqlite3.SQLITE_INTERRUPT:
            raise KeyboardInterrupt from None
        if code_of(error) in (sqlite3.SQLITE_AUTH, sqlite3.SQLITE_READONLY):
            raise InputError("`reviewstate sql` is read-only: it runs one SELECT") from None
        if code_of(error) in _USER_ERRORS:
            raise InputError(f"bad query: {error}") from None
        raise explain(error, store.path) from error


def _authorize(action: int, name: str | None, value: str | None, *_: str | None) -> int:
    if action in _REFUSED:
        return sqlite3.SQLITE_DENY
    if action != sqlite3.SQLITE_PRAGMA:
        return sqlite3.SQLITE_OK
    pragma = (name or "").lower()
    if pragma in _DESCRIBING or (pragma in _READABLE and value is None):
        return sqlite3.SQLITE_OK
    return sqlite3.SQLITE_DENY


def _plain(value: Any) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if isinstance(value, bytes):
        return value.hex()
    return value
