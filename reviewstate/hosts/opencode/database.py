"""Reading opencode's SQLite database, which holds the user's logins beside the conversations."""

import os
import sqlite3
from typing import Any, NamedTuple

from reviewstate.hosts.opencode import data_directory
from reviewstate.util.strings import decode
from reviewstate.util.times import parse_time

_READABLE_TABLES = ("session", "message", "part")
_BUSY_SECONDS = 0.3


class Location(NamedTuple):
    """One session in one database. As text, it is `PATH#SESSION`."""

    path: str
    session: str

    def __str__(self) -> str:
        return f"{self.path}#{self.session}"

    @classmethod
    def parse(cls, text: str) -> "Location":
        """Read what `str` has written."""
        path, _, session = text.rpartition("#")
        return cls(path, session)


class SessionRow(NamedTuple):
    """A session. `parent` is empty unless it is a subagent."""

    id: str
    parent: str
    directory: str
    title: str
    created: int


class Row(NamedTuple):
    """A message, or a part of one. `data` is JSON."""

    id: str
    created: int
    data: str


def current_database() -> str:
    """Return the database of an opencode that runs in this environment."""
    directory = data_directory()
    chosen = os.environ.get("OPENCODE_DB")
    if chosen:
        return os.path.join(directory, chosen)
    usual = os.path.join(directory, "opencode.db")
    if os.path.exists(usual):
        return usual
    # A build that is no release, such as a distribution's, adds its channel to the name.
    return max(databases_in(directory), key=os.path.getmtime, default=usual)


def databases_in(directory: str) -> list[str]:
    """List the files in a directory that are named as opencode names its databases."""
    if not os.path.isdir(directory):
        return []
    names = [name for name in sorted(os.listdir(directory)) if name.startswith("opencode")]
    return [os.path.join(directory, name) for name in names if name.endswith(".db")]


class Database:
    """A read-only view of the conversations, fixed at the first query.

    Every failure is raised as an OSError.
    """

    def __init__(self, path: str) -> None:
        if not os.path.isfile(path):
            raise OSError(f"there is no database at {path}")
        self._path = path
        # Every byte is escaped, since urllib is slow to import.
        escaped = os.fsencode(os.path.abspath(path)).hex("%")
        uri = f"file:%{escaped}?mode=ro"
        try:
            self._connection = sqlite3.connect(uri, timeout=_BUSY_SECONDS, uri=True)
        except sqlite3.Error as error:
            raise self._unreadable(error) from None
        self._connection.text_factory = decode
        self._connection.set_authorizer(_authorize)
        self.query("BEGIN")

    def close(self) -> None:
        """Let go of the file."""
        self._connection.close()

    def query(self, statement: str, *parameters: object) -> list[Any]:
        """Return a statement's rows, if it only reads conversations."""
        try:
            return self._connection.execute(statement, parameters).fetchall()
        except sqlite3.Error as error:
            raise self._unreadable(error) from None

    def session_ids(self) -> list[str]:
        """List every session, the least recently used first."""
        return self._ids("SELECT id FROM session ORDER BY time_updated, id")

    def children(self, session: str) -> list[str]:
        """List a session's subagents, the most recently used first."""
        return self._ids(
            "SELECT id FROM session WHERE parent_id = ? ORDER BY time_updated DESC", session
        )

    def session(self, session: str) -> SessionRow:
        """Return a session."""
        rows = self.query(
            "SELECT parent_id, directory, title, time_created FROM session WHERE id = ?", session
        )
        if not rows:
            raise OSError(f"{self._path} has no session {session}")
        parent, directory, title, created = rows[0]
        return SessionRow(session, _text(parent), _text(directory), _text(title), _time(created))

    def forked_from(self, session: SessionRow) -> str:
        """Return the session that a fork was copied from, or "". Only the times show that."""
        messages = self.message_ids(session.id)
        if not messages:
            return ""
        began = self.message(messages[0]).created
        if began >= session.created:
            return ""
        originals = self._ids(
            "SELECT session.id FROM session CROSS JOIN message ON message.session_id = session.id"
            " WHERE message.time_created = ? AND session.time_created <= ?",
            began,
            began,
        )
        return originals[0] if originals else ""

    def message_ids(self, session: str) -> list[str]:
        """List a session's messages in order."""
        return self._ids(
            "SELECT id FROM message WHERE session_id = ? ORDER BY time_created, id", session
        )

    def message(self, message: str) -> Row:
        """Return one of the messages that `message_ids` has listed."""
        rows = self._rows("SELECT id, time_created, data FROM message WHERE id = ?", message)
        return rows[0] if rows else Row(message, 0, "")

    def parts(self, message: str) -> list[Row]:
        """List a message's parts in order."""
        return self._rows(
            "SELECT id, time_created, data FROM part WHERE message_id = ? ORDER BY id", message
        )

    def _ids(self, statement: str, *parameters: object) -> list[str]:
        return [_text(found) for (found,) in self.query(statement, *parameters)]

    def _rows(self, statement: str, key: str) -> list[Row]:
        rows = self.query(statement, key)
        return [Row(_text(found), _time(created), _text(data)) for found, created, data in rows]

    def _unreadable(self, error: sqlite3.Error) -> OSError:
        return OSError(f"cannot read {self._path} as opencode's database: {error}")


def _authorize(action: int, table: str | None, *_: str | None) -> int:
    """Let SQLite read the tables of conversations only, and so never the user's logins."""
    if action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_TRANSACTION):
        return sqlite3.SQLITE_OK
    if action == sqlite3.SQLITE_READ and table in _READABLE_TABLES:
        return sqlite3.SQLITE_OK
    return sqlite3.SQLITE_DENY


def _text(value: object) -> str:
    if isinstance(value, bytes):
        return decode(value)
    return value if isinstance(value, str) else ""


def _time(value: object) -> int:
    return parse_time(value) or 0
