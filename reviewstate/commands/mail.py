"""Sending and answering mail. A `sender` or `session` of None means the caller."""

import contextlib
from collections.abc import Callable, Iterator, Sequence

from reviewstate.commands.context import Context
from reviewstate.core.errors import InputError, RefusedError
from reviewstate.core.records import USER, Envelope
from reviewstate.mail import delivery, post
from reviewstate.mail.caller import actual_caller, address_for
from reviewstate.mail.wake import wake
from reviewstate.store.db.database import Store
from reviewstate.system import paths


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
