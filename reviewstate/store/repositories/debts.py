"""The answers that sessions owe. A reply and the end of its debt always commit together."""

from collections.abc import Collection, Container, Mapping, Sequence
from typing import NamedTuple

from reviewstate.model.records import REPLY_STATUSES, USER, Envelope
from reviewstate.store import sql
from reviewstate.store.executor import Repository, new_id, to_record
from reviewstate.store.repositories.envelopes import Envelopes, quote_of
from reviewstate.store.repositories.inbox import Inbox, is_claimed
from reviewstate.store.repositories.presence import Presences
from reviewstate.util import clock, limits
from reviewstate.util.errors import require_choice
from reviewstate.util.strings import clean, cut

_NOTES = {
    "unseen": "This was taken from the mailbox but never shown to the agent. Send it again.",
    "took_over": "The run that read this was stopped, and a later run took over. Its answer:",
    "stopped": "The run was stopped before it finished.",
    "errored": "The run ended with an error.",
}
_NOTE_FOR_END = {"done": None, "stopped": "stopped", "failed": "errored"}
_NO_ANSWER = "(The run ended with no answer.)"


class Reply(NamedTuple):
    """A reply to some of one sender's mail. `note` and `text` name the parts of its body."""

    to: str
    ids: list[str]
    status: str
    note: str | None
    text: str | None


class Settlement(NamedTuple):
    """The replies to send now, and the ids of the requests that a later run must answer."""

    replies: list[Reply]
    held: list[str]


def settle(
    requests: Mapping[str, Sequence[str]],
    asks: Mapping[str, Sequence[str]],
    seen: Collection[str],
    held: Collection[str],
    end: str,
    answer: str | None,
) -> Settlement:
    """Decide what a run that has ended replies, and what it holds over.

    `requests` and `asks` map each sender to the ids that the run took and has not answered.
    `seen` are those that were shown to the agent, and `held` those that an earlier run held over.
    """
    text = None
    if answer:
        text = "answer"
    elif end == "done":
        text = "no_answer"
    note = _NOTE_FOR_END[end]
    replies = []
    holding = []
    for sender, ids in requests.items():
        shown, unseen = _partition(ids, {*seen, *held})
        earlier, read = _partition(shown, held)
        if end == "done":
            replies.append(Reply(sender, read, end, note, text))
            replies.append(Reply(sender, earlier, end, "took_over", text))
        elif end == "failed":
            replies.append(Reply(sender, read, end, note, text))
            holding += earlier
        else:  # it was stopped
            holding += shown
        replies.append(_unseen(sender, unseen))
    for sender, ids in asks.items():
        read, unseen = _partition(ids, seen)
        replies.append(Reply(sender, read, end, note, text))
        replies.append(_unseen(sender, unseen))
    return Settlement([reply for reply in replies if reply.ids], holding)


def _partition(ids: Sequence[str], chosen: Container[str]) -> tuple[list[str], list[str]]:
    """Split ids into those that are in `chosen` and the rest, keeping their order."""
    inside = [mail_id for mail_id in ids if mail_id in chosen]
    outside = [mail_id for mail_id in ids if mail_id not in chosen]
    return inside, outside


def _unseen(sender: str, ids: list[str]) -> Reply:
    return Reply(sender, ids, "failed", "unseen", None)


def reply_body(reply: Reply, answer: str | None, error: str | None) -> str:
    """Write the text of a reply, from the run's final answer and its error."""
    paragraphs = []
    if reply.note == "errored" and error:
        paragraphs.append(f"{_NOTES['errored']} {error}")
    elif reply.note:
        paragraphs.append(_NOTES[reply.note])
    if reply.text == "no_answer":
        paragraphs.append(_NO_ANSWER)
    elif reply.text == "answer" and answer:
        paragraphs.append(answer)
    return "\n\n".join(paragraphs)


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
        """Whether it was read or is claimed. A lapsed claim took nothing: it is delivered again."""
        return self.read_at is not None or is_claimed(self.claimed_by, self.claimed_at)


