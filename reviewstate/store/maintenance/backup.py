"""Backing the database up, and putting a backup in its place."""

import contextlib
import glob
import os
import sqlite3
import time
from collections.abc import Iterator

from reviewstate.store import sql
from reviewstate.store.connection import (
    APPLICATION_ID,
    HEAD,
    DamagedError,
    busy,
    code_of,
    connect,
    explain,
    revision_of,
)
from reviewstate.store.copies import copy_to, damage
from reviewstate.store.database import Store, locked
from reviewstate.util import files
from reviewstate.util.errors import InputError, StoreError

_SIDE_FILES = ("-wal", "-shm", "-journal")
_TIMEOUT = 10.0


@contextlib.contextmanager
def opened(path: str, mode: str = "rw") -> Iterator[sqlite3.Connection]:
    """Connect to the file as it is: neither created nor upgraded."""
    try:
        with contextlib.closing(connect(path, _TIMEOUT, mode)) as connection:
            yield connection
    except sqlite3.Error as error:
        raise explain(error, path) from error


def require_database(path: str) -> None:
    """Raise `StoreError` unless there is a database at `path`."""
    if not os.path.isfile(path) or not os.path.getsize(path):
        raise StoreError(f"there is no database at {path}. Name the right one with --db.")


def copies_from_upgrades(database: str) -> list[str]:
    """List the copies that were made of a database before its upgrades."""
    return glob.glob(f"{glob.escape(database)}.schema-*.backup")


def copies_from_restores(database: str) -> list[str]:
    """List the databases that a restore has replaced, and set aside."""
    found = glob.glob(f"{glob.escape(database)}.replaced-*")
    return sorted(path for path in found if not path.endswith(_SIDE_FILES))


def is_database(path: str) -> bool:
    """Tell whether a file is a database of ours, live or a backup."""
    return os.path.isfile(path) and _header(path)[68:72] == APPLICATION_ID.to_bytes(4)


def back_up(database: str, target: str) -> None:
    """Write a checked copy to `target`, which may replace only a backup of this database."""
    database = os.path.realpath(database)
    target = os.path.realpath(target)
    require_database(database)
    ours = [database + ending for ending in ("", ".lock", ".lock-queue", *_SIDE_FILES)]
    if target in ours or (os.path.lexists(target) and not _is_backup(target)):
        raise InputError(f"{target} is in use, and is no earlier backup: choose another name")
    if not os.path.isdir(os.path.dirname(target)):
        raise InputError(f"the directory {os.path.dirname(target)} does not exist")
    with opened(database) as connection:
        revision_of(connection, database)
        if _is_of_another_database(target, connection):
            raise InputError(
                f"{target} is a backup of another database, or of one that was lost since: "
                "`reviewstate db restore` it, or choose another name"
            )
        try:
            copy_to(connection, target)
        except sqlite3.Error as error:
            writing = code_of(error) in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
            raise explain(error, target if writing else database) from error


def restore(database: str, source: str) -> str | None:
    """Put a backup in the database's place, and return where the old one was kept, if any."""
    database = os.path.realpath(database)
    source = os.path.realpath(source)
    if not os.path.isfile(source) or source == database:
        raise InputError(f"{source} is not a backup file")
    files.make_private_directory(os.path.dirname(database))
    staged = files.temporary_name(database)
    try:
        _stage(source, staged)
        with locked(database, _TIMEOUT):
            kept = _swap(database, staged)
    finally:
        files.remove(*(staged + ending for ending in ("", *_SIDE_FILES)))
    with Store(database) as store, store.transaction() as tx:
        tx.presence.check_bell()
    return kept


def _is_backup(path: str) -> bool:
    """Tell whether a file is empty, or a database of ours that is not live."""
    if not os.path.isfile(path):
        return False
    header = _header(path)
    # This byte of SQLite's header is 2 in WAL mode, which a live database is in.
    return not header or (is_database(path) and header[18] == 1)


def _header(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read(100)


def _is_of_another_database(backup: str, live: sqlite3.Connection) -> bool:
    """Tell whether a backup was made of some other database than the live one.

    A missing or unreadable backup was not: it is worth nothing, and may be replaced.
    """
    lineage = {"name": "lineage"}
    try:
        with opened(backup, "ro") as earlier:
            theirs = earlier.execute(sql.FACT_GET, lineage).fetchone()
    except StoreError:
        return False
    return bool(theirs != live.execute(sql.FACT_GET, lineage).fetchone())


def _stage(source: str, staged: str) -> None:
    """Make a verified, up-to-date copy of a backup, which itself is only read."""
    from reviewstate.store.migrate import upgrade  # Alembic is slow to load

    try:
        with opened(source, "ro") as backup:
            revision = revision_of(backup, source)
            if revision is None or damage(backup):
                raise DamagedError(source)
            copy_to(backup, staged)
    except DamagedError:
        raise StoreError(f"{source} is not a sound backup; nothing was changed") from None
    with opened(staged) as copy:
        copy.execute("PRAGMA journal_mode = WAL").fetchall()
    if revision != HEAD:
        upgrade(staged, _TIMEOUT, back_up=False)


def _swap(database: str, staged: str) -> str | None:
    """Put the staged copy in the database's place, and return where the old one is kept."""
    when = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
    kept = f"{database}.replaced-{when}-{os.urandom(2).hex()}"
    if os.path.isfile(database) and os.path.getsize(database) > 1:
        with contextlib.suppress(DamagedError):
            _overwrite(database, staged, kept)
            return kept
    # A damaged file is moved aside with its WAL, which must never meet the new file.
    found = [ending for ending in ("", *_SIDE_FILES) if os.path.lexists(database + ending)]
    files.remove(kept)
    for ending in found:
        if ending:
            os.rename(database + ending, kept + ending)
        else:  # a link, so that the path never lacks a database
            os.link(database, kept)
    os.replace(staged, database)
    files.sync(os.path.dirname(database))
    return kept if found else None


def _overwrite(database: str, staged: str, kept: str) -> None:
    """Copy the live database to `kept`, and then write the staged one over it.

    That is one transaction on the live file, so open connections simply see the new data.
    """

    def give_up_if_busy(status: int, *_: int) -> None:
        if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            raise busy(database)

    with opened(database) as live, contextlib.closing(connect(staged, 0)) as new:
        if live.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            revision_of(live, database)  # refuses another program's file
        if damage(live):
            raise DamagedError(database)
        copy_to(live, kept)
        try:
            new.backup(live, progress=give_up_if_busy)
        except BaseException:
            files.remove(kept)
            raise
        live.execute("PRAGMA journal_mode = WAL").fetchall()
