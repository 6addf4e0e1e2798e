"""The statement shapes that most tables share."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import ColumnElement, Delete, Select, Table, Update, literal_column
from sqlalchemy.dialects.sqlite import Insert, insert


def p(name: str) -> ColumnElement[Any]:
    """A parameter given at run time. Every other value is compiled into the SQL."""
    return literal_column(f":{name}")


def equal(table: Table, names: Iterable[str]) -> list[ColumnElement[bool]]:
    return [table.c[name] == p(name) for name in names]


def optional(name: str, condition: ColumnElement[bool]) -> ColumnElement[bool]:
    """`condition`, unless the parameter `name` is NULL."""
    return p(name).is_(None) | condition


def get(table: Table, *by: str, columns: Iterable[str] = ()) -> Select[Any]:
    chosen = [table.c[name] for name in columns] or list(table.c)
    return table.select().with_only_columns(*chosen).where(*equal(table, by))


def add(table: Table, *names: str) -> Insert:
    return insert(table).values({name: p(name) for name in names or table.c.keys()}).inline()


def add_new(table: Table, *names: str) -> Insert:
    return add(table, *names).on_conflict_do_nothing()


def put(table: Table, *names: str) -> Insert:
    """Insert or update. Never REPLACE, which deletes the row and fires its cascades."""
    statement = add(table, *names)
    keys = table.primary_key.columns.keys()
    changed = {n: statement.excluded[n] for n in names or table.c.keys() if n not in keys}
    return statement.on_conflict_do_update(keys, set_=changed)


def change(table: Table, by: Iterable[str], *names: str) -> Update:
    return table.update().where(*equal(table, by)).values({name: p(name) for name in names})


def remove(table: Table, *by: str) -> Delete:
    return table.delete().where(*equal(table, by))
