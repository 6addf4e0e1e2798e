"""Looking into a mailbox. A `session` of None means the caller."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from reviewstate.context import Context
from reviewstate.mail import delivery
from reviewstate.mail.presence import check_debtors
from reviewstate.model.records import USER, Envelope
from reviewstate.store.database import Store
from reviewstate.store.repositories.mail import Counts
from reviewstate.store.transaction import Transaction
from reviewstate.util.jsontext import Object
from reviewstate.util.paging import Page, first, one_more


class Letter(NamedTuple):
    """An envelope, with its sender's name or else address."""

    envelope: Envelope
    sender_name: str


class Listed(NamedTuple):
    """An envelope that a mailbox sent or received."""

    envelope: Envelope
    is_sent: bool
    # The name or else the address of the other side.
    correspondent: str
    awaits_answer: bool

    def to_json(self) -> Object:
        """Return the envelope as `mail list` prints it."""
        return self.envelope.to_json() | {
            "direction": "sent" if self.is_sent else "received",
            "with": self.correspondent,
            "awaits_answer": self.awaits_answer,
        }


def list_mail(context: Context, session: str | None, limit: int | None) -> Page[Listed]:
    """List what a mailbox sent and received, the newest first, and mark nothing read."""
    with context.open_store() as store:
        name = _address(context, store, session)
        with store.read() as tx:
            address = tx.mail.mailbox(name)
            page = first(tx.mail.of_session(address)[::-1], limit)
            return Page([_listed(tx, address, each) for each in page.items], page.cut_at)


def _listed(tx: Transaction, address: str, envelope: Envelope) -> Listed:
    is_sent = envelope.sender == address
    other = envelope.to if is_sent else envelope.sender
    session = tx.sessions.find(other)
    wants_answer = envelope.kind in ("request", "ask")
    return Listed(
        envelope,
        is_sent,
        correspondent=session.name if session and session.name else other,
        awaits_answer=wants_answer and tx.debts.answer_id(envelope.id) is None,
    )


@contextlib.contextmanager
def read(
    context: Context, session: str | None, *, peek: bool = False, limit: int | None = None
) -> Iterator[Page[Letter]]:
    """Hand over unread mail, oldest first, and mark it read if the block succeeds."""
    with context.open_store() as store:
        address = _address(context, store, session)
        check_debtors(store, address)
        with store.read() as tx:
            waiting = first(tx.mail.read(address, peek=True, limit=one_more(limit)), limit)
        if peek or not waiting.items:
            yield Page(_letters(store, waiting.items), waiting.cut_at)
            return
        claimed = delivery.take(store, address, limit)
        with delivery.showing(store, claimed):
            yield Page(_letters(store, claimed), waiting.cut_at)


def show(context: Context, mail_id: str) -> Letter:
    """Return one envelope, without marking it read."""
    with context.open_store() as store:
        with store.read() as tx:
            envelope = tx.mail.show(mail_id)
        return _letters(store, [envelope])[0]


def counts(context: Context, session: str | None) -> Counts:
    """Count unread mail, read mail, and answers still awaited."""
    with context.open_store() as store:
        address = _address(context, store, session)
        check_debtors(store, address)
        with store.read() as tx:
            return tx.mail.counts(address)


def _address(context: Context, store: Store, session: str | None) -> str:
    if session not in (None, USER):
        return context.session(store, session)
    # Imported here for start-up time: finding the caller loads the hosts.
    from reviewstate.caller import address_for

    return address_for(store, session)


def _letters(store: Store, mail: list[Envelope]) -> list[Letter]:
    with store.read() as tx:
        return [Letter(envelope, tx.mail.sender_name(envelope)) for envelope in mail]
