"""Finding what has expired, and removing it row by row if it still has."""

import json
from typing import Any, NamedTuple

from reviewstate.model.records import TOOL_RESULT
from reviewstate.store import sql
from reviewstate.store.executor import Repository, Row, to_record
from reviewstate.store.repositories.presence import Presences
from reviewstate.store.repositories.sessions import Sessions
from reviewstate.store.words import extra_words
from reviewstate.util import jsontext, limits
from reviewstate.util.jsontext import Object
from reviewstate.util.strings import one_line

_TEXT_PER_STEP = 64 * limits.KIB
_LINE_WIDTH = 160


class SessionRows(NamedTuple):
    """How many entries, findings and envelopes go with a session."""

    chat: int
    findings: int
    mail: int


def expiring_tables() -> dict[str, str]:
    """Map each table whose rows expire by themselves to the retention that it declares."""
    return sql.RETENTIONS


class Pruning(Repository):
    """The steps of a prune. `terms` fill in the statements: see `Prune._terms`."""

    def expired(self, table: str, **terms: Any) -> list[Object]:
        """List the keys of a table's expired rows."""
        return [dict(row) for row in self._db.rows(sql.OLD_ROWS[table], **terms)]

    def remove(self, table: str, key: Object, **terms: Any) -> int:
        """Remove one row if it is still expired, and count it."""
        if table == "mail":
            self._db.mail_moved = True
        return self._db.change(sql.EXPIRE_ROW[table], **key, **terms)

    def idle_sessions(self, **terms: Any) -> list[str]:
        """List the sessions that are past their retention and not running."""
        return self._not_running(self._db.rows(sql.OLD_SESSIONS, **terms))

    def is_idle_session(self, session_id: str, **terms: Any) -> bool:
        """Say whether `idle_sessions` would list this one."""
        return bool(self._not_running(self._db.rows(sql.OLD_SESSION, id=session_id, **terms)))

    def sessions_with_old_details(self, **terms: Any) -> list[str]:
        """List the sessions whose details are past their retention, and that are not running."""
        return self._not_running(self._db.rows(sql.OLD_DETAILS, **terms))

    def has_old_details(self, session_id: str, **terms: Any) -> bool:
        """Say whether a session's details are still past their retention."""
        return bool(self._not_running(self._db.rows(sql.OLD_DETAIL, id=session_id, **terms)))

    def shorten_tool_entries(
        self, session_id: str, after: int, calls: dict[str, str]
    ) -> int | None:
        """Cut a few tool entries down to a line each, and return the last one's number.

        Returns None when none is left after the number `after`. `calls` gathers each call's line
        by its id, for the result that follows.
        """
        size = 0
        last = None
        for row in self._db.rows(sql.CHAT_TOOL_ENTRIES, session=session_id, after=after):
            event = json.loads(row["event"])
            line = _line_for(event, row["text"], calls)
            expired = jsontext.encode(event | {"expired": True})
            words = extra_words(line)
            self._db.change(sql.CHAT_SHORTEN, id=row["id"], event=expired, text=line, words=words)
            last = row["sequence"]
            size += len(row["text"])
            if size > _TEXT_PER_STEP:
                break
        return last

    def finish_details(self, session_id: str, at: int) -> None:
        """Remove the rest of a session's details, and note that it has none."""
        self._db.change(sql.CHECKPOINT_REMOVE_UNLABELLED, session=session_id)
        for statement in sql.DETAILS_STRIP:
            self._db.change(statement, session=session_id)
        self._db.change(sql.DETAILS_EXPIRED, id=session_id, details_expired_at=at)

    def idle_ledgers(self, **terms: Any) -> list[str]:
        """List the sessions that are not running and whose ledger has lapsed."""
        return self._not_running(self._db.rows(sql.OLD_LEDGERS, **terms))

    def is_idle_ledger(self, session_id: str, **terms: Any) -> bool:
        """Say whether `idle_ledgers` would list this one."""
        return bool(self._not_running(self._db.rows(sql.OLD_LEDGER, id=session_id, **terms)))

    def transcripts(self) -> list[tuple[str, str]]:
        """List each session with each transcript file that it is known to have."""
        return [(row["session"], row["path"]) for row in self._db.rows(sql.OLD_TRANSCRIPTS)]

    def removed_ids(self) -> list[str]:
        """List the sessions that the person has deleted or purged."""
        return [row["id"] for row in self._db.rows(sql.OLD_REMOVED_IDS)]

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
            first_removed = row["sequence"]
            size += row["length"]
            if size > _TEXT_PER_STEP:
                break
        return self._db.change(sql.CHAT_TRUNCATE, session=session_id, sequence=first_removed)

    def condemn(self, session_id: str, at: int) -> None:
        """Hide a session at once, so that none is ever seen with half a transcript."""
        sessions = Sessions(self._db)
        session = sessions.find(session_id)
        if session and session.state == "deleted" and not self.is_condemned(session_id):
            # The person deleted it, so no import may bring it back.
            self._db.change(sql.PURGED_ADD, id=session_id, at=at, by_prune=True)
        sessions.strip(session_id)
        self._db.change(sql.SESSION_CONDEMN, id=session_id, pruned_at=at)

    def is_condemned(self, session_id: str) -> bool:
        """Say whether the session is hidden, and only its transcript is left to remove."""
        return self._db.value(sql.SESSION_CONDEMNED, id=session_id) is not None

    def _not_running(self, rows: list[Row]) -> list[str]:
        presences = Presences(self._db)
        return [row["session"] for row in rows if not presences.running(row["session"])]


def _line_for(event: Object, text: str, calls: dict[str, str]) -> str:
    """Say in one line what a tool call was, or of which call an output was."""
    call_id = jsontext.as_text(event.get("id"))
    if event.get("type") == TOOL_RESULT:
        return f"[expired output of {calls.pop(call_id, 'a tool')}]"
    tool = jsontext.as_text(event.get("name")) or "a tool"
    calls[call_id] = one_line(tool, 80)
    files = event.get("files")
    if isinstance(files, list):
        return one_line(f"{tool} {' '.join(map(str, files))}", _LINE_WIDTH)
    return one_line(text.partition("\n")[0] or tool, _LINE_WIDTH)
