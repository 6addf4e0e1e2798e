"""Mail between sessions, and to and from the person.

A `sender` or `session` of None means the caller.
"""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from reviewstate.commands.context import Context
from reviewstate.commands.page import Page, first, one_more
from reviewstate.core.errors import InputError, RefusedError
from reviewstate.core.records import USER, Envelope
from reviewstate.mail import delivery, post
from reviewstate.mail.caller import actual_caller, address_for
from reviewstate.mail.presence import check_debtors
from reviewstate.mail.wake import wake
from reviewstate.store.db.database import Store
from reviewstate.store.repositories.mail import Counts
from reviewstate.system import paths


class Letter(NamedTuple):
    """An envelope, with its sender's name or else address."""

    envelope: Envelope
    sender_name: str


def send(
    context: Context,
    *,
    to: Sequence[str],
    body: str,
    kind: str = "message",
    sender: str | None = None,
    to_all: bool = False,
) -> list[post.Sent]:
    """Send a message or a request to each recipient, and wake them."""
    if not to and not to_all:
        raise InputError("name a recipient with --to, or give --all")
    with context.open_store() as store:
        source = _sender(context, store, sender)
        if to_all:
            to = [*to, *post.others_in(store, paths.project_of(paths.require_cwd()), source)]
        if not to:
            raise RefusedError("no other session is running in this project")
        sent = post.send(store, context.config(), source, to, body, kind)
    for each in sent:
        if each.waits:
            context.warn(f"{each.envelope.to} is not running: the mail waits for it")
    return sent


def _sender(context: Context, store: Store, given: str | None) -> post.Sender:
    by = context.caller or actual_caller(store).session
    return post.Sender(address_for(store, given), by)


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
        source = _sender(context, store, sender)
        return post.ask(store, context.config(), source, to, body, seconds, cancelled)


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
