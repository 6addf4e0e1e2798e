"""Finding what has expired, and removing it row by row if it still has."""

from typing import Any, NamedTuple

from reviewstate.core import limits
from reviewstate.core.text.jsontext import Object
from reviewstate.store.db import sql
from reviewstate.store.db.executor import Row
from reviewstate.store.repositories.base import Repository, to_record
from reviewstate.store.repositories.presence import Presences
from reviewstate.store.repositories.sessions import Sessions

_TEXT_PER_STEP = 64 * limits.KIB


class SessionRows(NamedTuple):
    """How many entries, findings and envelopes go with a session."""

    chat: int
    findings: int
    mail: int


def expiring_tables() -> dict[str, str]:
    """Map each table whose rows expire by themselves to the retention that it declares."""
    return sql.RETENTIONS


class Pruning(Repository):
    """The steps of a prune. `terms` are `cutoff` and, where they apply, `now` and `unread`."""

    def expired(self, table: str, **terms: Any) -> list[Object]:
        """List the keys of a table's expired rows."""
        return [dict(row) for row in self._db.rows(sql.OLD_ROWS[table], **terms)]

    def remove(self, table: str, key: Object, **terms: Any) -> int:
        """Remove one row if it is still expired, and count it."""
        self._db.mail_moved |= table == "mail"
        return self._db.change(sql.EXPIRE_ROW[table], **key, **terms)

    def idle_sessions(self, **terms: Any) -> list[str]:
        """List the sessions that are past their retention and not running."""
        return self._not_running(self._db.rows(sql.OLD_SESSIONS, **terms))

    def is_idle_session(self, session_id: str, **terms: Any) -> bool:
        """Say whether `idle_sessions` would list this one."""
        return bool(self._not_running(self._db.rows(sql.OLD_SESSION, id=session_id, **terms)))

    def idle_ledgers(self, cutoff: int) -> list[str]:
        """List the sessions that are not running and whose ledger has lapsed."""
        return self._not_running(self._db.rows(sql.OLD_LEDGERS, cutoff=cutoff))

    def is_idle_ledger(self, session_id: str, cutoff: int) -> bool:
        """Say whether `idle_ledgers` would list this one."""
        return bool(self._not_running(self._db.rows(sql.OLD_LEDGER, id=session_id, cutoff=cutoff)))

    def rows_of(self, session_id: str) -> SessionRows:
        """Count what goes with a session."""
        return to_record(SessionRows, self._db.one(sql.SESSION_ROWS, session=session_id))

    def shorten_chat(self, session_id: str) -> int:
        """Remove a few of a condemned session's entries, and count them.

        Once there are none, this removes the session itself.
        """
        tail = self._db.rows(sql.CHAT_TAIL, session=session_id)
        if not tail:
            self._db.change(sql.SESSION_REMOVE_CONDEMNED, id=session_id)
            return 0
        size = 0
        for row in tail:
            size += row["length"]
            if size > _TEXT_PER_STEP:
                break
        return self._db.change(sql.CHAT_TRUNCATE, session=session_id, sequence=row["sequence"])

    def condemn(self, session_id: str, at: int) -> None:
        """Hide a session at once, so that none is ever seen with half a transcript."""
        Sessions(self._db).strip(session_id)
        self._db.change(sql.SESSION_CONDEMN, id=session_id, pruned_at=at)

    def is_condemned(self, session_id: str) -> bool:
        """Say whether the session is hidden, and only its transcript is left to remove."""
        return self._db.value(sql.SESSION_CONDEMNED, id=session_id) is not None

    def _not_running(self, rows: list[Row]) -> list[str]:
        presences = Presences(self._db)
        return [row["session"] for row in rows if not presences.running(row["session"])]
