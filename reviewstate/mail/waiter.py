"""The background hook that waits beside an idle Claude session, and wakes it by exiting."""

import time

from reviewstate.core.config.merged import Config
from reviewstate.core.errors import BusyError
from reviewstate.mail.presence import check_debtors, notice_silent_end
from reviewstate.mail.watch import ticks
from reviewstate.store.db.database import Store
from reviewstate.store.db.transaction import Transaction
from reviewstate.system import process

# The hook that records the session starts at the same moment as this one.
_GRACE_SECONDS = 3


def wait_for_mail(store: Store, config: Config, session: str, agent: str, starting: bool) -> bool:
    """True when the session should wake; False when it has gone, or has another waiter."""
    patience = time.monotonic() + (_GRACE_SECONDS if starting else 0)
    for due in ticks(store, 0.25, 2.0):
        if not process.is_alive(agent):
            break
        try:
            verdict = _look(store, config, session, time.monotonic() < patience) if due else None
        except BusyError:
            continue
        if verdict is not None:
            return verdict
    return False


def _look(store: Store, config: Config, session: str, early: bool) -> bool | None:
    with store.read() as tx:
        presence = tx.presence.running(session)
        has_mail = _has_work(tx, session)
    if presence is None:
        return None if early else False
    if presence.waiter != process.own_token() and not _enlist(store, session):
        return False
    check_debtors(store, session)
    if has_mail:
        notice_silent_end(store, config, presence)
    if not has_mail or presence.state != "idle":
        return None
    return _claim_wake(store, session) or None


def _has_work(tx: Transaction, session: str) -> bool:
    return tx.inbox.has_urgent(session) or tx.debts.awaits_a_run(session)


def _claim_wake(store: Store, session: str) -> bool:
    with store.transaction() as tx:
        # Asked again under the lock: a prompt hook may have taken the mail in the meantime.
        presence = tx.presence.get(session)
        if presence is None or presence.state != "idle" or not _has_work(tx, session):
            return False
        # One wake until a hook has run: if hooks are failing, waking again would loop.
        if not tx.presence.set_nudged(session, True):
            return False
        tx.presence.set_waiter(session, None)
    return True


def _enlist(store: Store, session: str) -> bool:
    with store.transaction() as tx:
        presence = tx.presence.get(session)
        if presence is None or (presence.waiter and process.is_alive(presence.waiter)):
            return False
        tx.presence.set_waiter(session, process.own_token())
    return True
