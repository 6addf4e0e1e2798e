"""A session's conversation, with the gate's decisions and the mail that it read.

It is read a page at a time, so that no transaction stays open however long it is.
"""

from collections import deque
from collections.abc import Generator, Iterable, Iterator

from reviewstate.context import Context
from reviewstate.findings.finding import from_log
from reviewstate.gate.messages import list_for_person
from reviewstate.mail.watch import ticks
from reviewstate.model.gate import Action, LoggedReview, Reason
from reviewstate.model.records import Entry, Envelope
from reviewstate.store.database import Store
from reviewstate.store.transaction import Transaction
from reviewstate.turns.repository import follow_last
from reviewstate.util import clock

_PAGE = 200

# The decisions that are not worth a line in the conversation.
_QUIET = (Reason.UNCHANGED, Reason.NOT_NEEDED)


def entries(
    context: Context, session: str | None, *, after: int = 0, follow: bool = False
) -> Generator[Entry, None, None]:
    """Yield the entries after a sequence number, and with `follow` those still to come."""
    with context.open_store() as store:
        session_id = context.session_id(store, follow_last(context, store, session))
        if not follow:
            yield from stored_entries(store, session_id, after)
            return
        for due in ticks(store, 0.1, 1.0):
            if not due:
                continue
            for entry in stored_entries(store, session_id, after):
                after = entry.sequence
                yield entry


def with_decisions_and_mail(
    context: Context, session: str | None, entries: Iterable[Entry], *, after: int, to_the_end: bool
) -> Generator[Entry, None, None]:
    """Yield the entries, with the gate's decisions and the mail that was read in order of time.

    What is added has no sequence number. `after` is the number that the entries start after,
    and `to_the_end` also adds what came later than the last of them.
    """
    with context.open_store() as store:
        session_id = context.session_id(store, follow_last(context, store, session))
        shown_until = _time_of_entry(store, session_id, after)
        fetched_at = 0
        pending: deque[Entry] = deque()
        for entry in entries:
            if entry.at > fetched_at:  # more may have come while we follow
                fetched_at = clock.now()
                pending = _decisions_and_mail(store, session_id, shown_until)
            while pending and pending[0].at < entry.at:
                shown_until = pending[0].at
                yield pending.popleft()
            yield entry
        if to_the_end:
            yield from _decisions_and_mail(store, session_id, shown_until)


def stored_entries(store: Store, session: str, after: int = 0) -> Iterator[Entry]:
    """Yield the entries after a sequence number."""
    while True:
        with store.read() as tx:
            page = tx.chat.show(session, after=after, limit=_PAGE)
        yield from page
        if len(page) < _PAGE:
            return
        after = page[-1].sequence


def _time_of_entry(store: Store, session_id: str, sequence: int) -> int:
    """Return the time of the entry with this number, or 0 if there is none."""
    if sequence <= 0:
        return 0
    with store.read() as tx:
        found = tx.chat.show(session_id, after=sequence - 1, limit=1)
    return found[0].at if found else 0


def _decisions_and_mail(store: Store, session_id: str, since: int) -> deque[Entry]:
    """Return as entries what the gate decided and the session read after a time, oldest first."""
    found = []
    with store.read() as tx:
        for review in reversed(tx.gates.reviews(session_id)):
            if review.at > since and review.reason not in _QUIET:
                found.append(_decision(review))
        for envelope in tx.mail.of_session(session_id):
            if envelope.to == session_id and envelope.read_at and envelope.read_at > since:
                found.append(_mail(tx, envelope, envelope.read_at))
    return deque(sorted(found, key=lambda entry: entry.at))


def _decision(review: LoggedReview) -> Entry:
    heading = "Sent back" if review.action == Action.BLOCK else "Let through"
    facts = ": ".join(filter(None, (review.reason, review.reviewer)))
    blocking_first = sorted(map(from_log, review.findings), key=lambda each: not each.blocks)
    findings = list_for_person(blocking_first, objections={})
    text = "\n".join(filter(None, (f"{heading} ({facts}).", review.detail[:600], findings)))
    return Entry("system", text, role="gate", at=review.at)


def _mail(tx: Transaction, envelope: Envelope, read_at: int) -> Entry:
    heading = f"{envelope.kind.capitalize()} from {tx.mail.sender_name(envelope)}:"
    return Entry("system", f"{heading}\n{envelope.body}", role="mail", at=read_at)
