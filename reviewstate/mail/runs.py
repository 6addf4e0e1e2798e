"""Settling a run whose stop no hook recorded, so that those who wait for it get an answer."""

from reviewstate.config.load import Config
from reviewstate.model.attention import Holdup, Need
from reviewstate.model.records import RUN_FAILED, RUN_STOPPED, Entry, Envelope, Presence
from reviewstate.store import failures
from reviewstate.store.database import Store
from reviewstate.store.repositories.presence import Run
from reviewstate.store.transaction import Transaction
from reviewstate.util import clock, limits
from reviewstate.util.strings import one_line

# What the failure log calls a stop that went through although its hook could not record it.
MISSED_STOP = "an unrecorded stop"
_RECENT_ENTRIES = 50


def end_run(
    tx: Transaction,
    database: str,
    presence: Presence,
    end: str | None = None,
    error: str | None = None,
) -> list[Envelope]:
    """Settle a run whose stop was never recorded, and return the replies that this sends.

    Without `end`, the transcript and the failure log tell how the run ended.
    """
    run = tx.presence.run(presence.id)
    newest = tx.chat.newest(presence.id, _RECENT_ENTRIES)
    entries = [entry for entry in newest if entry.sequence > run.since]
    if end is None:
        failure = _closing_failure(entries)
        if failure:
            end = "failed"
            error = failure.text
        elif missed_its_stop(database, presence.id, presence.seen_at):
            end = "done"
        else:
            end = "stopped"
    tx.holdups.clear(presence.id, Need.PERMISSION, Need.QUESTION)
    if end == "failed":
        tx.holdups.add(failure_of(presence.id, error))
    answer = next((entry.text for entry in entries if entry.kind == "agent"), run.earlier_answer)
    tx.presence.save_run(presence.id, Run(hops=run.hops, since=tx.chat.last_sequence(presence.id)))
    return tx.debts.settle(presence.id, end, answer, error)


def failure_of(session_id: str, error: str | None) -> Holdup:
    """Make the holdup for a run that has just ended in an error."""
    from reviewstate.secrets.scan import redact  # here for start-up time: errors are rare

    text = redact((error or "The turn ended in an error.")[: limits.TOOL_OUTPUT])
    return Holdup(session_id, Need.FAILED, clock.now(), one_line(text, 300))


def notice_silent_end(store: Store, config: Config, presence: Presence) -> None:
    """Settle a run that ended with no hook, or a failed one, as the transcript or log shows."""
    if presence.state != "busy":
        return
    # Imported here for start-up time: most callers never read a transcript.
    from reviewstate.transcripts.capture import catch_up_with

    catch_up_with(store, config, presence)
    with store.read() as tx:
        if not _presence_if_ended(tx, store.path, presence.id):
            return
    with store.transaction() as tx:
        current = _presence_if_ended(tx, store.path, presence.id)
        if current:
            end_run(tx, store.path, current)
            tx.presence.save(current._replace(state="idle"))


def _closing_failure(newest_first: list[Entry]) -> Entry | None:
    """Return the entry that says that the run failed, if the run ended with one."""
    # The prompt that begins the next run may be stored already.
    if newest_first and newest_first[0].kind == "user":
        newest_first = newest_first[1:]
    if newest_first and newest_first[0].event_type == RUN_FAILED:
        return newest_first[0]
    return None


def _presence_if_ended(tx: Transaction, database: str, session_id: str) -> Presence | None:
    """Return the presence of a session that counts as busy although its run has ended."""
    presence = tx.presence.get(session_id)
    if presence is None or presence.state != "busy":
        return None
    newest = tx.chat.newest(session_id, 1)
    if newest:
        last = newest[0]
        if last.event_type in (RUN_STOPPED, RUN_FAILED) and last.at > presence.seen_at:
            return presence
    return presence if missed_its_stop(database, presence.id, presence.seen_at) else None


def missed_its_stop(database: str, session_id: str, since: int) -> bool:
    """Tell whether a session has stopped since a time, with a hook that could not record that."""
    recent = failures.since(database, since)
    return any(each.during == MISSED_STOP and each.session == session_id for each in recent)
