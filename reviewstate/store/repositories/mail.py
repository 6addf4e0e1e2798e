"""Envelopes: addressing, sending and replying."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from reviewstate.model.records import MAIL_KINDS, REPLY_STATUSES, USER, Envelope
from reviewstate.store import sql
from reviewstate.store.executor import new_id, to_record
from reviewstate.store.repositories.debts import Debts
from reviewstate.store.repositories.envelopes import Envelopes
from reviewstate.store.repositories.inbox import Inbox
from reviewstate.store.repositories.presence import Presences, is_running
from reviewstate.store.repositories.sessions import Sessions, candidates
from reviewstate.util import clock, limits
from reviewstate.util.errors import InputError, RefusedError, require_choice
from reviewstate.util.strings import clean, one_line


class Counts(NamedTuple):
    """A mailbox's totals. `awaiting` is the requests and asks whose answer is not read yet."""

    unread: int
    read: int
    awaiting: int

    def to_json(self) -> dict[str, Any]:
        """Return the counts as commands print them."""
        return {"unread": self.unread, "read": self.read, "awaiting": self.awaiting}


class Mail(Envelopes):
    """Sending, reading and answering. An address is a session, or `user` for the person."""

    def send(
        self,
        to: str,
        body: str,
        *,
        sender: str = USER,
        kind: str = "message",
        hop_limit: int = 5,
        by: str | None = None,
    ) -> Envelope:
        """Send a `message`, or a `request` or `ask`, which is owed an answer.

        `by` is the id of a session that writes in the sender's name. Its hops count too.
        """
        require_choice("the kind", kind, MAIL_KINDS[:-1])
        _check_body(body)
        sender = self.mailbox(sender, living=True)
        to = self.recipient(to)
        if sender == to:
            raise InputError(f"{to} cannot write to itself. {self._who_is_running(to)}")
        hops = max(Presences(self._db).run(each).hops for each in (sender, by or sender))
        if hops >= hop_limit and to != USER:
            raise RefusedError(
                f"refused: this session is at the hop limit ({hop_limit}) of mail between agents. "
                "Replies and mail to `user` still go, and the person's prompt resets the count."
            )
        Sessions(self._db).touch(sender)
        mail = Envelope(
            id=new_id(),
            sender=sender,
            to=to,
            kind=kind,
            hops=hops,
            in_reply_to=[],
            status="",
            ts=clock.now(),
            body=clean(body),
            urgent=True,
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
        if isinstance(ids, str):
            ids = [ids]
        if not 1 <= len(ids) <= limits.REPLY_IDS:
            raise InputError(f"a reply names 1 to {limits.REPLY_IDS} envelopes, not {len(ids)}")
        by_id = {mail.id: mail for mail in map(self.show, ids)}  # one may be named twice
        questions = list(by_id.values())
        sender = questions[0].to if sender is None else self.mailbox(sender, living=True)
        for question in questions:
            self._check_answerable(question, sender, questions[0].sender)
        Sessions(self._db).touch(sender)
        reply = Debts(self._db).answer(questions, body, status)
        if reply is None:
            raise InputError(f"session {questions[0].sender}, which sent this, no longer exists")
        return reply

    def read(
        self, session: str = USER, *, peek: bool = False, limit: int | None = None
    ) -> list[Envelope]:
        """Return unread mail in send order. Unless `peek`, it is read once this commits."""
        mail = Inbox(self._db).available(self.mailbox(session), limit)
        if not peek:
            Inbox(self._db).mark_read(mail)
        return mail

    def counts(self, session: str = USER) -> Counts:
        """Count a mailbox's unread and read mail, and the answers that it still awaits."""
        address = self.mailbox(session)
        totals = self._db.one(sql.MAIL_COUNTS, recipient=address)
        awaiting = totals["awaiting"]
        # A request goes with its recipient, but its answer is still awaited.
        for row in self._db.rows(sql.MAIL_UNREAD, recipient=address):
            awaiting += sum(self.find(asked) is None for asked in json.loads(row["in_reply_to"]))
        return to_record(Counts, totals, awaiting=awaiting)

    def settle(
        self, session: str, end: str, *, answer: str | None = None, error: str | None = None
    ) -> list[Envelope]:
        """Answer what a run took, now that it is `done`, `stopped` or `failed`."""
        return Debts(self._db).settle(self.mailbox(session), end, answer, error)

    # The methods below are internal: they are not part of the documented Python API.

    def answer_to(self, asker: str, mail_id: str) -> Envelope | None:
        """Return the unread reply to an envelope, which may itself have gone with its recipient."""
        for row in self._db.rows(sql.MAIL_UNREAD, recipient=asker):
            if mail_id in json.loads(row["in_reply_to"]):
                return self.find(row["id"])
        return None

    def sender_name(self, envelope: Envelope) -> str:
        """Return what a person calls an envelope's sender: its name, or else its address."""
        sender = Sessions(self._db).find(envelope.sender)
        if sender and sender.name:
            return sender.name
        return envelope.sender

    def mailbox(self, session: str, living: bool = False) -> str:
        """Return the address of a session or of the person. `living` refuses a deleted session."""
        if session == USER:
            return USER
        if living:
            return Sessions(self._db).living(session).id
        return Sessions(self._db).show(session).id

    def recipient(self, address: str) -> str:
        """Resolve a full id, else the name of a running session, else an id prefix."""
        limits.check_identifier("a recipient", address)
        sessions = Sessions(self._db)
        exact = sessions.find(address)
        if exact and exact.parent:
            raise InputError(f"{exact.id} is a subagent, and gets no mail: write to {exact.parent}")
        if address == USER or exact:
            return self.mailbox(address, living=True)
        prefixed = [
            each
            for each in sessions.prefixed(address)
            if each.state != "deleted" and not each.parent
        ]
        matches: list[Any] = Presences(self._db).running_named(address) or prefixed
        if len(matches) > 1:
            raise InputError(f"{address!r} could be any of these sessions: {candidates(matches)}")
        if matches:
            return str(matches[0].id)
        closed = sessions.named(address)
        if closed:
            raise InputError(
                f"no running session has that name; use the id of {candidates(closed)}"
            )
        raise InputError(f"unknown recipient {one_line(address)!r}. {self._who_is_running()}")

    def _who_is_running(self, other_than: str | None = None) -> str:
        others = [p for p in Presences(self._db).all() if p.id != other_than and is_running(p)]
        if not others:
            return "No other session is running."
        return f"Running: {candidates(others)}"

    def _check_answerable(self, question: Envelope, sender: str, asker: str) -> None:
        if question.to != sender:
            raise InputError(f"envelope {question.id} was sent to {question.to}, not to {sender}")
        if question.sender != asker:
            raise InputError("one reply can only answer envelopes from one sender")
        if Debts(self._db).answer_id(question.id):
            raise RefusedError(f"envelope {question.id} has been answered: send a message instead")


def _check_body(body: str) -> None:
    limits.check_text("the mail body", body, limits.MAIL_BODY)
    if not body.strip():
        raise InputError("the mail body is empty")
