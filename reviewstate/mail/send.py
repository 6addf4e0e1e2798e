"""Sending, asking and replying, with the recipient woken if need be.

A `sender` or `session` of None means the caller.
"""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from reviewstate.caller import actual_caller, address_for
from reviewstate.config import paths
from reviewstate.config.load import Config
from reviewstate.context import Context
from reviewstate.mail import delivery
from reviewstate.mail.presence import close_dead
from reviewstate.mail.runs import notice_silent_end
from reviewstate.mail.wake import notify_in_background, wake
from reviewstate.mail.watch import ticks
from reviewstate.model.records import USER, Envelope
from reviewstate.store.database import Store
from reviewstate.store.repositories.presence import is_running
from reviewstate.store.transaction import Transaction
from reviewstate.util import clock, process, times
from reviewstate.util.errors import BusyError, Error, InputError, RefusedError
from reviewstate.util.jsontext import Object

ASK_SECONDS = 600


class Sender(NamedTuple):
    """The address that mail is from, and the session that really writes it, if one does."""

    address: str
    by: str | None


class Sent(NamedTuple):
    """Mail that has been sent."""

    envelope: Envelope
    # Whether the mail has to wait, because its recipient is a session that is not running.
    waits: bool

    def to_json(self) -> Object:
        """Return the envelope as commands print it."""
        return self.envelope.to_json() | {"waits": self.waits}


def send(
    context: Context,
    *,
    to: Sequence[str],
    body: str,
    kind: str = "message",
    sender: str | None = None,
    to_all: bool = False,
) -> list[Sent]:
    """Send a message or a request to all of the recipients or to none, and wake them."""
    if not to and not to_all:
        raise InputError("name a recipient with --to, or give --all")
    with context.open_store() as store:
        source = _sender(context, store, sender)
        if to_all:
            to = [*to, *_others_in(store, paths.project_of(paths.require_cwd()), source)]
        if not to:
            raise RefusedError("no other session is running in this project")
        config = context.config()
        sent = []
        with store.transaction() as tx:
            recipients = [tx.mail.recipient(address) for address in to]
            for recipient in dict.fromkeys(recipients):
                envelope = _post(tx, config, source, recipient, body, kind)
                waits = recipient != USER and not tx.presence.running(recipient)
                sent.append(Sent(envelope, waits))
        wake(store, config, [each.envelope for each in sent])
        if kind == "request" and USER in recipients:
            notify_in_background(store.path, config)
    for each in sent:
        if each.waits:
            context.warn(f"{each.envelope.to} is not running: the mail waits for it")
    return sent


def ask(
    context: Context,
    *,
    to: str,
    body: str,
    seconds: float,
    sender: str | None = None,
    cancelled: Callable[[], bool] = lambda: False,
) -> Envelope:
    """Ask a running session or the person, and wait. An answer that is too late comes as mail.

    The answer is claimed, but stays unread until `showing_answer` has shown it.
    """
    with context.open_store() as store:
        source = _sender(context, store, sender)
        config = context.config()
        with store.transaction() as tx:
            question = _post(tx, config, source, to, body, "ask")
            _check_answerable(tx, question, to)
            asker = tx.presence.running(question.sender)
            until = clock.now() + round(seconds * times.SECOND) + times.MINUTE
            tx.inbox.begin_wait(question, until)

        def given_up() -> bool:
            # An ask must not outlive the agent whose shell ran it.
            if asker and not process.is_alive(asker.process):
                return True
            return cancelled()

        answer = None
        try:
            wake(store, config, [question])
            if question.to == USER:
                notify_in_background(store.path, config)
            answer = _await_answer(store, config, question, time.monotonic() + seconds, given_up)
        finally:
            if answer is None:
                with contextlib.suppress(Error), store.transaction() as tx:
                    tx.inbox.end_wait(question.id)
    if answer is None:
        raise RefusedError(
            f"no answer to {question.id} after {seconds:g} s; a later one comes as mail"
        )
    return answer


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
    """Answer mail, and wake its sender if need be.

    When the person names no sender, they answer for whoever the mail was sent to.
    """
    with context.open_store() as store:
        replier: str | None = address_for(store, sender)
        if sender is None and replier == USER:
            replier = None
        config = context.config()
        with store.transaction() as tx:
            envelope = tx.mail.reply(mail_ids, body, sender=replier, status=status)
        wake(store, config, [envelope])
    return envelope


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


def _sender(context: Context, store: Store, given: str | None) -> Sender:
    by = context.caller or actual_caller(store).session
    return Sender(address_for(store, given), by)


def _others_in(store: Store, project: str, sender: Sender) -> list[str]:
    """List the sessions that run in a project, apart from the sender."""
    with store.read() as tx:
        own = (tx.mail.mailbox(sender.address), sender.by)
        others = [each for each in tx.presence.all() if each.id not in own and is_running(each)]
    return [each.id for each in others if each.cwd and paths.project_of(each.cwd) == project]


def _post(
    tx: Transaction, config: Config, sender: Sender, to: str, body: str, kind: str
) -> Envelope:
    limit = config.mail.hop_limit
    return tx.mail.send(to, body, sender=sender.address, kind=kind, hop_limit=limit, by=sender.by)


def _check_answerable(tx: Transaction, question: Envelope, addressed_as: str) -> None:
    if question.to == USER:
        return
    if not tx.presence.running(question.to):
        raise RefusedError(
            f"{addressed_as} is not running, so it cannot answer now: send a request instead"
        )
    cycle = _chain_of_waits(tx, start=question.to, goal=question.sender)
    if cycle:
        path = " -> ".join([question.sender, *cycle])
        raise RefusedError(f"refused: this would close a cycle of waits ({path}). Answer first.")


def _chain_of_waits(tx: Transaction, start: str, goal: str) -> list[str] | None:
    """Find a chain of sessions from `start` to `goal`, each waiting for the next one's answer."""
    chains = [[start]]
    seen = {start}
    while chains:
        chain = chains.pop()
        if chain[-1] == goal:
            return chain
        # A wait that has its answer is about to end.
        waits = tx.inbox.waits(chain[-1])
        targets = {wait.target for wait in waits if not tx.debts.answer_id(wait.ask)}
        chains += [[*chain, target] for target in targets - seen]
        seen |= targets
    return None


def _await_answer(
    store: Store, config: Config, question: Envelope, deadline: float, cancelled: Callable[[], bool]
) -> Envelope | None:
    for due in ticks(store, pause=0.05, longest=0.5):
        late = time.monotonic() >= deadline
        if cancelled():
            break
        if due or late:
            with contextlib.suppress(BusyError):
                answer = _claim_answer(store, config, question)
                if answer:
                    return answer
        if late:
            break
    return None


def _claim_answer(store: Store, config: Config, question: Envelope) -> Envelope | None:
    """Claim the answer to an ask. Return None if it may still come, and raise if it cannot."""
    with store.read() as tx:
        answered = tx.debts.answer_id(question.id)
        target = tx.presence.running(question.to)
    if question.to == USER and not answered:
        return None
    if target and not answered:
        notice_silent_end(store, config, target)
        return None
    with store.transaction() as tx:
        others = close_dead(tx, [question.to])
        answer = tx.mail.answer_to(question.sender, question.id)
        tx.inbox.end_wait(question.id)
        if answer:
            tx.inbox.claim([answer])
    wake(store, config, others)
    if answer is None:
        raise RefusedError(f"session {question.to} is gone, and left no answer")
    return answer
