"""Agents that have come to a halt: at a prompt, on a question, by an error, dead or silent.

Hooks say when most of these begin, but often only the transcript shows that one is over.
"""

import contextlib
import shlex
from collections.abc import Iterator, Sequence

from reviewstate.attention.item import LISTED_FOR, Item, command
from reviewstate.config.load import Config
from reviewstate.hosts import NAMES, load_host
from reviewstate.hosts.resuming import resume_command
from reviewstate.mail.presence import death_of, try_to_close_dead
from reviewstate.mail.runs import failure_of, missed_its_stop, notice_silent_end
from reviewstate.mail.wake import can_be_woken
from reviewstate.model.attention import Holdup, Need
from reviewstate.model.records import (
    RUN_FAILED,
    RUN_STOPPED,
    TOOL_CALL,
    TOOL_RESULT,
    Entry,
    Presence,
    Session,
)
from reviewstate.model.transcripts import StartedCall
from reviewstate.store.database import Store
from reviewstate.store.repositories.presence import is_running
from reviewstate.store.transaction import Transaction
from reviewstate.util import clock, process, times
from reviewstate.util.errors import Error
from reviewstate.util.strings import one_line

_TAIL_ENTRIES = 60
_SECONDS_FOR_SUBAGENTS = 0.3


def look_at_transcripts(store: Store, config: Config, of_all_busy: bool) -> None:
    """Store what has happened since each halted agent's last hook, unless the database is busy.

    With `of_all_busy`, this also finds the errors for which a host has no hook.
    """
    with store.read() as tx:
        presences = tx.presence.all()
        prompted = {holdup.session for holdup in tx.holdups.all() if holdup.call}
    try_to_close_dead(store, [presence.id for presence in presences])
    with Store(store.path, timeout=0.1) as impatient:
        for presence in filter(is_running, presences):
            is_silent = presence.state == "busy" and _is_silent(presence.seen_at, config)
            is_suspect = is_silent or presence.id in prompted
            with contextlib.suppress(Error, OSError):
                if is_suspect:
                    _read_with_subagents(impatient, config, presence)
                if is_suspect or of_all_busy:
                    notice_silent_end(impatient, config, presence)
        with contextlib.suppress(Error, OSError):
            _settle_holdups(impatient, config)


def halted_agents(tx: Transaction, config: Config) -> Iterator[Item]:
    """Yield an item for each holdup that still stands, and for each turn that is silent."""
    presences = {presence.id: presence for presence in tx.presence.all()}
    running = {name: presence for name, presence in presences.items() if is_running(presence)}
    holdups = tx.holdups.all()
    # A busy database may have kept these deaths from being stored.
    for presence in presences.values():
        if presence.state == "busy" and not process.is_alive(presence.process):
            holdups.append(death_of(presence))
    standing = [each for each in holdups if _stands(tx, each, running.get(each.session))]
    for holdup in standing:
        session = tx.sessions.show(holdup.session)
        remedy = _remedy(holdup, session, running.get(session.id))
        item = Item(session, holdup.kind, holdup.since, holdup.text, remedy, key=str(holdup.since))
        yield item._replace(takes_mail=_takes_mail(holdup, running.get(session.id)))
    explained = {holdup.session for holdup in standing}
    for presence in running.values():
        if presence.state == "busy" and presence.id not in explained:
            yield from _if_stalled(tx, config, presence)


def _read_with_subagents(store: Store, config: Config, presence: Presence) -> None:
    # Imported here for start-up time: `status --line` seldom needs to read a transcript.
    from reviewstate.transcripts.capture import catch_up_with
    from reviewstate.transcripts.subagents import catch_up_subagents

    if presence.host in NAMES and presence.transcript and catch_up_with(store, config, presence):
        catch_up_subagents(
            store,
            config,
            load_host(presence.host),
            presence.id,
            location=presence.transcript,
            seconds=_SECONDS_FOR_SUBAGENTS,
        )


def _settle_holdups(store: Store, config: Config) -> None:
    """Find out how each dead agent's turn ended, and forget the holdups that are over."""
    with store.read() as tx:
        holdups = tx.holdups.all()
        over = [
            each for each in holdups if not _stands(tx, each, tx.presence.running(each.session))
        ]
    for holdup in holdups:
        if holdup in over:
            with store.transaction() as tx:
                tx.holdups.remove(holdup)
        elif holdup.kind is Need.DIED and holdup.transcript:
            _examine_death(store, config, holdup)


def _examine_death(store: Store, config: Config, death: Holdup) -> None:
    """Keep a death only if the turn had not ended before it, by Esc, an error or a stop."""
    from reviewstate.transcripts.capture import read_to_end  # here for start-up time

    read_to_end(store, config, death.session, death.transcript or "")
    with store.transaction() as tx:
        if death not in tx.holdups.of_session(death.session):  # it has resumed meanwhile
            return
        tx.holdups.remove(death)
        newest = [entry for entry in tx.chat.newest(death.session, 1) if entry.at >= death.since]
        ending = newest[0].event_type if newest else None
        if ending == RUN_FAILED:
            tx.holdups.add(failure_of(death.session, newest[0].text))
        elif ending != RUN_STOPPED and not missed_its_stop(store.path, death.session, death.since):
            last_seen = newest[0].at if newest else death.since
            tx.holdups.add(death._replace(since=min(last_seen, clock.now()), transcript=None))


