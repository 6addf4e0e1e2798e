"""Who is running, and telling the askers of a session that is not."""

import contextlib
from collections.abc import Iterable

from reviewstate.capture.transcript import look_in_on
from reviewstate.core.config import Config
from reviewstate.core.errors import StoreError
from reviewstate.core.hints import NamedTuple
from reviewstate.core.records import RUN_FAILED, RUN_STOPPED, Envelope, Presence
from reviewstate.mail.wake import wake
from reviewstate.store.database import Store
from reviewstate.store.presence import is_running
from reviewstate.store.transaction import Transaction
from reviewstate.system.config_files import load_config
from reviewstate.system.process import pid_of

_RECENT_ENTRIES = 50


class Running(NamedTuple):
    id: str
    name: str | None
    host: str | None
    cwd: str | None
    pid: int
    state: str
    waiting_on: str | None
    seen_at: int


def who(store: Store) -> list[Running]:
    with store.read() as tx:
        known = sorted(tx.presence.all(), key=lambda presence: -presence.seen_at)
        waits = {presence.id: tx.inbox.waits(presence.id) for presence in known}
    gone = {presence.id for presence in known if not is_running(presence)}
    tell_askers(store, gone)
    return [
        Running(p.id, p.name, p.host, p.cwd, pid_of(p.process), p.state, waiting_on, p.seen_at)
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
    tx: Transaction, session_id: str, end: str | None = None, error: str | None = None
) -> list[Envelope]:
    """Settle a run that had no stop. Without `end`, the transcript says whether it failed."""
    answer, entries = None, tx.chat.newest(session_id, _RECENT_ENTRIES)
    if end is None and entries and entries[0].kind == "user":  # the prompt that brought us here
        entries = entries[1:]
    if end is None and entries and entries[0].event_type == RUN_FAILED:
        end, error = "failed", entries[0].text
    for entry in entries:
        if entry.kind in ("user", "agent"):
            answer = entry.text if entry.kind == "agent" else None
            break
    run = tx.presence.run(session_id)
    tx.presence.save_run(session_id, run._replace(blocks=0, earlier_answer=None, said=0))
    return tx.debts.settle(session_id, end or "stopped", answer or run.earlier_answer, error)


def notice_silent_end(store: Store, config: Config, presence: Presence) -> None:
    """An interrupt or an API error can end a run with no hook; its transcript still shows it."""
    if presence.state != "busy":
        return
    look_in_on(store, config, presence)
    with store.read() as tx:
        if not _has_ended(tx, presence.id):
            return
    with store.transaction() as tx:
        if (current := tx.presence.get(presence.id)) and _has_ended(tx, presence.id):
            end_run(tx, presence.id)
            tx.presence.save(current._replace(state="idle"))


def _has_ended(tx: Transaction, session_id: str) -> bool:
    presence = tx.presence.get(session_id)
    if presence is None or presence.state != "busy":
        return False
    last = tx.chat.newest(session_id, 1)
    return any(e.event_type in (RUN_STOPPED, RUN_FAILED) and e.at > presence.seen_at for e in last)


def _dead(tx: Transaction, session_ids: Iterable[str]) -> list[str]:
    found = filter(None, map(tx.presence.get, session_ids))
    return [presence.id for presence in found if not is_running(presence)]
