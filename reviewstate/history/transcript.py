"""Reading a transcript of any length, a page at a time, with no transaction left open."""

from collections.abc import Iterator

from reviewstate.core.records import Entry
from reviewstate.mail.watch import ticks
from reviewstate.store.db.database import Store

_PAGE = 200


def entries(store: Store, session: str, after: int = 0) -> Iterator[Entry]:
    """Yield the entries after a sequence number."""
    while True:
        with store.read() as tx:
            page = tx.chat.show(session, after=after, limit=_PAGE)
        yield from page
        if len(page) < _PAGE:
            return
        after = page[-1].sequence


def follow(store: Store, session: str, after: int = 0) -> Iterator[Entry]:
    """Yield the entries after a sequence number, then each new one as it comes, for ever."""
    for due in ticks(store, 0.1, 1.0):
        if not due:
            continue
        for entry in entries(store, session, after):
            after = entry.sequence
            yield entry
