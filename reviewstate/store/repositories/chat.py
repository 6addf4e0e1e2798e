"""Transcripts: append-only, and numbered without gaps."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from reviewstate.core import limits
from reviewstate.core.cursor import Cursor
from reviewstate.core.errors import InputError, require_choice
from reviewstate.core.records import ENTRY_KINDS, Entry
from reviewstate.core.text import jsontext
from reviewstate.core.text.strings import clean
from reviewstate.core.text.words import extra_words
from reviewstate.store.db import sql
from reviewstate.store.db.executor import sql_limit
from reviewstate.store.db.transaction import Repository
from reviewstate.system import clock

# Search reads rows from the highest id down, so imported history gets the lower ids, and never
# crowds out what was said today.
IMPORTED_IDS = {"low": 0, "high": 2**40 - 1}
LIVE_IDS = {"low": 2**40, "high": 2**62}


class Chat(Repository):
    def append(
        self,
        session: str,
        text: str = "",
        *,
        kind: str = "user",
        role: str | None = None,
        module: str | None = None,
        event: dict[str, Any] | None = None,
        handoff: dict[str, Any] | None = None,
        decision: str | None = None,
        attachments: Sequence[str] = (),
    ) -> Entry:
        """Add an entry, and return it with its sequence number. An unknown session is created."""
        entry = Entry(kind, text, role, clock.now(), event, module, handoff, decision)
        check_entry(entry)
        if handoff is not None:
            _check_handoff(kind, handoff)
        session = self._tx.sessions.for_writing(session)
        for name in filter(None, (module, (handoff or {}).get("module"))):
            self._tx.workspaces.check_module_name(session, name)
        if attachments:
            self._tx.workspaces.check_attached(session, attachments)
        sequence = self.last_sequence(session) + 1
        entry = entry._replace(
            text=clean(text), attachments=[*attachments] or None, sequence=sequence
        )
        self._db.change(sql.CHAT_ADD, session=session, **_row(entry), **LIVE_IDS)
        return entry

    def show(self, session: str, *, after: int = 0, limit: int | None = None) -> list[Entry]:
        """The entries after sequence number `after`, in order."""
        session = self._tx.sessions.show(session).id
        after = max(0, min(after, limits.INTEGER))
        rows = self._db.rows(sql.CHAT_AFTER, session=session, after=after, limit=sql_limit(limit))
        return [_entry(row) for row in rows]

    # The rest serves reviewstate itself.

    def take_in(self, session_id: str, entries: Iterable[tuple[str, Entry]], imported: bool) -> int:
        """Append those whose source is new to the session, and count them."""
        fresh = {clean(source): entry for source, entry in entries}
        if not fresh:
            return 0
        sources = jsontext.encode(list(fresh))
        for (known,) in self._db.rows(sql.CHAT_KNOWN_SOURCES, session=session_id, rows=sources):
            del fresh[known]
        numbered = enumerate(fresh.items(), self.last_sequence(session_id) + 1)
        rows = [_row(entry) | {"source": s, "sequence": n} for n, (s, entry) in numbered]
        text, ids = jsontext.encode(rows), IMPORTED_IDS if imported else LIVE_IDS
        return self._db.change(sql.CHAT_ADD_MANY, session=session_id, rows=text, **ids)

    def last_sequence(self, session_id: str) -> int:
        return self._db.value(sql.CHAT_LAST, session=session_id) or 0

    def sequence_of(self, session_id: str, source: str) -> int | None:
        found: int | None = self._db.value(sql.CHAT_FROM_SOURCE, session=session_id, source=source)
        return found

    def newest(self, session_id: str, limit: int) -> list[Entry]:
        return [_entry(r) for r in self._db.rows(sql.CHAT_NEWEST, session=session_id, limit=limit)]

    def mark(self) -> int:
        """A number that every later entry of any session exceeds."""
        return self._db.value(sql.CHAT_MARK) or 0

    def events(self, session_id: str, after: int = 0) -> Iterator[tuple[int, jsontext.Object, str]]:
        """The mark, event and text of the events after a sequence number, newest first."""
        for mark, event, text in self._db.each(sql.CHAT_TOOL_USE, session=session_id, after=after):
            yield mark, json.loads(event), text

    def open_handoffs(self, session_id: str) -> list[jsontext.Object]:
        """The handoffs since the person last spoke, if the agent's last word was one."""
        found: list[jsontext.Object] = []
        for kind, handoff, decision in self._db.each(sql.CHAT_SPEECH, session=session_id):
            if kind == "user" or decision or (kind == "agent" and not handoff and not found):
                break
            if handoff:
                found.append(json.loads(handoff))
        return found[::-1]

    def cursor(self, session_id: str, path: str) -> Cursor:
        return Cursor(*(self._db.row(sql.CURSOR_GET, session=session_id, path=path) or ()))

    def save_cursor(self, session_id: str, path: str, cursor: Cursor) -> None:
        self._db.change(sql.CURSOR_PUT, session=session_id, path=path, **cursor._asdict())


def _row(entry: Entry) -> jsontext.Object:
    row = entry._asdict() | {"words": extra_words(entry.text, entry.event, entry.handoff)}
    for key in ("event", "handoff", "attachments"):
        row[key] = jsontext.dump_optional(row[key], f"the {key}")
    return row


def check_entry(entry: Entry) -> None:
    require_choice("an entry's kind", entry.kind, ENTRY_KINDS)
    limits.check_text("the entry's text", entry.text, limits.ENTRY)
    for label in (entry.role, entry.module, entry.decision):
        if label is not None:
            limits.check_text("a role, module or decision", label, limits.IDENTIFIER)
    if not isinstance(entry.event, dict | None) or not isinstance(entry.handoff, dict | None):
        raise InputError("an event or a handoff must be a JSON object")
    if entry.event or entry.handoff:
        jsontext.dump([entry.event, entry.handoff], "the event and handoff")


def _check_handoff(kind: str, handoff: Any) -> None:
    from reviewstate.core.workspace.handoff import check_handoff

    if kind != "agent":
        raise InputError("only an agent entry can carry a handoff: add --kind agent")
    check_handoff(handoff)


def _entry(row: Any) -> Entry:
    kind, text, role, at, event, module, handoff, decision, attachments, sequence = row
    event, handoff, attachments = map(jsontext.load_optional, (event, handoff, attachments))
    return Entry(kind, text, role, at, event, module, handoff, decision, attachments, sequence)
