"""The background hook that waits beside an idle session, until there is mail to wake it for."""

import time
from enum import Enum, auto

from reviewstate.core.config.merged import Config
from reviewstate.core.errors import BusyError
from reviewstate.mail.presence import check_debtors, notice_silent_end
from reviewstate.mail.watch import ticks
from reviewstate.store.db.database import Store
from reviewstate.store.db.transaction import Transaction
from reviewstate.system import process

# The hook that records the session starts at the same moment as this one.
_GRACE_SECONDS = 3


class _Next(Enum):
    WAIT = auto()
    WAKE = auto()
    LEAVE = auto()


def wait_for_mail(
    store: Store, config: Config, session: str, *, agent: str, starting: bool
) -> bool:
    """Return True when the session should wake; False when it has gone, or has another waiter."""
    grace_ends = time.monotonic()
    if starting:
        grace_ends += _GRACE_SECONDS
    for due in ticks(store, pause=0.25, longest=2.0):
        if not process.is_alive(agent):
            break
        if not due:
            continue
        try:
            step = _look(store, config, session, in_grace=time.monotonic() < grace_ends)
        except BusyError:
            continue
        if step is not _Next.WAIT:
            return step is _Next.WAKE
    return False


def _look(store: Store, config: Config, session: str, in_grace: bool) -> _Next:
    with store.read() as tx:
        presence = tx.presence.running(session)
        has_work = _has_work(tx, session)
    if presence is None:
        return _Next.WAIT if in_grace else _Next.LEAVE
    if presence.waiter != process.own_token() and not _become_waiter(store, session):
        return _Next.LEAVE
    check_debtors(store, session)
    if not has_work:
        return _Next.WAIT
    notice_silent_end(store, config, presence)
    if presence.state == "idle" and _claim_wake(store, session):
        return _Next.WAKE
    return _Next.WAIT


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


def _become_waiter(store: Store, session: str) -> bool:
    with store.transaction() as tx:
        presence = tx.presence.get(session)
        if presence is None:
            return False
        if presence.waiter and process.is_alive(presence.waiter):
            return False
        tx.presence.set_waiter(session, process.own_token())
    return True
