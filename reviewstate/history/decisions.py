"""The gate's decisions as a part of the conversation, where the agent answers them."""

from collections import deque
from collections.abc import Iterable, Iterator

from reviewstate.core.records import Entry
from reviewstate.core.review.findings import from_log
from reviewstate.core.review.state import Action, LoggedReview, Reason
from reviewstate.gate.messages import list_for_person
from reviewstate.store.db.database import Store
from reviewstate.system import clock

_QUIET = (Reason.UNCHANGED, Reason.NOT_NEEDED)


def with_decisions(
    store: Store, session_id: str, entries: Iterable[Entry], after: int, to_the_end: bool
) -> Iterator[Entry]:
    """Put each decision before the first entry that is later. These have no sequence number."""
    with store.read() as tx:
        before = tx.chat.show(session_id, after=after - 1, limit=1) if after > 0 else []
    shown = before[0].at if before else 0
    read_at = 0
    pending: deque[LoggedReview] = deque()
    for entry in entries:
        if entry.at > read_at:  # more may have been decided while we follow
            read_at = clock.now()
            pending = _since(store, session_id, shown)
        while pending and pending[0].at < entry.at:
            shown = pending[0].at
            yield _as_entry(pending.popleft())
        yield entry
    if to_the_end:
        yield from map(_as_entry, _since(store, session_id, shown))


def _since(store: Store, session_id: str, at: int) -> deque[LoggedReview]:
    with store.read() as tx:
        reviews = tx.gates.reviews(session_id)[::-1]
    return deque(each for each in reviews if each.at > at and each.reason not in _QUIET)


def _as_entry(review: LoggedReview) -> Entry:
    heading = "Sent back" if review.action == Action.BLOCK else "Let through"
    facts = ": ".join(filter(None, (review.reason, review.reviewer)))
    blocking_first = sorted(map(from_log, review.findings), key=lambda each: not each.blocks)
    findings = list_for_person(blocking_first, objections={})
    text = "\n".join(filter(None, (f"{heading} ({facts}).", review.detail[:600], findings)))
    return Entry("system", text, role="gate", at=review.at)
