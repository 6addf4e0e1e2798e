"""Sending, replying and asking, with the recipient woken if need be."""

import contextlib
import time
from collections.abc import Callable, Sequence

from reviewstate.core import times
from reviewstate.core.config.merged import Config
from reviewstate.core.errors import BusyError, Error, RefusedError
from reviewstate.core.records import Envelope
from reviewstate.mail.presence import bury, notice_silent_end
from reviewstate.mail.wake import wake
from reviewstate.mail.watch import ticks
from reviewstate.store.db.database import Store
from reviewstate.store.db.transaction import Transaction
from reviewstate.system import clock, process

ASK_SECONDS = 600


def send(store: Store, config: Config, sender: str, to: str, body: str, kind: str) -> Envelope:
    with store.transaction() as tx:
        mail = tx.mail.send(to, body, sender=sender, kind=kind, hop_limit=config.mail.hop_limit)
    wake(store, config, [mail])
    return mail


def reply(
    store: Store, config: Config, sender: str | None, ids: Sequence[str], body: str, status: str
) -> Envelope:
    with store.transaction() as tx:
        mail = tx.mail.reply(ids, body, sender=sender, status=status)
    wake(store, config, [mail])
    return mail


def ask(
    store: Store,
    config: Config,
    sender: str,
    to: str,
    body: str,
    seconds: float,
    cancelled: Callable[[], bool] = lambda: False,
) -> Envelope:
    """Wait for the answer, and return it claimed. One that comes too late arrives as mail."""
    with store.transaction() as tx:
        question = tx.mail.send(
            to, body, sender=sender, kind="ask", hop_limit=config.mail.hop_limit
        )
        if not tx.presence.running(question.to):
            raise RefusedError(
                f"{to} is not running, so it cannot answer now: send a request instead"
            )
        if cycle := _chain(tx, question.to, question.sender):
            path = " -> ".join([question.sender, *cycle])
            raise RefusedError(
                f"refused: this would close a cycle of waits ({path}). Answer first."
            )
        asker = tx.presence.running(question.sender)
        tx.inbox.begin_wait(question, clock.now() + round(seconds * times.SECOND) + times.MINUTE)
    answer = None
    try:
        wake(store, config, [question])

        def given_up() -> bool:  # an ask must not outlive the agent whose shell ran it
            return cancelled() or (asker is not None and not process.is_alive(asker.process))

        answer = _await(store, config, question, time.monotonic() + seconds, given_up)
    finally:
        if answer is None:
            with contextlib.suppress(Error), store.transaction() as tx:
                tx.inbox.end_wait(question.id)
    if answer is None:
        raise RefusedError(
            f"no answer to {question.id} after {seconds:g} s; a later one comes as mail"
        )
    return answer


def _chain(tx: Transaction, start: str, goal: str) -> list[str] | None:
    """A chain of waits from `start` to `goal`. A wait that has its answer is about to end."""
    chains, seen = [[start]], {start}
    while chains:
        chain = chains.pop()
        if chain[-1] == goal:
            return chain
        targets = {w.target for w in tx.inbox.waits(chain[-1]) if not tx.debts.answer_id(w.ask)}
        chains += [[*chain, target] for target in targets - seen]
        seen |= targets
    return None


def _await(
    store: Store, config: Config, question: Envelope, deadline: float, cancelled: Callable[[], bool]
) -> Envelope | None:
    for due in ticks(store, 0.05, 0.5):
        late = time.monotonic() >= deadline
        if cancelled():
            break
        with contextlib.suppress(BusyError):
            if (due or late) and (answer := _collect(store, config, question)):
                return answer
        if late:
            break
    return None


def _collect(store: Store, config: Config, question: Envelope) -> Envelope | None:
    with store.read() as tx:
        answered = tx.debts.answer_id(question.id)
        target = tx.presence.running(question.to)
    if target and not answered:
        notice_silent_end(store, config, target)
        return None
    with store.transaction() as tx:
        others = bury(tx, [question.to])
        answer = tx.mail.answer_to(question.sender, question.id)
        tx.inbox.end_wait(question.id)
        if answer:
            tx.inbox.claim([answer])
    wake(store, config, others)
    if answer is None:
        raise RefusedError(f"session {question.to} is gone, and left no answer")
    return answer
