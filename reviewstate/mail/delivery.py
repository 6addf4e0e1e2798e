"""Handing mail over: claim it, write it out, and only then mark it read."""

import contextlib
import os
from collections.abc import Iterator
from typing import NamedTuple

from reviewstate.core.errors import Error
from reviewstate.core.mail.framing import pack
from reviewstate.core.records import Envelope
from reviewstate.mail.presence import close_dead
from reviewstate.store.db.database import Store
from reviewstate.store.db.transaction import Transaction

# More than could fit in any host's limit.
_CANDIDATES = 60


class Delivery(NamedTuple):
    """Claimed mail, and the text that shows it to a model."""

    text: str
    mail: list[Envelope]


def take_framed(tx: Transaction, address: str, room: int) -> Delivery:
    """Claim as much mail as fits in `room` bytes, framed for a model."""
    close_dead(tx, tx.debts.debtors(address))
    mail = tx.inbox.available(address, _CANDIDATES)
    frames = framed(tx, mail, room)
    fitting = mail[: len(frames)]
    tx.inbox.claim(fitting)
    return Delivery("\n\n".join(frames), fitting)


def framed(tx: Transaction, mail: list[Envelope], room: int) -> list[str]:
    """Frame as much of this mail as fits in `room` bytes, one text for each."""
    named = []
    for envelope in mail:
        sender = tx.sessions.find(envelope.sender)
        named.append((envelope, sender.name if sender else None))
    return pack(named, os.urandom(6).hex(), room)


def take(store: Store, address: str, limit: int | None = None) -> list[Envelope]:
    """Claim the unread mail of this address."""
    with store.transaction() as tx:
        address = tx.mail.mailbox(address)
        close_dead(tx, tx.debts.debtors(address))
        mail = tx.inbox.available(address, limit)
        tx.inbox.claim(mail)
    return mail


def confirm(store: Store, mail: list[Envelope], counts_hop: bool = True) -> None:
    """Mark claimed mail as read. With `counts_hop`, urgent mail adds to the reader's hop count."""
    if mail:
        with store.transaction() as tx:
            tx.inbox.mark_read(mail, counts_hop)


@contextlib.contextmanager
def showing(store: Store, mail: list[Envelope], counts_hop: bool = True) -> Iterator[None]:
    """Write claimed mail out inside this block. If that fails, the mail comes again."""
    try:
        yield
    except BaseException:
        if mail:
            with contextlib.suppress(Error), store.transaction() as tx:
                tx.inbox.release(mail)
        raise
    confirm(store, mail, counts_hop)
