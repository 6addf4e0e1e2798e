"""Connecting to the file, recognising it, and explaining what SQLite says when it fails."""

import errno
import os
import sqlite3
from typing import TYPE_CHECKING

from reviewstate import __version__
from reviewstate.util.errors import BusyError, Error, InputError, StoreError

if TYPE_CHECKING:
    from reviewstate.util.holders import Holder

# A test pins these to `migrations/`, so that opening need not load Alembic.
REVISIONS = (
    "0001",
    "0002",
    "0003",
    "0004",
    "0005",
    "0006",
    "0007",
    "0008",
    "0009",
    "0010",
    "0011",
    "0012",
    "0013",
    "0014",
    "0015",
    "0016",
    "0017",
    "0018",
)
HEAD = REVISIONS[-1]
APPLICATION_ID = 0x52565354  # "RVST"
_WAL_KEPT_BYTES = 4 * 1024 * 1024
_READ_ONLY_CODES = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM)
_READ_ONLY_ERRNOS = (errno.EROFS, errno.EACCES, errno.EPERM)


class DamagedError(StoreError):
    """The file is corrupt, or no database at all."""


def connect(path: str, timeout: float, mode: str = "rw") -> sqlite3.Connection:
    """Open the file with our settings. Never create it: SQLite would let everyone read it."""
    quoted = path.replace("%", "%25").replace("?", "%3F").replace("#", "%23")
    uri = f"file://{quoted}?mode={mode}"
    connection = sqlite3.connect(
        uri, timeout=timeout, isolation_level=None, uri=True, check_same_thread=False
    )
    try:
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute(f"PRAGMA journal_size_limit = {_WAL_KEPT_BYTES}")
    except BaseException as error:
        connection.close()
        if isinstance(error, UnicodeDecodeError):  # SQLite's message quotes the damaged bytes
            raise _corrupt(path, "its schema cannot be read") from None
        raise
    return connection


def revision_of(connection: sqlite3.Connection, path: str) -> str | None:
    """Return the stored revision, or None for a blank file. Refuse what we may not write."""
    identity = (
        "SELECT application_id, EXISTS (SELECT 1 FROM sqlite_master) FROM pragma_application_id"
    )
    application, has_tables = connection.execute(identity).fetchone()
    if application == 0 and not has_tables:
        return None
    if application != APPLICATION_ID:
        raise StoreError(
            f"{path} belongs to another program; it was left as it is. Choose another --db."
        )
    revision = stored_revision(connection)
    if revision is not None and revision not in REVISIONS:
        raise StoreError(
            f"{path} has schema {revision}, newer than the {HEAD} of reviewstate {__version__}; "
            "it was left as it is. Upgrade reviewstate."
        )
    return revision


def stored_revision(connection: sqlite3.Connection) -> str | None:
    """Return the revision that Alembic recorded, unchecked."""
    row = connection.execute("SELECT version_num FROM alembic_version").fetchone()
    return row[0] if row else None


def busy(path: str, holder: "Holder | None" = None) -> BusyError:
    """Return the error for a held write lock. Without `holder`, the lock is SQLite's own."""
    from reviewstate.util import holders  # here for start-up time: the lock is seldom held

    holder = holder or holders.of_database(path)
    remedy = "Try again, or end the transaction in any open SQL shell."
    if holder and holder.is_suspended:
        remedy = f"Resume it with `fg` or `kill -CONT {holder.pid}`."
    return BusyError(
        f"the database {path} is busy: {holder or 'another process'} holds its write lock. {remedy}"
    )


def not_a_database(path: str) -> DamagedError:
    """Return the error for a file that SQLite cannot read at all."""
    return DamagedError(
        f"{path} is not a database; it was left as it is. "
        "Choose another --db, or run `reviewstate db restore FILE`."
    )


def _corrupt(path: str, cause: object) -> DamagedError:
    return DamagedError(
        f"{path} is corrupt ({cause}). "
        "Run `reviewstate doctor`, then `reviewstate db restore FILE`."
    )


def code_of(error: BaseException) -> int:
    """Return an error's primary SQLite result code, or 0 if it has none."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def explain(error: sqlite3.Error | OSError, path: str) -> Error:
    """Turn an error of SQLite or the system into ours, with its cause and remedy."""
    code = code_of(error)
    number = getattr(error, "errno", None)
    directory = os.path.dirname(path)
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        return busy(path)
    if code == sqlite3.SQLITE_NOTADB:
        return not_a_database(path)
    if code == sqlite3.SQLITE_CORRUPT or str(error) == "unsupported file format":
        return _corrupt(path, error)
    if code == sqlite3.SQLITE_FULL or number in (errno.ENOSPC, errno.EDQUOT):
        return StoreError(
            f"the disk that holds {directory} is full. Free some space and try again."
        )
    if code in _READ_ONLY_CODES or number in _READ_ONLY_ERRNOS:
        return StoreError(
            f"cannot write in {directory}: it is read-only here. Check its permissions; from an "
            "agent's sandbox, use the MCP tools (`reviewstate mcp`) instead of the shell."
        )
    if code == sqlite3.SQLITE_IOERR:
        return StoreError(f"cannot use {path}: {error}. Is the disk full or failing?")
    if code == sqlite3.SQLITE_TOOBIG:
        return InputError(f"the value is too large to store: {error}")
    cause = error.strerror if isinstance(error, OSError) else error
    return StoreError(f"cannot use {path}: {cause}. Run `reviewstate doctor`.")
