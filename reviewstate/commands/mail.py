"""Mail between sessions, and to and from the person.

A `sender` or `session` of None means the caller.
"""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from reviewstate.commands.context import Context
from reviewstate.commands.page import Page, first, one_more
from reviewstate.core.records import USER, Envelope
from reviewstate.mail import delivery, post
from reviewstate.mail.caller import address_for
from reviewstate.mail.presence import check_debtors
from reviewstate.mail.wake import wake
from reviewstate.store.db.database import Store
from reviewstate.store.repositories.mail import Counts


class Letter(NamedTuple):
    """An envelope, with its sender's name or else address."""

    envelope: Envelope
    sender_name: str


def send(
    context: Context, *, to: str, body: str, kind: str = "message", sender: str | None = None
) -> Envelope:
    """Send a message or a request, and wake its recipient."""
    with context.open_store() as store:
        address = address_for(store, sender)
        return post.send(store, context.config(), address, to, body, kind)


def ask(
    context: Context,
    *,
    to: str,
    body: str,
    seconds: float,
    sender: str | None = None,
    cancelled: Callable[[], bool] = lambda: False,
) -> Envelope:
    """Ask a running session and wait for its answer, which is unread until it has been shown."""
    with context.open_store() as store:
        address = address_for(store, sender)
        return post.ask(store, context.config(), address, to, body, seconds, cancelled)


@contextlib.contextmanager
def showing_answer(context: Context, answer: Envelope) -> Iterator[None]:
    """Mark the answer of `ask` read, if the block that shows it succeeds."""
    with context.open_store() as store, delivery.showing(store, [answer], counts_hop=False):
        yield


@contextlib.contextmanager
def read(
    context: Context, session: str | None, *, peek: bool = False, limit: int | None = None
) -> Iterator[Page[Letter]]:
    """Hand over unread mail, oldest first, and mark it read if the block succeeds."""
    with context.open_store() as store:
        address = address_for(store, session and context.session(store, session))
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


def reply(
    context: Context,
    mail_ids: Sequence[str],
    *,
    body: str,
    status: str = "done",
    sender: str | None = None,
) -> Envelope:
    """Answer mail. The person, naming no sender, answers for whoever it was sent to."""
    with context.open_store() as store:
        replier: str | None = address_for(store, sender)
        if sender is None and replier == USER:
            replier = None
        return post.reply(store, context.config(), replier, mail_ids, body, status)


def counts(context: Context, session: str | None) -> Counts:
    """Count unread mail, read mail, and answers still awaited."""
    with context.open_store() as store:
        address = address_for(store, session and context.session(store, session))
        check_debtors(store, address)
        with store.read() as tx:
            return tx.mail.counts(address)


def settle(
    context: Context,
    session: str | None,
    end: str,
    *,
    answer: str | None = None,
    error: str | None = None,
) -> list[Envelope]:
    """Answer what a run has read, and return the replies."""
    with context.open_store() as store:
        address = address_for(store, context.session(store, session))
        with store.transaction() as tx:
            replies = tx.mail.settle(address, end, answer=answer, error=error)
        wake(store, context.config(), replies)
    return replies


def _letters(store: Store, mail: list[Envelope]) -> list[Letter]:
    letters = []
    with store.read() as tx:
        for envelope in mail:
            sender = tx.sessions.find(envelope.sender)
            if sender and sender.name:
                letters.append(Letter(envelope, sender.name))
            else:
                letters.append(Letter(envelope, envelope.sender))
    return letters
