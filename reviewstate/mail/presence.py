"""Ending runs and sessions, and telling those who wait for their answers."""

import contextlib
from collections.abc import Iterable

from reviewstate.core.config.merged import Config
from reviewstate.core.errors import StoreError
from reviewstate.core.records import RUN_FAILED, RUN_STOPPED, Entry, Envelope, Presence
from reviewstate.mail.wake import wake
from reviewstate.store.db.database import Store
from reviewstate.store.db.transaction import Transaction
from reviewstate.store.repositories.presence import Run, is_running
from reviewstate.system import failures
from reviewstate.system.config_files import load_config

# In the failure log: a stop went through, but its hook could not record that.
MISSED_STOP = "an unrecorded stop"
_RECENT_ENTRIES = 50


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
    with contextlib.suppress(StoreError), Store(store.path, timeout=0.1) as impatient:
        for start in range(0, len(dead), 100):
            with impatient.transaction() as tx:
                replies = close_dead(tx, dead[start : start + 100])
            wake(impatient, load_config(), replies)


def end_run(
    tx: Transaction,
    database: str,
    presence: Presence,
    end: str | None = None,
    error: str | None = None,
) -> list[Envelope]:
    """Settle a run whose stop was never recorded. Without `end`, its traces say how it ended."""
    run = tx.presence.run(presence.id)
    newest = tx.chat.newest(presence.id, _RECENT_ENTRIES)
    entries = [entry for entry in newest if entry.sequence > run.since]
    if end is None:
        failure = _closing_failure(entries)
        if failure:
            end = "failed"
            error = failure.text
        elif _missed_its_stop(database, presence):
            end = "done"
        else:
            end = "stopped"
    answer = next((entry.text for entry in entries if entry.kind == "agent"), run.earlier_answer)
    tx.presence.save_run(presence.id, Run(hops=run.hops, since=tx.chat.last_sequence(presence.id)))
    return tx.debts.settle(presence.id, end, answer, error)


def _closing_failure(newest_first: list[Entry]) -> Entry | None:
    # The prompt that begins the next run may be stored already.
    if newest_first and newest_first[0].kind == "user":
        newest_first = newest_first[1:]
    if newest_first and newest_first[0].event_type == RUN_FAILED:
        return newest_first[0]
    return None


def notice_silent_end(store: Store, config: Config, presence: Presence) -> None:
    """Settle a run that ended with no hook, or a failed one, as the transcript or log shows."""
    if presence.state != "busy":
        return
    from reviewstate.capture.transcript import catch_up_with

    catch_up_with(store, config, presence)
    with store.read() as tx:
        if not _if_ended(tx, store.path, presence.id):
            return
    with store.transaction() as tx:
        current = _if_ended(tx, store.path, presence.id)
        if current:
            end_run(tx, store.path, current)
            tx.presence.save(current._replace(state="idle"))


def _if_ended(tx: Transaction, database: str, session_id: str) -> Presence | None:
    presence = tx.presence.get(session_id)
    if presence is None or presence.state != "busy":
        return None
    for last in tx.chat.newest(session_id, 1):
        if last.event_type in (RUN_STOPPED, RUN_FAILED) and last.at > presence.seen_at:
            return presence
    return presence if _missed_its_stop(database, presence) else None


def _missed_its_stop(database: str, presence: Presence) -> bool:
    recent = failures.since(database, presence.seen_at)
    return any(
        (failure.during, failure.session) == (MISSED_STOP, presence.id) for failure in recent
    )


def _dead(tx: Transaction, session_ids: Iterable[str]) -> list[str]:
    found = filter(None, map(tx.presence.get, session_ids))
    return [presence.id for presence in found if not is_running(presence)]
