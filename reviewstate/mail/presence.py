"""Who is running, and telling the askers of a session that is not."""

import contextlib
from collections.abc import Iterable
from typing import NamedTuple

from reviewstate.capture.transcript import catch_up_with
from reviewstate.core.config.merged import Config
from reviewstate.core.errors import StoreError
from reviewstate.core.records import RUN_FAILED, RUN_STOPPED, Envelope, Presence
from reviewstate.mail.wake import wake
from reviewstate.store.db.database import Store
from reviewstate.store.db.transaction import Transaction
from reviewstate.store.repositories.presence import Run, is_running
from reviewstate.system import failures
from reviewstate.system.config_files import load_config
from reviewstate.system.process import pid_of

# In the failure log: a stop went through, but its hook could not record that.
MISSED_STOP = "an unrecorded stop"
_RECENT_ENTRIES = 50


class RunningSession(NamedTuple):
    id: str
    name: str | None
    host: str | None
    cwd: str | None
    pid: int
    state: str
    waiting_on: str | None
    seen_at: int


def who(store: Store) -> list[RunningSession]:
    with store.read() as tx:
        known = sorted(tx.presence.all(), key=lambda presence: -presence.seen_at)
        waits = {presence.id: tx.inbox.waits(presence.id) for presence in known}
    gone = {presence.id for presence in known if not is_running(presence)}
    tell_askers(store, gone)
    return [
        RunningSession(
            p.id, p.name, p.host, p.cwd, pid_of(p.process), p.state, waiting_on, p.seen_at
        )
        for p in known
        if p.id not in gone
        for waiting_on in [next((wait.target for wait in waits[p.id]), None)]
    ]


def depart(tx: Transaction, session_id: str, how: str) -> list[Envelope]:
    tx.presence.remove(session_id)
    return tx.debts.close(session_id, f"The session {how} before it answered.")


def bury(tx: Transaction, session_ids: Iterable[str]) -> list[Envelope]:
    """Close those of these sessions that died without an end event."""
    return [reply for dead in _dead(tx, session_ids) for reply in depart(tx, dead, "died")]


def tell_askers(store: Store, session_ids: Iterable[str]) -> None:
    """`bury`, for commands that only read: they do not wait for a busy database."""
    with store.read() as tx:
        dead = _dead(tx, session_ids)
    if not dead:
        return
    with contextlib.suppress(StoreError), Store(store.path, timeout=0.1) as impatient:
        for start in range(0, len(dead), 100):
            with impatient.transaction() as tx:
                replies = bury(tx, dead[start : start + 100])
            wake(impatient, load_config(), replies)


def check_debtors(store: Store, address: str) -> None:
    with store.read() as tx:
        debtors = tx.debts.debtors(tx.mail.mailbox(address))
    tell_askers(store, debtors)


def end_run(
    tx: Transaction,
    database: str,
    presence: Presence,
    end: str | None = None,
    error: str | None = None,
) -> list[Envelope]:
    """Settle a run whose stop was never recorded. Without `end`, its traces say how it ended."""
    run = tx.presence.run(presence.id)
    entries = [e for e in tx.chat.newest(presence.id, _RECENT_ENTRIES) if e.sequence > run.since]
    if end is None and entries and entries[0].kind == "user":  # the prompt that brought us here
        entries = entries[1:]
    if end is None and entries and entries[0].event_type == RUN_FAILED:
        end, error = "failed", entries[0].text
    end = end or ("done" if _missed_its_stop(database, presence) else "stopped")
    answer = next((entry.text for entry in entries if entry.kind == "agent"), run.earlier_answer)
    tx.presence.save_run(presence.id, Run(run.hops, since=tx.chat.last_sequence(presence.id)))
    return tx.debts.settle(presence.id, end, answer, error)


def notice_silent_end(store: Store, config: Config, presence: Presence) -> None:
    """A run can end with no hook, or with one that failed; the transcript or the log shows it."""
    if presence.state != "busy":
        return
    catch_up_with(store, config, presence)
    with store.read() as tx:
        if not _if_ended(tx, store.path, presence.id):
            return
    with store.transaction() as tx:
        if current := _if_ended(tx, store.path, presence.id):
            end_run(tx, store.path, current)
            tx.presence.save(current._replace(state="idle"))


def _if_ended(tx: Transaction, database: str, session_id: str) -> Presence | None:
    presence = tx.presence.get(session_id)
    if presence is None or presence.state != "busy":
        return None
    last = tx.chat.newest(session_id, 1)
    broken = any(
        e.event_type in (RUN_STOPPED, RUN_FAILED) and e.at > presence.seen_at for e in last
    )
    return presence if broken or _missed_its_stop(database, presence) else None


def _missed_its_stop(database: str, presence: Presence) -> bool:
    recent = failures.since(database, presence.seen_at)
    return any(
        (failure.during, failure.session) == (MISSED_STOP, presence.id) for failure in recent
    )


def _dead(tx: Transaction, session_ids: Iterable[str]) -> list[str]:
    found = filter(None, map(tx.presence.get, session_ids))
    return [presence.id for presence in found if not is_running(presence)]
