"""Which sessions are running, and closing those that have ended or died."""

import contextlib
from collections.abc import Iterable
from typing import NamedTuple

from reviewstate.model.attention import Holdup, Need
from reviewstate.model.records import Envelope, Presence
from reviewstate.store.database import Store
from reviewstate.store.repositories.presence import is_running
from reviewstate.store.transaction import Transaction
from reviewstate.util.errors import StoreError
from reviewstate.util.process import is_alive, pid_of

_CLOSED_PER_TRANSACTION = 100


class RunningSession(NamedTuple):
    """One line of `who`."""

    id: str
    name: str | None
    host: str | None
    cwd: str | None
    pid: int
    state: str
    waiting_on: str | None
    seen_at: int
    # Its latest prompt, and the branch and the files that it has changed.
    task: str = ""
    branch: str | None = None
    files: tuple[str, ...] = ()


def who(store: Store) -> list[RunningSession]:
    """List the running sessions, the last seen first, and close those that have died."""
    with store.read() as tx:
        known = sorted(tx.presence.all(), key=lambda presence: -presence.seen_at)
        waits = {presence.id: tx.inbox.waits(presence.id) for presence in known}
    running = []
    gone = []
    for presence in known:
        if not is_running(presence):
            gone.append(presence.id)
            continue
        running.append(
            RunningSession(
                id=presence.id,
                name=presence.name,
                host=presence.host,
                cwd=presence.cwd,
                pid=pid_of(presence.process),
                state=presence.state,
                waiting_on=next((wait.target for wait in waits[presence.id]), None),
                seen_at=presence.seen_at,
            )
        )
    try_to_close_dead(store, gone)
    return running


def close_session(tx: Transaction, session_id: str, how: str) -> list[Envelope]:
    """Record that a session runs no longer, and return the replies that tell its askers."""
    tx.presence.remove(session_id)
    tx.holdups.clear(session_id, Need.PERMISSION, Need.QUESTION)
    return tx.debts.close(session_id, f"The session {how} before it answered.")


def close_dead(tx: Transaction, session_ids: Iterable[str]) -> list[Envelope]:
    """Close those of these sessions that died without an end event."""
    replies = []
    for presence in _dead(tx, session_ids):
        replies += close_session(tx, presence.id, "died")
        if presence.state == "busy" and not is_alive(presence.process):
            tx.holdups.add(death_of(presence))
    return replies


def death_of(presence: Presence) -> Holdup:
    """Make the holdup for a session whose process went while it was busy."""
    text = "Its process went in the middle of a turn."
    return Holdup(presence.id, Need.DIED, presence.seen_at, text, transcript=presence.transcript)


def check_debtors(store: Store, address: str) -> None:
    """Close the sessions that died while they owed this address an answer."""
    with store.read() as tx:
        debtors = tx.debts.debtors(tx.mail.mailbox(address))
    try_to_close_dead(store, debtors)


def try_to_close_dead(store: Store, session_ids: Iterable[str]) -> None:
    """Close those of these sessions that have died, unless the database is busy.

    This is for commands that only read, and so must not wait for the write lock.
    """
    with store.read() as tx:
        dead = [presence.id for presence in _dead(tx, session_ids)]
    if not dead:
        return
    # Imported here for start-up time: reading a mailbox seldom needs the hosts or the config.
    from reviewstate.config.load import load_config
    from reviewstate.mail.wake import wake

    with contextlib.suppress(StoreError), Store(store.path, timeout=0.1) as impatient:
        for start in range(0, len(dead), _CLOSED_PER_TRANSACTION):
            with impatient.transaction() as tx:
                replies = close_dead(tx, dead[start : start + _CLOSED_PER_TRANSACTION])
            wake(impatient, load_config(), replies)


def _dead(tx: Transaction, session_ids: Iterable[str]) -> list[Presence]:
    dead = []
    for session_id in session_ids:
        presence = tx.presence.get(session_id)
        if presence and not is_running(presence):
            dead.append(presence)
    return dead
