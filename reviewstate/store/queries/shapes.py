"""The statement shapes that most tables share.

Each names its columns, so that a new column changes no statement until one asks for it.
"""

from collections.abc import Collection, Iterable
from typing import Any

from sqlalchemy import ColumnElement, Delete, Select, Table, Update, func, literal_column, select
from sqlalchemy.dialects.sqlite import Insert, insert


def p(name: str) -> ColumnElement[Any]:
    """Stand for a parameter given at run time. Every other value is compiled into the SQL."""
    return literal_column(f":{name}")


def equal(table: Table, names: Iterable[str]) -> list[ColumnElement[bool]]:
    """Compare each named column with the parameter of its name."""
    return [table.c[name] == p(name) for name in names]


def optional(name: str, condition: ColumnElement[bool]) -> ColumnElement[bool]:
    """Apply `condition`, unless the parameter `name` is NULL."""
    return p(name).is_(None) | condition


def listed(name: str) -> Select[Any]:
    """Select the items of a parameter that is a JSON array."""
    return select(func.json_each(p(name)).table_valued("value").c.value)


def get(table: Table, *by: str, columns: Iterable[str]) -> Select[Any]:
    """Select `columns` of the rows whose `by` columns equal the parameters of those names."""
    chosen = [table.c[name] for name in columns]
    return table.select().with_only_columns(*chosen).where(*equal(table, by))


def add(table: Table, columns: Collection[str]) -> Insert:
    """Insert a row. The other columns take their defaults."""
    return insert(table).values({name: p(name) for name in columns}).inline()


def add_new(table: Table, columns: Collection[str]) -> Insert:
    """Insert a row, unless one with its key is there."""
    return add(table, columns).on_conflict_do_nothing()


def put(table: Table, columns: Collection[str]) -> Insert:
    """Insert or update a row. Never REPLACE, which deletes the row and fires its cascades."""
    statement = add(table, columns)
    keys = table.primary_key.columns.keys()
    changed = {name: statement.excluded[name] for name in columns if name not in keys}
    return statement.on_conflict_do_update(keys, set_=changed)


def change(table: Table, by: Iterable[str], *names: str) -> Update:
    """Set the named columns in the rows that `by` picks."""
    return table.update().where(*equal(table, by)).values({name: p(name) for name in names})


def remove(table: Table, *by: str) -> Delete:
    """Delete the rows that `by` picks."""
    return table.delete().where(*equal(table, by))
