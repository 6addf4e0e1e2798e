"""Examining the database without changing it."""

import contextlib
import os
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from reviewstate.store import sql
from reviewstate.store.connection import HEAD, busy, revision_of
from reviewstate.store.copies import damage
from reviewstate.store.maintenance.backup import opened
from reviewstate.store.maintenance.space import SEARCH_INDEXES
from reviewstate.util import holders, lock
from reviewstate.util.run import scratch_directory

SQLITE_VERSION = sqlite3.sqlite_version
# About as long as a hook waits.
_LOCK_SECONDS = 2


class Health(NamedTuple):
    """What `examine` found. It stops at the first kind of fault, so the rest look sound."""

    revision: str | None
    journal_mode: str
    damage: list[str]
    orphans: Sequence[str] = ()
    # Tables, views, indexes and triggers.
    missing: Sequence[str] = ()
    search_is_sound: bool = True


def examine(path: str) -> Health:
    """Check the file's integrity, schema, foreign keys and search index."""
    with opened(path) as connection:
        connection.execute("PRAGMA query_only = ON")
        revision = revision_of(connection, path)
        mode = connection.execute("PRAGMA journal_mode").fetchone()[0]
        problems = damage(connection)
        # Newer SQLite versions report the search index here too; it has a check of its own.
        broken = [problem for problem in problems if "fts5" not in problem.lower()]
        health = Health(revision, journal_mode=mode, damage=broken)
        if broken or revision != HEAD:
            return health
        present = {row[0] for row in connection.execute("SELECT name FROM sqlite_master")}
        missing = [name for name in sql.SCHEMA_NAMES if name not in present]
        if missing:
            return health._replace(missing=missing)
        orphans = sorted({row[0] for row in connection.execute("PRAGMA foreign_key_check")})
        return health._replace(orphans=orphans, search_is_sound=_search_is_sound(connection))


def require_free_lock(path: str) -> None:
    """Raise `BusyError`, naming the holder, if nobody could write now."""
    lock_file = path + ".lock"
    if not os.path.exists(lock_file):
        return
    with lock.unsuspended():
        descriptor = lock.acquire_in_turn(lock_file, _LOCK_SECONDS)
        if descriptor is None:
            raise busy(path, holders.of_lock_file(lock_file))
        foreign = holders.of_database(path)
        os.close(descriptor)
    if foreign:
        raise busy(path, foreign)


def has_checkpoint_race() -> bool:
    """Say whether this SQLite lacks the fix for a write that overlaps a WAL checkpoint."""
    version = sqlite3.sqlite_version_info
    if version >= (3, 51, 3):
        return False
    has_backport = (3, 50, 7) <= version < (3, 51) or (3, 44, 6) <= version < (3, 45)
    return not has_backport


def _search_is_sound(connection: sqlite3.Connection) -> bool:
    """Tell whether the search indexes match their tables.

    FTS5 checks itself only in a write transaction, so a copy is checked and hooks never wait.
    """
    with (
        scratch_directory() as scratch,
        contextlib.closing(sqlite3.connect(os.path.join(scratch, "copy.db"))) as copy,
    ):
        copy.execute("PRAGMA synchronous = OFF")
        connection.backup(copy)
        try:
            for index in SEARCH_INDEXES:
                # Only with rank 1 does it compare the index with the table.
                copy.execute(f"INSERT INTO {index} ({index}, rank) VALUES ('integrity-check', 1)")
        except sqlite3.DatabaseError:
            return False
    return True
