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
from reviewstate.util import clock

_PAGE = 200

_QUIET = (Reason.UNCHANGED, Reason.NOT_NEEDED)


def stored_entries(store: Store, session: str, after: int = 0) -> Iterator[Entry]:
    """Yield the entries after a sequence number."""
    while True:
        with store.read() as tx:
            page = tx.chat.show(session, after=after, limit=_PAGE)
        yield from page
        if len(page) < _PAGE:
            return
        after = page[-1].sequence


def follow_entries(store: Store, session: str, after: int = 0) -> Iterator[Entry]:
    """Yield the entries after a sequence number, then each new one as it comes, for ever."""
    for due in ticks(store, 0.1, 1.0):
        if not due:
            continue
        for entry in stored_entries(store, session, after):
            after = entry.sequence
            yield entry


def _interleave(
    store: Store, session_id: str, entries: Iterable[Entry], after: int, to_the_end: bool
) -> Iterator[Entry]:
    """Put each aside before the first entry that is later. Asides have no sequence number."""
    with store.read() as tx:
        before = tx.chat.show(session_id, after=after - 1, limit=1) if after > 0 else []
    shown = before[0].at if before else 0
    read_at = 0
    pending: deque[Entry] = deque()
    for entry in entries:
        if entry.at > read_at:  # more may have come while we follow
            read_at = clock.now()
            pending = _since(store, session_id, shown)
        while pending and pending[0].at < entry.at:
            shown = pending[0].at
            yield pending.popleft()
        yield entry
    if to_the_end:
        yield from _since(store, session_id, shown)


def _since(store: Store, session_id: str, at: int) -> deque[Entry]:
    with store.read() as tx:
        reviews = [each for each in tx.gates.reviews(session_id)[::-1] if each.at > at]
        asides = [_decision(each) for each in reviews if each.reason not in _QUIET]
        for envelope in tx.mail.of_session(session_id):
            if envelope.to == session_id and envelope.read_at and envelope.read_at > at:
                asides.append(_mail(tx, envelope, envelope.read_at))
    return deque(sorted(asides, key=lambda each: each.at))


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


def entries(
    context: Context, session: str | None, *, after: int = 0, follow: bool = False
) -> Generator[Entry, None, None]:
    """Yield the entries after a sequence number, and with `follow` those still to come."""

    with context.open_store() as store:
        session_id = context.session_id(store, session)
        if follow:
            yield from follow_entries(store, session_id, after)
        else:
            yield from stored_entries(store, session_id, after)


def with_decisions_and_mail(
    context: Context, session: str | None, entries: Iterable[Entry], *, after: int, to_the_end: bool
) -> Generator[Entry, None, None]:
    """Yield the entries with the gate's decisions and the mail that was read among them."""

    with context.open_store() as store:
        session_id = context.session_id(store, session)
        yield from _interleave(store, session_id, entries, after, to_the_end)
