"""Closing sessions that have ended or died, and telling those who wait for their answers."""

import contextlib
from collections.abc import Iterable

from reviewstate.core.errors import StoreError
from reviewstate.core.records import Envelope
from reviewstate.store.db.database import Store
from reviewstate.store.db.transaction import Transaction
from reviewstate.store.repositories.presence import is_running


def close_session(tx: Transaction, session_id: str, how: str) -> list[Envelope]:
    """Record that a session runs no longer, and return the replies that tell its askers."""
    tx.presence.remove(session_id)
    return tx.debts.close(session_id, f"The session {how} before it answered.")


def close_dead(tx: Transaction, session_ids: Iterable[str]) -> list[Envelope]:
    """Close those of these sessions that died without an end event."""
    replies = []
    for session_id in _dead(tx, session_ids):
        replies += close_session(tx, session_id, "died")
    return replies


def check_debtors(store: Store, address: str) -> None:
    """Close the sessions that died while they owed this address an answer."""
    with store.read() as tx:
        debtors = tx.debts.debtors(tx.mail.mailbox(address))
    try_to_close_dead(store, debtors)


def try_to_close_dead(store: Store, session_ids: Iterable[str]) -> None:
    """Do as `close_dead` for a command that only reads, and must not wait for a busy database."""
    with store.read() as tx:
        dead = _dead(tx, session_ids)
    if not dead:
        return
    # A look at a mailbox seldom gets here, and needs neither the hosts nor the config.
    from reviewstate.mail.wake import wake
    from reviewstate.system.config_files import load_config

    with contextlib.suppress(StoreError), Store(store.path, timeout=0.1) as impatient:
        for start in range(0, len(dead), 100):
            with impatient.transaction() as tx:
                replies = close_dead(tx, dead[start : start + 100])
            wake(impatient, load_config(), replies)


def _dead(tx: Transaction, session_ids: Iterable[str]) -> list[str]:
    found = filter(None, map(tx.presence.get, session_ids))
    return [presence.id for presence in found if not is_running(presence)]