def _stands(tx: Transaction, holdup: Holdup, running: Presence | None) -> bool:
    if running is None:
        is_recent = clock.now() - holdup.since < LISTED_FOR
        return is_recent and holdup.kind in (Need.FAILED, Need.DIED)
    if not holdup.call:
        return holdup.kind is not Need.DIED
    started = _started_call(tx, running)
    if started and started.at >= holdup.since and holdup.call in started.text:
        return False
    tails = _tails(tx, running.id, since=running.seen_at)
    if any(holdup.call in call.text for tail in tails for call in _open_calls(tail)):
        return True
    if any(_call_has_ended(holdup, tail) for tail in tails):
        return False
    # Another subagent's progress says nothing about this prompt.
    return not _has_moved_on(holdup, tails[0])


def _tails(tx: Transaction, session_id: str, since: int) -> list[list[Entry]]:
    """Return the last entries of a session, and of each subagent that was active since a time."""
    subagents = [each.id for each in tx.sessions.subagents(session_id) if each.updated_at >= since]
    return [tx.chat.newest(each, _TAIL_ENTRIES)[::-1] for each in (session_id, *subagents)]


def _started_call(tx: Transaction, presence: Presence) -> StartedCall | None:
    return tx.chat.cursor(presence.id, presence.transcript or "").started


def _results(tail: Sequence[Entry]) -> dict[object, Entry]:
    return {_call_id(entry): entry for entry in tail if entry.event_type == TOOL_RESULT}


def _call_id(entry: Entry) -> str:
    return str((entry.event or {}).get("id"))


def _open_calls(tail: Sequence[Entry]) -> list[Entry]:
    """List the calls that have no result, since the last time that a run was cut short."""
    ended = _results(tail)
    calls: list[Entry] = []
    for entry in tail:
        if entry.event_type in (RUN_STOPPED, RUN_FAILED):
            calls.clear()
        elif entry.event_type == TOOL_CALL and _call_id(entry) not in ended:
            calls.append(entry)
    return calls


def _call_has_ended(holdup: Holdup, tail: Sequence[Entry]) -> bool:
    results = _results(tail)
    for entry in tail:
        result = results.get(_call_id(entry))
        is_the_call = entry.event_type == TOOL_CALL and holdup.call in entry.text
        if is_the_call and result and result.at >= holdup.since:
            return True
    return False


def _has_moved_on(holdup: Holdup, tail: Sequence[Entry]) -> bool:
    """Tell whether the model has responded since the prompt, or the run was cut short."""
    ended = _results(tail)
    for entry in tail:
        is_ended_call = entry.event_type == TOOL_CALL and _call_id(entry) in ended
        is_progress = entry.kind == "agent" or entry.event_type in (RUN_STOPPED, RUN_FAILED)
        if entry.at > holdup.since and (is_ended_call or is_progress):
            return True
    return False


def _is_silent(last_active: int, config: Config) -> bool:
    patience = times.parse_duration(config.notify.stalled_after)
    return patience is not None and clock.now() - last_active > patience


def _if_stalled(tx: Transaction, config: Config, presence: Presence) -> Iterator[Item]:
    # An agent that waits for an answer by mail is silent for a known reason.
    if not _is_silent(presence.seen_at, config) or tx.inbox.waits(presence.id):
        return
    tails = _tails(tx, presence.id, since=presence.seen_at)
    activity = [(presence.seen_at, ""), *((tail[-1].at, "") for tail in tails if tail)]
    if started := _started_call(tx, presence):
        activity.append(started)
    last_active, call = max(activity)
    if not _is_silent(last_active, config):
        return
    open_calls = [entry for tail in tails for entry in _open_calls(tail)]
    if open_calls and not call:
        call = max(open_calls, key=lambda entry: entry.at).text
    text = (
        f"Silent while running {one_line(call, 250)}" if call else "Silent, with no call running."
    )
    session = tx.sessions.show(presence.id)
    remedy = command("session", "show", session.name or session.id)
    yield Item(session, Need.STALLED, last_active, text, remedy, key=str(last_active))


def _remedy(holdup: Holdup, session: Session, running: Presence | None) -> str:
    """Return the command that takes the person to the agent, or that answers it from afar."""
    name = session.name or session.id
    show = command("session", "show", name)
    if running is None:
        return resume_command(session) or show
    if holdup.pane:
        return shlex.join(["tmux", "switch-client", "-t", holdup.pane])
    if not _takes_mail(holdup, running):
        return show
    words = "Go on." if holdup.kind is Need.FAILED else "ANSWER"
    return command("mail", "send", "--to", name, words)


def _takes_mail(holdup: Holdup, running: Presence | None) -> bool:
    return running is not None and not holdup.call and can_be_woken(running)
