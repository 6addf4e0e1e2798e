"""Transcripts: append-only, and numbered without gaps."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from reviewstate.model.calls import ToolCall
from reviewstate.model.handoff import check_handoff
from reviewstate.model.records import ENTRY_KINDS, Entry
from reviewstate.model.transcripts import Cursor, Rank
from reviewstate.store import sql
from reviewstate.store.executor import Repository, Row, sql_limit, to_record
from reviewstate.store.repositories.sessions import Sessions
from reviewstate.store.words import extra_words_of
from reviewstate.util import clock, jsontext, limits
from reviewstate.util.errors import InputError, require_choice
from reviewstate.util.strings import clean

# Search reads rows from the highest id down, so imported history gets the lower ids, and never
# crowds out what was said today.
IMPORTED_IDS = {"low": 0, "high": 2**40 - 1}
LIVE_IDS = {"low": 2**40, "high": 2**62}
_JSON_FIELDS = ("event", "handoff", "attachments")


class Chat(Repository):
    """The entries of each session's transcript."""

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
        entry = Entry(
            kind=kind,
            text=text,
            role=role,
            at=clock.now(),
            event=event,
            module=module,
            handoff=handoff,
            decision=decision,
        )
        check_entry(entry)
        if handoff is not None:
            if kind != "agent":
                raise InputError("only an agent entry can carry a handoff: add --kind agent")
            check_handoff(handoff)
        session = Sessions(self._db).for_writing(session)
        self._check_names(session, entry, attachments)
        sequence = self.last_sequence(session) + 1
        entry = entry._replace(
            text=clean(text), attachments=[*attachments] or None, sequence=sequence
        )
        row = _row(entry, extra_words_of(entry))
        self._db.change(sql.CHAT_ADD, session=session, **row, **LIVE_IDS)
        return entry

    def show(self, session: str, *, after: int = 0, limit: int | None = None) -> list[Entry]:
        """List the entries after sequence number `after`, in order."""
        session = Sessions(self._db).show(session).id
        after = max(0, min(after, limits.INTEGER))
        rows = self._db.rows(sql.CHAT_AFTER, session=session, after=after, limit=sql_limit(limit))
        return [_entry(row) for row in rows]

    # The methods below are internal: they are not part of the documented Python API.

    def take_in(
        self,
        session_id: str,
        entries: Iterable[tuple[str, Entry]],
        imported: bool,
        words: Mapping[str, str | None] | None = None,
    ) -> int:
        """Append the entries whose source is new to the session, and count them.

        `words` has the `extra_words` of any of them, by source, to save working those out here.
        """
        fresh = {clean(source): entry for source, entry in entries}
        if not fresh:
            return 0
        sources = jsontext.encode(list(fresh))
        for known in self._db.rows(sql.CHAT_KNOWN_SOURCES, session=session_id, rows=sources):
            del fresh[known["source"]]
        rows = []
        first = self.last_sequence(session_id) + 1
        for sequence, (source, entry) in enumerate(fresh.items(), first):
            if words and source in words:
                row = _row(entry, words[source])
            else:
                row = _row(entry, extra_words_of(entry))
            rows.append(row | {"source": source, "sequence": sequence})
        ids = IMPORTED_IDS if imported else LIVE_IDS
        return self._db.change(
            sql.CHAT_ADD_MANY, session=session_id, rows=jsontext.encode(rows), **ids
        )

    def correct(self, session_id: str, entries: Iterable[tuple[str, Entry]]) -> None:
        """Give stored entries what an earlier release did not read: their calls, and who spoke."""
        for source, entry in entries:
            row = _row(entry, None) | {"session": session_id, "source": source}
            if entry.call:
                self._db.change(sql.CHAT_SET_CALL, **row)
            elif entry.kind == "system":
                self._db.change(sql.CHAT_UNSAY, **row)
        # The calls of entries that had expired go again at the next prune.
        self._db.change(sql.DETAILS_EXPIRED, id=session_id, details_expired_at=None)

    def last_sequence(self, session_id: str) -> int:
        """Return the number of the session's last entry, or 0."""
        return self._db.value(sql.CHAT_LAST, session=session_id) or 0

    def sequence_of(self, session_id: str, source: str) -> int | None:
        """Return the number of the entry that came from `source`, if there is one."""
        found: int | None = self._db.value(sql.CHAT_FROM_SOURCE, session=session_id, source=source)
        return found

    def newest(self, session_id: str, limit: int) -> list[Entry]:
        """List the session's last entries, newest first."""
        return [_entry(r) for r in self._db.rows(sql.CHAT_NEWEST, session=session_id, limit=limit)]

    def last_id(self) -> int:
        """Return the highest entry id of any session, which later entries will exceed."""
        return self._db.value(sql.CHAT_MARK) or 0

    def since(self, session_id: str, after: int) -> Iterator[tuple[int, Entry]]:
        """Yield the entries after a sequence number, each with its id to compare with `last_id`."""
        for row in self._db.each(sql.CHAT_ACTIVITY, session=session_id, after=after):
            event = jsontext.load_optional(row["event"])
            entry = Entry(
                row["kind"], row["text"], at=row["at"], event=event, sequence=row["sequence"]
            )
            if row["call"]:
                entry = entry._replace(call=ToolCall.from_text(row["call"]))
            yield row["id"], entry

    def sequence_at(self, session_id: str, last_id: int) -> int:
        """Return the number of a session's last entry at the time when `last_id` gave this."""
        return self._db.value(sql.CHAT_SEQUENCE_AT, session=session_id, id=last_id) or 0

    def prompts(self, session_id: str, longest: int) -> list[Entry]:
        """List what the person said and did not take back, in order, each cut to `longest`."""
        rows: list[Row] = []
        # The sources of the prompts on the branches that the conversation has left.
        left: object = []
        for row in self._db.rows(sql.CHAT_PROMPTS, session=session_id, longest=longest):
            if row["kind"] == "user":
                rows.append(row)
                continue
            event = jsontext.as_object(json.loads(row["event"]))
            left = event.get("left", left)
            del rows[max(0, len(rows) - (jsontext.as_count(event.get("turns")) or 0)) :]
        if isinstance(left, list):
            rows = [row for row in rows if row["source"] not in left]
        return [Entry("user", r["text"], at=r["at"], sequence=r["sequence"]) for r in rows]

    def open_handoffs(self, session_id: str) -> list[jsontext.Object]:
        """List the handoffs since the person last spoke, if the agent's last word was one."""
        found: list[jsontext.Object] = []
        for row in self._db.each(sql.CHAT_SPEECH, session=session_id):
            if row["kind"] == "user" or row["decision"]:
                break
            if row["handoff"]:
                found.append(json.loads(row["handoff"]))
            elif row["kind"] == "agent" and not found:
                break
        return found[::-1]

    def last_decision(self, session_id: str) -> int:
        """Return the number of the entry with the person's last decision on a draft, or 0."""
        return self._db.value(sql.CHAT_LAST_DECISION, session=session_id) or 0

    def first_prompt(self, session_id: str) -> str:
        """Return the first user entry that came from a host's transcript, or ""."""
        return self._db.value(sql.CHAT_FIRST_PROMPT, session=session_id) or ""

    def title_rank(self, session_id: str) -> Rank | None:
        """Return where the session's title came from, if that is recorded."""
        rank = self._db.value(sql.TITLE_RANK_GET, id=session_id)
        return None if rank is None else Rank(rank)

    def save_title_rank(self, session_id: str, rank: Rank) -> None:
        """Record where the session's title came from."""
        self._db.change(sql.TITLE_RANK_PUT, id=session_id, title_rank=int(rank))

    def cursor(self, session_id: str, path: str) -> Cursor:
        """Return how far a transcript file has been taken in."""
        row = self._db.row(sql.CURSOR_GET, session=session_id, path=path)
        if row is None:
            return Cursor()
        return to_record(Cursor, row)

    def save_cursor(self, session_id: str, path: str, cursor: Cursor) -> None:
        """Record how far a transcript file has been taken in."""
        self._db.change(sql.CURSOR_PUT, session=session_id, path=path, **cursor._asdict())

    def _check_names(self, session_id: str, entry: Entry, attachments: Sequence[str]) -> None:
        """Refuse an entry that names a module or an attachment that the session does not have."""
        modules = [entry.module]
        if entry.handoff:
            modules.append(entry.handoff.get("module"))
        if not any(modules) and not attachments:
            return
        from reviewstate.store.repositories.workspaces import Workspaces  # 5 ms of each append

        workspaces = Workspaces(self._db)
        for name in filter(None, modules):
            workspaces.check_module_name(session_id, name)
        workspaces.check_attached(session_id, attachments)


def check_entry(entry: Entry) -> None:
    """Raise `InputError` for an entry that cannot be stored."""
    require_choice("an entry's kind", entry.kind, ENTRY_KINDS)
    limits.check_text("the entry's text", entry.text, limits.ENTRY)
    for label in (entry.role, entry.module, entry.decision):
        if label is not None:
            limits.check_text("a role, module or decision", label, limits.IDENTIFIER)
    if not isinstance(entry.event, dict | None) or not isinstance(entry.handoff, dict | None):
        raise InputError("an event or a handoff must be a JSON object")
    if entry.event or entry.handoff:
        jsontext.dump([entry.event, entry.handoff], "the event and handoff")


def _row(entry: Entry, words: str | None) -> jsontext.Object:
    row = entry._asdict() | {"words": words, "call": entry.call and entry.call.to_text()}
    for key in _JSON_FIELDS:
        row[key] = jsontext.dump_optional(row[key], f"the {key}")
    return row


def _entry(row: Row) -> Entry:
    decoded = {name: jsontext.load_optional(row[name]) for name in _JSON_FIELDS}
    return to_record(Entry, row, **decoded, call=None)
