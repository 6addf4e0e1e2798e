"""Finding what has expired, and removing it row by row if it still has."""

from typing import Any

from reviewstate.core import limits
from reviewstate.core.text.jsontext import Object
from reviewstate.store.db import sql
from reviewstate.store.db.transaction import Repository

_TEXT_PER_STEP = 64 * limits.KIB
_KINDS = {
    "mail": (sql.OLD_MAIL, sql.EXPIRE_MAIL),
    "cache": (sql.OLD_CACHE, sql.EXPIRE_CACHE),
    "failures": (sql.OLD_FAILURES, sql.EXPIRE_FAILURE),
    "findings": (sql.OLD_FINDINGS, sql.EXPIRE_FINDING),
    "checks": (sql.OLD_CHECKS, sql.EXPIRE_CHECK),
    "waits": (sql.OLD_WAITS, sql.EXPIRE_WAIT),
    "snapshots": (sql.OLD_SNAPSHOTS, sql.EXPIRE_SNAPSHOT),
    "blobs": (sql.OLD_BLOBS, sql.EXPIRE_BLOB),
}


class Pruning(Repository):
    """`terms` are `cutoff` and, where they apply, `now` and `unread`."""

    def expired(self, kind: str, **terms: Any) -> list[Object]:
        rows = self._db.each(_KINDS[kind][0], **terms)
        names = [column[0] for column in rows.description]
        return [dict(zip(names, row, strict=True)) for row in rows]

    def remove(self, kind: str, key: Object, **terms: Any) -> int:
        self._db.mail_moved |= kind == "mail"
        return self._db.change(_KINDS[kind][1], **key, **terms)

    def idle_sessions(self, **terms: Any) -> list[str]:
        return self._not_running(self._db.rows(sql.OLD_SESSIONS, **terms))

    def is_idle_session(self, session_id: str, **terms: Any) -> bool:
        return bool(self._not_running(self._db.rows(sql.OLD_SESSION, id=session_id, **terms)))

    def idle_ledgers(self, cutoff: int) -> list[str]:
        return self._not_running(self._db.rows(sql.OLD_LEDGERS, cutoff=cutoff))

    def is_idle_ledger(self, session_id: str, cutoff: int) -> bool:
        return bool(self._not_running(self._db.rows(sql.OLD_LEDGER, id=session_id, cutoff=cutoff)))

    def rows_of(self, session_id: str) -> tuple[int, int, int]:
        """How many entries, findings and envelopes go with a session."""
        chat, findings, mail = self._db.row(sql.SESSION_ROWS, session=session_id)
        return chat, findings, mail

    def shorten_chat(self, session_id: str) -> int:
        """Remove a few of a condemned session's entries, and with the last of them, itself."""
        size, first = 0, None
        for sequence, length in self._db.rows(sql.CHAT_TAIL, session=session_id):
            size, first = size + length, sequence
            if size > _TEXT_PER_STEP:
                break
        if first is None:
            self._db.change(sql.SESSION_REMOVE_CONDEMNED, id=session_id)
        return self._db.change(sql.CHAT_TRUNCATE, session=session_id, sequence=first)

    def condemn(self, session_id: str, at: int) -> None:
        """From this commit on the session is gone, so none is ever left with half a transcript."""
        self._tx.sessions.strip(session_id)
        self._db.change(sql.SESSION_CONDEMN, id=session_id, pruned_at=at)

    def is_condemned(self, session_id: str) -> bool:
        return self._db.value(sql.SESSION_CONDEMNED, id=session_id) is not None

    def _not_running(self, rows: list[Any]) -> list[str]:
        return [row[0] for row in rows if not self._tx.presence.running(row[0])]
