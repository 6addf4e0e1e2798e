"""Envelopes: addressing, sending and replying."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from reviewstate.core import limits
from reviewstate.core.errors import InputError, RefusedError, require_choice
from reviewstate.core.records import MAIL_KINDS, REPLY_STATUSES, SHORTEST_PREFIX, USER, Envelope
from reviewstate.core.text.strings import clean, cut, one_line
from reviewstate.core.text.words import extra_words
from reviewstate.store.db import sql
from reviewstate.store.db.executor import prefix_range
from reviewstate.store.db.transaction import Repository
from reviewstate.store.repositories.presence import is_running
from reviewstate.store.repositories.sessions import candidates, new_id
from reviewstate.system import clock

_QUOTE_BYTES = 600


class Counts(NamedTuple):
    unread: int
    read: int
    awaiting: int

    def to_json(self) -> dict[str, Any]:
        """Return the counts as commands print them."""
        return {"unread": self.unread, "read": self.read, "awaiting": self.awaiting}


class Mail(Repository):
    """An address is a session, or `user` for the person."""

    def send(
        self, to: str, body: str, *, sender: str = USER, kind: str = "message", hop_limit: int = 5
    ) -> Envelope:
        """Send a `message`, or a `request` or `ask`, which is owed an answer."""
        require_choice("the kind", kind, MAIL_KINDS[:-1])
        _check_body(body)
        sender, to = self.mailbox(sender, living=True), self.recipient(to)
        if sender == to:
            raise InputError(f"{to} cannot write to itself. {self._running(to)}")
        hops = self._tx.presence.run(sender).hops
        if hops >= hop_limit:
            raise RefusedError(
                f"refused: this session is at the hop limit ({hop_limit}) of mail between agents. "
                "Replies still go through, and a prompt from the person resets the count."
            )
        self._tx.sessions.touch(sender)
        mail = Envelope(
            new_id(), sender, to, kind, hops, [], "", clock.now(), clean(body), urgent=True
        )
        self.add(mail)
        return mail

    def reply(
        self,
        ids: str | Sequence[str],
        body: str,
        *,
        sender: str | None = None,
        status: str = "done",
    ) -> Envelope:
        """Answer up to 50 envelopes from one sender. `sender` defaults to their recipient."""
        require_choice("the status", status, REPLY_STATUSES)
        _check_body(body)
        ids = [ids] if isinstance(ids, str) else ids
        if not 1 <= len(ids) <= limits.REPLY_IDS:
            raise InputError(f"a reply names 1 to {limits.REPLY_IDS} envelopes, not {len(ids)}")
        questions = list({mail.id: mail for mail in map(self.show, ids)}.values())
        sender = questions[0].to if sender is None else self.mailbox(sender, living=True)
        for question in questions:
            self._check_answerable(question, sender, questions[0].sender)
        self._tx.sessions.touch(sender)
        reply = self._tx.debts.answer(questions, body, status)
        if reply is None:
            raise InputError(f"session {questions[0].sender}, which sent this, no longer exists")
        return reply

    def read(
        self, session: str = USER, *, peek: bool = False, limit: int | None = None
    ) -> list[Envelope]:
        """Unread mail in send order. Unless `peek`, it is read once the transaction commits."""
        mail = self._tx.inbox.available(self.mailbox(session), limit)
        if not peek:
            self._tx.inbox.mark_read(mail)
        return mail

    def counts(self, session: str = USER) -> Counts:
        """`awaiting` counts the requests and asks sent whose answer has not been read."""
        address = self.mailbox(session)
        unread, read, awaiting = self._db.row(sql.MAIL_COUNTS, recipient=address)
        # A request goes with its recipient, but its answer is still awaited.
        answered = (
            i
            for row in self._db.rows(sql.MAIL_UNREAD, recipient=address)
            for i in json.loads(row[3])
        )
        return Counts(unread, read, awaiting + sum(self.find(i) is None for i in answered))

    def settle(
        self, session: str, end: str, *, answer: str | None = None, error: str | None = None
    ) -> list[Envelope]:
        """Answer what a run took, now that it is `done`, `stopped` or `failed`."""
        return self._tx.debts.settle(self.mailbox(session), end, answer, error)

    def show(self, id: str) -> Envelope:
        """One envelope, by its id or a prefix of 8 or more characters."""
        if exact := self.find(id):
            return exact
        rows = self._db.rows(sql.MAIL_PREFIXED, **prefix_range(id))
        if len(id) < SHORTEST_PREFIX or len(rows) != 1:
            raise InputError(f"no single envelope has the id {one_line(id)!r}")
        return _envelope(rows[0])

    # The rest serves reviewstate itself.

    def find(self, mail_id: str) -> Envelope | None:
        row = self._db.row(sql.MAIL_GET, id=mail_id)
        return _envelope(row) if row else None

    def answer_to(self, asker: str, mail_id: str) -> Envelope | None:
        """The unread reply to an envelope, which may itself have gone with its recipient."""
        unread = self._db.rows(sql.MAIL_UNREAD, recipient=asker)
        return next((self.find(row[0]) for row in unread if mail_id in json.loads(row[3])), None)

    def of_session(self, session_id: str) -> list[Envelope]:
        return [_envelope(row) for row in self._db.rows(sql.MAIL_OF_SESSION, recipient=session_id)]

    def add(self, mail: Envelope, imported_at: int | None = None) -> bool:
        row = mail._asdict() | {
            "recipient": mail.to,
            "sent_at": mail.ts,
            "imported_at": imported_at,
        }
        row |= {"in_reply_to": json.dumps(mail.in_reply_to), "words": extra_words(mail.body)}
        self._db.mail_moved = True
        return bool(self._db.change(sql.MAIL_ADD, **row))

    def mailbox(self, session: str, living: bool = False) -> str:
        if session == USER:
            return USER
        return (self._tx.sessions.living if living else self._tx.sessions.show)(session).id

    def recipient(self, address: str) -> str:
        """A full id, else the name of a running session, else an id prefix."""
        sessions = self._tx.sessions
        if address == USER or sessions.find(address):
            return self.mailbox(address, living=True)
        prefixed = [s for s in sessions.prefixed(address) if s.state != "deleted"]
        matches: list[Any] = self._tx.presence.running_named(address) or prefixed
        if len(matches) > 1:
            raise InputError(f"{address!r} could be any of these sessions: {candidates(matches)}")
        if matches:
            return str(matches[0].id)
        if closed := sessions.named(address):
            raise InputError(
                f"no running session has that name; use the id of {candidates(closed)}"
            )
        raise InputError(f"unknown recipient {one_line(address)!r}. {self._running()}")

    def _running(self, other_than: str | None = None) -> str:
        others = [p for p in self._tx.presence.all() if p.id != other_than and is_running(p)]
        return f"Running: {candidates(others)}" if others else "No other session is running."

    def _check_answerable(self, question: Envelope, sender: str, asker: str) -> None:
        if question.to != sender:
            raise InputError(f"envelope {question.id} was sent to {question.to}, not to {sender}")
        if question.sender != asker:
            raise InputError("one reply can only answer envelopes from one sender")
        if self._tx.debts.answer_id(question.id):
            raise RefusedError(f"envelope {question.id} has been answered: send a message instead")


def quote_of(questions: Sequence[Envelope]) -> str:
    share = max(80, _QUOTE_BYTES // len(questions))
    return cut("\n".join(cut(q.body, share, "…") for q in questions), 2 * _QUOTE_BYTES, "…")


def _check_body(body: str) -> None:
    limits.check_text("the mail body", body, limits.MAIL_BODY)
    if not body.strip():
        raise InputError("the mail body is empty")


def _envelope(row: Any) -> Envelope:
    return Envelope._make([*row[:5], json.loads(row[5]), *row[6:10], bool(row[10]), row[11]])
