"""The store: opening it, and the one place where transactions begin and end."""

import _thread  # `threading` is slower to import
import contextlib
import os
import sqlite3
import stat
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager

from reviewstate.config import paths
from reviewstate.store.connection import (
    HEAD,
    busy,
    connect,
    explain,
    not_a_database,
    revision_of,
    stored_revision,
)
from reviewstate.store.transaction import Transaction
from reviewstate.util import files, lock
from reviewstate.util.errors import InputError, StoreError


class Store:
    """An open database. Threads that share one take turns. Do not carry it across a fork."""

    def __init__(self, path: str, *, timeout: float = 10.0, cumulative: bool = False) -> None:
        """Open the database, creating or upgrading it if need be.

        `timeout` is how many seconds to wait for the write lock. With `cumulative`, it is for all
        waits together, as a hook needs.
        """
        self.path = os.path.realpath(path)
        self.timeout = timeout
        self._cumulative = cumulative
        self._connection: sqlite3.Connection | None = None
        self._identity: tuple[int, int] | None = None
        self._busy_ms = 0
        self._in_transaction = False
        # Held by the thread that is in a transaction.
        self.turn = _thread.RLock()
        files.register_database(self.path)
        self._open()

    def __enter__(self) -> "Store":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the file. A later transaction opens it again."""
        if self._connection is not None:
            with lock.unsuspended():  # the last to close locks the file, to empty its log
                self._connection.close()
            self._connection = None

    def transaction(self) -> AbstractContextManager[Transaction]:
        """Begin a write transaction: durable once the block ends, and undone if it raises."""
        return self._transaction(writable=True)

    def read(self) -> AbstractContextManager[Transaction]:
        """Begin a consistent view that waits for no writer and makes none wait."""
        return self._transaction(writable=False)

    @contextlib.contextmanager
    def _transaction(self, writable: bool) -> Iterator[Transaction]:
        with self.turn, lock.unsuspended() if writable else contextlib.nullcontext():
            if self._in_transaction:
                raise InputError("transactions do not nest: use the one that is already open")
            descriptor, connection = self._begin(writable)
            tx = Transaction(connection, writable)
            self._in_transaction = True
            try:
                yield tx
                self._commit(connection, tx)
            except sqlite3.Error as error:
                if error is not tx.db.failure:
                    raise
                raise explain(error, self.path) from error
            finally:
                self._in_transaction = False
                tx.db.active = False
                _end(connection, descriptor)

    def _begin(self, writable: bool) -> tuple[int | None, sqlite3.Connection]:
        """Begin a transaction. Return the write lock's descriptor, if any, and the connection."""
        # A restore or an upgrade may have changed the file since it was opened.
        for _ in range(3):
            connection = self._connection or self._open()
            started = time.monotonic()
            descriptor = None
            try:
                if writable:
                    descriptor = _acquire(self.path, self.timeout)
                if _identity(self.path) == self._identity:
                    self._wait_at_most(connection, self.timeout - (time.monotonic() - started))
                    connection.execute("BEGIN IMMEDIATE" if writable else "BEGIN")
                    if stored_revision(connection) == HEAD:
                        return descriptor, connection
            except BaseException as error:
                _end(connection, descriptor)
                if isinstance(error, sqlite3.Error | OSError):
                    raise explain(error, self.path) from error
                raise
            finally:
                self._spend(started)
            _end(connection, descriptor)
            self.close()
        raise busy(self.path)

    def _commit(self, connection: sqlite3.Connection, tx: Transaction) -> None:
        """Commit, and tell the sessions whose mail has changed.

        The doorbell file is created before the commit and removed after it, so that a crash can
        leave a needless one, but never lose one.
        """
        ringing = tx.db.mail_moved and bool(tx.presence.ringing(limit=1))
        if ringing:
            with contextlib.suppress(OSError):
                files.create_private(paths.bell_path(self.path))
        try:
            connection.execute("COMMIT")
        except sqlite3.Error as error:
            raise explain(error, self.path) from error
        if tx.db.mail_moved and not ringing:
            with contextlib.suppress(OSError):
                os.unlink(paths.bell_path(self.path))
        if tx.db.to_poke:
            from reviewstate.store import wake_pipes  # here for start-up time

            wake_pipes.poke(self.path, tx.db.to_poke)

    @contextlib.contextmanager
    def exclusively(self, wait: bool = True) -> Iterator[sqlite3.Connection]:
        """Hold the write lock without a transaction, for checkpoints and vacuuming."""
        connection = self._connection or self._open()
        with locked(self.path, self.timeout):
            self._wait_at_most(connection, self.timeout if wait else 0)
            yield connection

    def _wait_at_most(self, connection: sqlite3.Connection, seconds: float) -> None:
        """Set SQLite's busy timeout, in steps of 50 ms so that it seldom has to be set again."""
        milliseconds = min(max(round(seconds * 20) * 50, 0), 2**31 - 1)
        if milliseconds != self._busy_ms:
            connection.execute(f"PRAGMA busy_timeout = {milliseconds}")
            self._busy_ms = milliseconds

    def _spend(self, started: float) -> None:
        """Take the time since `started` off a cumulative timeout."""
        if self._cumulative:
            self.timeout = max(0.05, self.timeout - (time.monotonic() - started))

    def _open(self) -> sqlite3.Connection:
        try:
            with lock.unsuspended():  # the first to open locks the file, to recover its log
                if not self._connect():
                    self._create_or_upgrade()
        except (sqlite3.Error, OSError) as error:
            raise explain(error, self.path) from error
        assert self._connection
        return self._connection

    def _connect(self) -> bool:
        """Connect if the database is there and up to date."""
        self._identity = _identity(self.path)
        self._busy_ms = -1
        if self._identity is None:
            return False
        connection = connect(self.path, self.timeout)
        try:
            if revision_of(connection, self.path) == HEAD:
                self._connection = connection
        finally:
            if self._connection is None:
                connection.close()
        return self._connection is not None

    def _create_or_upgrade(self) -> None:
        files.make_private_directory(os.path.dirname(self.path))
        started = time.monotonic()
        with locked(self.path, self.timeout):
            self._spend(started)
            if self._connect():
                return
            # Imported under the lock, so that of many first users only one pays for Alembic.
            from reviewstate.store.migrate import upgrade

            upgrade(self.path, self.timeout)
            self._connect()


