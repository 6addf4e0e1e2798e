"""The answers that sessions owe. A reply and the end of its debt always commit together."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from reviewstate.core import limits
from reviewstate.core.errors import require_choice
from reviewstate.core.records import REPLY_STATUSES, USER, Envelope
from reviewstate.core.text.strings import clean, cut
from reviewstate.store.db import sql
from reviewstate.store.db.transaction import Repository
from reviewstate.store.repositories.inbox import is_claimed
from reviewstate.system import clock


class _Debt(NamedTuple):
    id: str
    sender: str
    kind: str
    held: bool
    read_at: int | None
    claimed_by: str | None
    claimed_at: int | None

    @property
    def taken(self) -> bool:
        """A lapsed claim took nothing: that mail is delivered again."""
        return self.read_at is not None or is_claimed(self.claimed_by, self.claimed_at)


class Debts(Repository):
    def settle(
        self, address: str, end: str, answer: str | None, error: str | None
    ) -> list[Envelope]:
        require_choice("the end of a run", end, REPLY_STATUSES)
        taken = [debt for debt in self._owed(address) if debt.taken]
        if not taken:
            return []
        from reviewstate.core.mail.settlement import reply_body, settle

        answer = answer if answer and answer.strip() else None
        seen = {debt.id for debt in taken if debt.read_at is not None}
        held = {debt.id for debt in taken if debt.held}
        requests, asks = (_by_sender([d for d in taken if d.kind == k]) for k in ("request", "ask"))
        settlement = settle(requests, asks, seen, held, end, answer)
        for mail_id in settlement.held:
            self._db.change(sql.MAIL_HOLD, id=mail_id)
        return [
            sent
            for reply in settlement.replies
            for sent in self._answer_all(reply.ids, reply_body(reply, answer, error), reply.status)
        ]

    def close(self, address: str, why: str) -> list[Envelope]:
        """Fail what a session that has gone will not answer. Its unread requests wait for it."""
        return self._fail([d for d in self._owed(address) if d.taken or d.kind == "ask"], why)

    def write_off(self, address: str, also_going: Container[str] = ()) -> int:
        """Fail all that a session owes and empty its mailbox. Returns how much mail that held."""
        debts = [debt for debt in self._owed(address) if debt.sender not in also_going]
        self._fail(debts, "The session was removed before it answered.")
        self._db.mail_moved = True
        return self._db.change(sql.MAIL_REMOVE_INBOX, recipient=address)

    def answer(self, questions: Sequence[Envelope], body: str, status: str) -> Envelope | None:
        """Reply to envelopes from one sender. None if that sender is gone."""
        from reviewstate.store.repositories.mail import quote_of
        from reviewstate.store.repositories.sessions import new_id

        self._tx.inbox.mark_read(questions, steers=False)
        asker, address = questions[0].sender, questions[0].to
        reply = Envelope(
            id=new_id(),
            sender=address,
            to=asker,
            kind="reply",
            hops=self._tx.presence.run(address).hops,
            in_reply_to=[question.id for question in questions],
            status=status,
            ts=clock.now(),
            body=cut(clean(body), limits.MAIL_BODY),
            quote=quote_of(questions),
            urgent=any(question.kind == "ask" for question in questions),
        )
        self.link(reply)
        session = self._tx.sessions.find(asker)
        if asker != USER and (session is None or session.state == "deleted"):
            return None
        self._tx.mail.add(reply)
        return reply

    def link(self, reply: Envelope) -> None:
        for mail_id in reply.in_reply_to:
            self._db.change(
                sql.MAIL_ANSWERED, id=mail_id, recipient=reply.sender, answered_by=reply.id
            )

    def answer_id(self, mail_id: str) -> str | None:
        found: str | None = self._db.value(sql.MAIL_ANSWER_OF, id=mail_id)
        return found

    def owes(self, address: str) -> bool:
        return self._db.row(sql.MAIL_OWED, recipient=address) is not None

    def awaits_a_run(self, address: str) -> bool:
        """Whether it has read something, as at session start, that no run has worked on."""
        return any(debt.read_at and not debt.held for debt in self._owed(address))

    def debtors(self, address: str) -> list[str]:
        return [row[0] for row in self._db.rows(sql.MAIL_DEBTORS, sender=address)]

    def _owed(self, address: str) -> list[_Debt]:
        return [_Debt(*row) for row in self._db.rows(sql.MAIL_OWED, recipient=address)]

    def _fail(self, debts: list[_Debt], why: str) -> list[Envelope]:
        groups = _by_sender(debts).values()
        return [sent for ids in groups for sent in self._answer_all(ids, why, "failed")]

    def _answer_all(self, ids: list[str], body: str, status: str) -> list[Envelope]:
        groups = (ids[n : n + limits.REPLY_IDS] for n in range(0, len(ids), limits.REPLY_IDS))
        sent = (self.answer([*map(self._tx.mail.show, group)], body, status) for group in groups)
        return [reply for reply in sent if reply]


def _by_sender(debts: list[_Debt]) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for debt in debts:
        grouped.setdefault(debt.sender, []).append(debt.id)
    return grouped
