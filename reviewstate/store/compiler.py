"""Compiles `queries/` into `sql.py`, so that no hook or everyday command loads SQLAlchemy."""

import contextlib
import importlib
import pkgutil
import tempfile
from pathlib import Path

from sqlalchemy import ClauseElement
from sqlalchemy.dialects import sqlite

from reviewstate.store import queries
from reviewstate.store.connection import connect
from reviewstate.store.migrate import upgrade

TARGET = Path(__file__).with_name("sql.py")
_HEADER = '"""Generated from `queries/` by `scripts/generate`. Do not edit."""\n'


def _compile(statement: ClauseElement | str) -> str:
    if isinstance(statement, str):
        return statement
    # Literal values, because SQLite uses a partial index only when it can see them.
    dialect = sqlite.dialect(paramstyle="named")
    compiled = statement.compile(dialect=dialect, compile_kwargs={"literal_binds": True})
    return " ".join(str(compiled).split())


def _schema_names() -> list[str]:
    """List the names of all that the revisions create, for `doctor` to compare with."""
    with tempfile.TemporaryDirectory() as scratch:
        path = f"{scratch}/new.db"
        upgrade(path, timeout=0)
        with contextlib.closing(connect(path, 0)) as new:
            names = [row[0] for row in new.execute("SELECT name FROM sqlite_master")]
    return sorted(name for name in names if not name.startswith("sqlite_"))


def _assignment(name: str, value: object) -> list[str]:
    """The source lines for a statement, or for a dict or tuple of them."""
    if isinstance(value, ClauseElement):
        return [f"{name} = {_compile(value)!r}"]
    if isinstance(value, dict):
        items = [f"    {key!r}: {_compile(item)!r}," for key, item in value.items()]
        return [f"{name} = {{", *items, "}"]
    if isinstance(value, tuple):
        return [f"{name} = (", *(f"    {_compile(item)!r}," for item in value), ")"]
    return []


def generate() -> str:
    """Return the source of `sql.py`: every public upper-case statement of `queries/`."""
    lines = [_HEADER]
    for module in sorted(found.name for found in pkgutil.iter_modules(queries.__path__)):
        if module == "fates":  # declarations, from which the other modules make statements
            continue
        for name, value in vars(importlib.import_module(f"{queries.__name__}.{module}")).items():
            if name.isupper() and not name.startswith("_"):
                lines += _assignment(name, value)
    return "\n".join([*lines, f"SCHEMA_NAMES = {_schema_names()!r}", ""])