def _acquire(path: str, timeout: float) -> int:
    """Take the database's write lock, and return the descriptor that holds it.

    Our writes and WAL checkpoints all hold this lock, so that they never overlap. Before 3.51.3,
    SQLite is reported to corrupt a file, rarely, when they do.
    """
    descriptor = lock.acquire_in_turn(path + ".lock", timeout)
    if descriptor is None:
        from reviewstate.util import holders  # here for start-up time: the lock is seldom held

        raise busy(path, holders.of_lock_file(path + ".lock"))
    lock.sign(descriptor)
    return descriptor


@contextlib.contextmanager
def locked(path: str, timeout: float) -> Iterator[None]:
    """Hold a database's write lock, without opening the database."""
    try:
        with lock.unsuspended():
            descriptor = _acquire(path, timeout)
            try:
                yield
            finally:
                os.close(descriptor)
    except (sqlite3.Error, OSError) as error:
        raise explain(error, path) from error


def _end(connection: sqlite3.Connection, descriptor: int | None) -> None:
    """Roll back whatever is not committed, and release the write lock."""
    try:
        with contextlib.suppress(sqlite3.Error):  # the first error is the one to report
            connection.rollback()
    finally:
        if descriptor is not None:
            os.close(descriptor)


def _identity(path: str) -> tuple[int, int] | None:
    """Return the device and inode of the file at `path`, or None if it holds no database yet."""
    try:
        found = os.stat(path)
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(found.st_mode):
        raise StoreError(f"{path} is not a regular file. Choose another --db.")
    if found.st_size == 1:  # which SQLite takes for an empty file
        raise not_a_database(path)
    if found.st_size == 0:
        return None
    return found.st_dev, found.st_ino