class Debts(Repository):
    """The requests and asks that have no answer yet."""

    def settle(
        self, address: str, end: str, answer: str | None, error: str | None
    ) -> list[Envelope]:
        """Answer what a run took, according to how it ended, and return the replies."""
        require_choice("the end of a run", end, REPLY_STATUSES)
        taken = [debt for debt in self._owed(address) if debt.taken]
        if not taken:
            return []

        if answer is not None and not answer.strip():
            answer = None
        requests = _by_sender([debt for debt in taken if debt.kind == "request"])
        asks = _by_sender([debt for debt in taken if debt.kind == "ask"])
        seen = {debt.id for debt in taken if debt.read_at is not None}
        held = {debt.id for debt in taken if debt.held}
        settlement = settle(requests, asks, seen, held, end, answer)
        for mail_id in settlement.held:
            self._db.change(sql.MAIL_HOLD, id=mail_id)
        sent = []
        for reply in settlement.replies:
            sent += self._answer_all(reply.ids, reply_body(reply, answer, error), reply.status)
        return sent

    def close(self, address: str, why: str) -> list[Envelope]:
        """Fail what a session that has gone will not answer. Its unread requests wait for it."""
        debts = [debt for debt in self._owed(address) if debt.taken or debt.kind == "ask"]
        return self._fail(debts, why)

    def write_off(self, address: str, also_going: Container[str] = ()) -> int:
        """Fail all that a session owes and empty its mailbox. Returns how much mail that held."""
        debts = [debt for debt in self._owed(address) if debt.sender not in also_going]
        self._fail(debts, "The session was removed before it answered.")
        self._db.mail_moved = True
        return self._db.change(sql.MAIL_REMOVE_INBOX, recipient=address)

    def answer(self, questions: Sequence[Envelope], body: str, status: str) -> Envelope | None:
        """Reply to envelopes from one sender. None if that sender is gone."""
        Inbox(self._db).mark_read(questions, counts_hop=False)
        asker = questions[0].sender
        address = questions[0].to
        reply = Envelope(
            id=new_id(),
            sender=address,
            to=asker,
            kind="reply",
            hops=Presences(self._db).run(address).hops,
            in_reply_to=[question.id for question in questions],
            status=status,
            ts=clock.now(),
            body=cut(clean(body), limits.MAIL_BODY),
            quote=quote_of(questions),
            urgent=any(question.kind == "ask" for question in questions),
        )
        self.link(reply)
        if not self._can_receive(asker):
            return None
        Envelopes(self._db).add(reply)
        return reply

    def link(self, reply: Envelope) -> None:
        """Mark the envelopes that a reply names as answered by it."""
        for mail_id in reply.in_reply_to:
            self._db.change(
                sql.MAIL_ANSWERED, id=mail_id, recipient=reply.sender, answered_by=reply.id
            )

    def answer_id(self, mail_id: str) -> str | None:
        """Return the id of the reply to an envelope, if it has one."""
        found: str | None = self._db.value(sql.MAIL_ANSWER_OF, id=mail_id)
        return found

    def owes(self, address: str) -> bool:
        """Say whether the session owes any answer."""
        return self._db.row(sql.MAIL_OWED, recipient=address) is not None

    def awaits_a_run(self, address: str) -> bool:
        """Say whether it read something, as at session start, that no run has worked on."""
        return any(debt.read_at and not debt.held for debt in self._owed(address))

    def debtors(self, address: str) -> list[str]:
        """List the addresses that owe this one an answer."""
        return [row["recipient"] for row in self._db.rows(sql.MAIL_DEBTORS, sender=address)]

    def _owed(self, address: str) -> list[_Debt]:
        return [to_record(_Debt, row) for row in self._db.rows(sql.MAIL_OWED, recipient=address)]

    def _can_receive(self, address: str) -> bool:
        if address == USER:
            return True
        session = self._db.row(sql.SESSION_GET, id=address)
        return session is not None and session["state"] != "deleted"

    def _fail(self, debts: list[_Debt], why: str) -> list[Envelope]:
        sent = []
        for ids in _by_sender(debts).values():
            sent += self._answer_all(ids, why, "failed")
        return sent

    def _answer_all(self, ids: list[str], body: str, status: str) -> list[Envelope]:
        envelopes = Envelopes(self._db)
        sent = []
        for start in range(0, len(ids), limits.REPLY_IDS):
            questions = [
                envelopes.show(mail_id) for mail_id in ids[start : start + limits.REPLY_IDS]
            ]
            reply = self.answer(questions, body, status)
            if reply:
                sent.append(reply)
        return sent


def _by_sender(debts: list[_Debt]) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for debt in debts:
        grouped.setdefault(debt.sender, []).append(debt.id)
    return grouped
