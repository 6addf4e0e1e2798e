"""What an agent was told besides its prompts: the gate's decisions, and mail."""

from collections import deque
from collections.abc import Iterable, Iterator

from reviewstate.core.records import Entry, Envelope
from reviewstate.core.review.findings import from_log
from reviewstate.core.review.state import Action, LoggedReview, Reason
from reviewstate.gate.messages import list_for_person
from reviewstate.store.db.database import Store
from reviewstate.store.db.transaction import Transaction
from reviewstate.system import clock

_QUIET = (Reason.UNCHANGED, Reason.NOT_NEEDED)


def with_asides(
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
