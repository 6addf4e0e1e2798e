"""The background hook that waits beside an idle session, until there is mail to wake it for."""

import time
from enum import Enum, auto

from reviewstate.config.load import Config
from reviewstate.mail.presence import check_debtors
from reviewstate.mail.runs import notice_silent_end
from reviewstate.mail.watch import write_stamp
from reviewstate.model.records import Presence
from reviewstate.store import wake_pipes
from reviewstate.store.database import Store
from reviewstate.store.transaction import Transaction
from reviewstate.util import process
from reviewstate.util.errors import BusyError

# The hook that records the session starts at the same moment as this one.
_GRACE_SECONDS = 3
_RETRY_SECONDS = 0.25
_WATCH_SECONDS = 2
# A sleeping waiter checks this often for what no poke announces: the agent's death, a restored
# database, or mail from an earlier release.
_CHECK_SECONDS = 5
# A write can leave the files' times and sizes as they were, so sleep has an end.
_CHECKS_PER_SLEEP = 60


class _Next(Enum):
    SLEEP = auto()
    # Check again soon. A death, a lapsed claim or an interrupt writes nothing to the database.
    WATCH = auto()
    RETRY = auto()
    WAKE = auto()
    LEAVE = auto()


def wait_for_mail(
    store: Store, config: Config, session: str, *, agent: str, starting: bool
) -> bool:
    """Wait until an idle session has a reason to wake, and then return True.

    Return False if the session has gone, or has another waiter. `agent` is its process's token.
    """
    grace_ends = time.monotonic()
    if starting:
        grace_ends += _GRACE_SECONDS
        # A waiter may be left from the session's last process, and not know yet that it died.
        wake_pipes.poke(store.path, [session])
    with wake_pipes.WakePipe(store.path, session) as pipe:
        while process.is_alive(agent):
            seen = write_stamp(store.path)
            try:
                step = _next_step(store, config, session, in_grace=time.monotonic() < grace_ends)
            except BusyError:
                step = _Next.RETRY
            store.close()
            match step:
                case _Next.SLEEP:
                    _sleep(pipe, store.path, seen, agent)
                case _Next.WATCH:
                    pipe.wait(_WATCH_SECONDS)
                case _Next.RETRY:
                    pipe.wait(_RETRY_SECONDS)
                case _:
                    return step is _Next.WAKE
    return False


def _sleep(
    pipe: wake_pipes.WakePipe, database: str, seen: list[tuple[int, int]], agent: str
) -> None:
    """Sleep until the pipe is poked, the database changes or the agent dies."""
    for _ in range(_CHECKS_PER_SLEEP):
        if pipe.wait(_CHECK_SECONDS):
            return
        if write_stamp(database) != seen or not process.is_alive(agent):
            return


def _next_step(store: Store, config: Config, session: str, in_grace: bool) -> _Next:
    """Check on the session and its mail, and decide what the waiter does next."""
    with store.read() as tx:
        presence = tx.presence.running(session)
        has_work = _has_work(tx, session)
        has_unread = tx.inbox.has_unread_urgent(session)
        has_debtors = any(map(tx.presence.get, tx.debts.debtors(session)))
    if presence is None or not _become_waiter(store, presence):
        return _Next.RETRY if in_grace else _Next.LEAVE
    if has_debtors:
        check_debtors(store, session)
    if has_work:
        notice_silent_end(store, config, presence)
        if presence.state == "idle" and _claim_wake(store, session):
            return _Next.WAKE
    if has_work or has_unread or has_debtors:
        return _Next.WATCH
    return _Next.SLEEP


def _has_work(tx: Transaction, session: str) -> bool:
    return tx.inbox.has_urgent(session) or tx.debts.awaits_a_run(session)


def _claim_wake(store: Store, session: str) -> bool:
    """Record that this waiter wakes the session, and tell whether it may."""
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


def _become_waiter(store: Store, seen: Presence) -> bool:
    """Register this process as the session's one waiter, unless another already is."""
    if seen.waiter == process.own_token():
        return True
    if _has_waiter(seen):
        return False
    with store.transaction() as tx:
        presence = tx.presence.get(seen.id)
        if presence is None or _has_waiter(presence):
            return False
        tx.presence.set_waiter(seen.id, process.own_token())
    return True


def _has_waiter(presence: Presence) -> bool:
    return presence.waiter is not None and process.is_alive(presence.waiter)
