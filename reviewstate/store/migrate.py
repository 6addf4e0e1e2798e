"""Creating and upgrading the database. Loaded only when the schema is behind."""

import contextlib
import os
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection, StaticPool, create_engine, exc

from reviewstate.store.connection import code_of, connect, revision_of
from reviewstate.store.copies import copy_to
from reviewstate.util import files
from reviewstate.util.errors import StoreError

_OLDEST_SQLITE = (3, 37)


def script_directory() -> Path:
    """Find the migrations: inside the installed package, or beside it in a checkout."""
    package = Path(__file__).parents[1]
    packaged = package / "_migrations"
    return packaged if (packaged / "env.py").exists() else package.parent / "migrations"


def alembic_config() -> Config:
    """Return an Alembic config that needs no `alembic.ini`."""
    config = Config()
    config.set_main_option("script_location", str(script_directory()).replace("%", "%%"))
    return config


def upgrade(path: str, timeout: float, revision: str = "head", back_up: bool = True) -> None:
    """Bring the file up to date, all or nothing. The caller holds the write lock."""
    with migrating(path, timeout, back_up) as connection:
        config = alembic_config()
        config.attributes["connection"] = connection
        command.upgrade(config, revision)


@contextlib.contextmanager
def migrating(path: str, timeout: float, back_up: bool) -> Iterator[Connection]:
    """Open the one transaction of an upgrade, after creating or backing up the file."""
    _create(path)
    with contextlib.closing(connect(path, timeout)) as raw:
        stored = revision_of(raw, path)
        if stored is None:
            # In this order: once in WAL mode, SQLite silently ignores auto_vacuum.
            raw.execute("PRAGMA auto_vacuum = INCREMENTAL")
            _use_wal(raw, timeout)
        elif back_up:
            copy_to(raw, f"{path}.schema-{stored}.backup")
        # Rebuilding a table drops it, which would otherwise cascade to its children.
        raw.execute("PRAGMA foreign_keys = OFF")
        # And a view, ours or the user's, must not stop the rebuilt table from taking its name.
        raw.execute("PRAGMA legacy_alter_table = ON")
        engine = create_engine("sqlite://", creator=lambda: raw, poolclass=StaticPool)
        try:
            with engine.begin() as connection:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                before = _count_orphans(
                    raw
                )  # a SQL shell may have left some; `doctor` reports them
                yield connection
                if _count_orphans(raw) > before:
                    raise StoreError(f"upgrading {path} would have lost rows; it was left as it is")
        except exc.DBAPIError as error:
            raise error.orig or error from None


def is_modelled(name: str | None, kind: str, _parents: Any) -> bool:
    """Hide the FTS5 tables from autogenerate, which would offer to drop them."""
    return not (kind == "table" and name is not None and "_search" in name)


def _create(path: str) -> None:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise StoreError(
            f"SQLite {sqlite3.sqlite_version} is too old: use a Python with 3.37 or later"
        )
    if _size(path):
        return
    if _size(path + "-wal"):
        raise StoreError(
            f"{path} is gone or empty, but {path}-wal still holds data. Put the database back, "
            "run `reviewstate db restore FILE`, or remove the -wal file to start afresh."
        )
    with contextlib.suppress(FileExistsError):
        files.create_private(path)
    os.chmod(path, 0o600)
    files.sync(os.path.dirname(path))


def _count_orphans(raw: sqlite3.Connection) -> int:
    return len(raw.execute("PRAGMA foreign_key_check").fetchall())


def _size(path: str) -> int:
    return os.path.getsize(path) if os.path.exists(path) else 0


def _use_wal(raw: sqlite3.Connection, timeout: float) -> None:
    # The busy timeout does not cover this switch, and other first users may be looking in.
    deadline = time.monotonic() + timeout
    while True:
        try:
            raw.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if code_of(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
