"""A handler for each kind of event."""

from collections.abc import Callable

from reviewstate.config import paths
from reviewstate.hooks.call import HookCall, HookResponse, is_one_agent
from reviewstate.hooks.recording import attempt, recorder_for
from reviewstate.hosts.events import EventKind
from reviewstate.mail.delivery import greeting, take_framed
from reviewstate.mail.presence import close_dead, close_session
from reviewstate.mail.runs import end_run
from reviewstate.model.attention import Need
from reviewstate.model.records import MESSAGE_PREFIX, Presence
from reviewstate.store.repositories.presence import Run, is_running
from reviewstate.store.transaction import Transaction
from reviewstate.util import clock
from reviewstate.util.strings import byte_length
from reviewstate.util.times import SECOND

_BELL_RINGERS_CHECKED = 20
_ENDS_AT_ONCE = 10 * SECOND


def on_start(call: HookCall) -> HookResponse:
    """Record the session, tell it its address, and hand over the mail that waits for it."""
    if call.config.gate_is_on:
        from reviewstate.gate.abandoned import finish_abandoned

        with call.reporting_failure("record of an abandoned turn"):
            finish_abandoned(call.store, call.config, call.root, but=call.session)
    _tell_of_open_changes(call)
    with call.store.transaction() as tx:
        presence = call.arrive(tx)
        tx.presence.save(presence)
        tx.holdups.clear(call.session, Need.DIED)
        address = greeting(call.session, presence.name)
        byte_budget = call.host.output_bytes - byte_length(f"{address}\n\n")
        # A compaction may follow an interrupt, whose run would then seem to have read the mail.
        response = _deliver(call, tx, byte_budget) if presence.state == "idle" else HookResponse()
    recorder = recorder_for(call) if call.config.gate_is_on else None
    if recorder:
        from reviewstate.turns.record import begin_session

        with call.reporting_failure("turn record"):
            begin_session(recorder)
    if call.config.checkpoints.auto:
        from reviewstate.hooks.stop import checkpoint

        checkpoint(call, first_only=True)
    _join_drafts_project(call)
    return response._replace(context=f"{address}\n\n{response.context or ''}".strip())


def _tell_of_open_changes(call: HookCall) -> None:
    if not call.config.gate_is_on:
        return
    project = paths.project_of(call.root)
    with call.store.read() as tx:
        if all(edit.session == call.session for edit in tx.turns.open_in(project)):
            return
    from reviewstate.gate.other_sessions import leave_notes

    with call.store.transaction() as tx:
        call.record(tx)
    with call.reporting_failure("workspace at open changes"):
        leave_notes(call.store, call.session, project)


def _join_drafts_project(call: HookCall) -> None:
    """Count work on a draft, which lies beside the database, to the project it came from."""
    if not call.root.startswith(paths.workspaces_path(call.store.path) + "/"):
        return
    from reviewstate.checkpoints.layout import owner_of

    owner = owner_of(call.store, call.root)
    if owner:
        with call.store.transaction() as tx:
            tx.sessions.save(tx.sessions.show(call.session)._replace(project=owner.project))


def on_prompt(call: HookCall) -> HookResponse:
    """Begin a run, unless the prompt only steers the one under way, and hand over mail."""
    event = call.event
    call.read_transcript()
    _tell_of_open_changes(call)
    with call.store.transaction() as tx:
        presence = call.arrive(tx)
        run = tx.presence.run(call.session)
        busy = presence.state == "busy"
        by_person = _is_by_person(call, presence, run)
        if not _continues_run(call, presence, by_person):
            if busy:
                call.sent += end_run(tx, call.store.path, presence)
            run = Run(hops=run.hops, since=tx.chat.last_sequence(call.session))
            presence = presence._replace(subagents=0)
        if by_person:
            run = run._replace(hops=0, blocks=0)
        tx.presence.save_run(call.session, run)
        tx.holdups.clear(call.session, *Need)
        tx.presence.save(presence._replace(state="busy", turn=event.turn))
        response = _deliver(call, tx, call.host.output_bytes)
    if by_person or not busy:
        _begin_turn(call, by_person)
    return response


def _begin_turn(call: HookCall, by_person: bool) -> None:
    recorder = recorder_for(call)
    if recorder is None:
        return
    from reviewstate.turns import record

    with call.reporting_failure("turn record"):
        if recorder.is_gated:
            from reviewstate.gate.lifecycle import begin_turn

            with call.store.transaction() as tx:
                begin_turn(tx, call.session, call.event.prompt if by_person else None)
        error = attempt(call, recorder, lambda: record.begin_turn(recorder, call.event.prompt))
        if error:
            # Without a new baseline, all that changes after the old one counts as the agent's.
            with call.store.transaction() as tx:
                record.go_on(tx, call.session, in_background=False)
            raise error


def _is_by_person(call: HookCall, presence: Presence, run: Run) -> bool:
    """Tell the person's prompt from a hook's block, which some hosts also send as a prompt."""
    event = call.event
    if event.author_unknown and _is_within_turn(call, presence):
        return False
    # Such a host puts our reason after those of other hooks.
    follows_our_block = presence.state == "busy" and run.blocks > 0
    if call.host.accumulates_answers and follows_our_block and MESSAGE_PREFIX in event.prompt:
        return False
    return event.by_person


def _is_within_turn(call: HookCall, presence: Presence) -> bool:
    # A run that began with a wake has no id yet.
    if presence.turn is None:
        return presence.state == "busy"
    return presence.turn == call.event.turn


def _continues_run(call: HookCall, presence: Presence, by_person: bool) -> bool:
    if presence.state != "busy":
        return False
    if not by_person:
        return True
    return call.event.turn is not None and call.event.turn == presence.turn


def on_tool(call: HookCall) -> HookResponse:
    """Hand over mail. This runs when the doorbell is up, which is often for another session."""
    with call.store.read() as tx:
        presence = tx.presence.get(call.session)
        has_mail = bool(tx.inbox.available(call.session, 1))
        ringing = [other.id for other in tx.presence.ringing(_BELL_RINGERS_CHECKED)]
        bell_is_needed = any(map(tx.presence.running, ringing))
    has_subagents = presence is not None and presence.subagents > 0
    if has_mail and not has_subagents:
        return _after_tool(call, new_subagents=0)
    if not bell_is_needed:
        with call.store.transaction() as tx:
            call.sent += close_dead(tx, ringing)
            tx.presence.check_bell()
    return HookResponse()


def on_subagent_start(call: HookCall) -> HookResponse:
    """Hold mail back, since the tool events that follow may be the subagent's."""
    return _after_tool(call, new_subagents=1)


def on_subagent_end(call: HookCall) -> HookResponse:
    """Hand over the mail that was held back, if this was the last subagent."""
    return _after_tool(call, new_subagents=-1)


def _after_tool(call: HookCall, new_subagents: int) -> HookResponse:
    with call.store.transaction() as tx:
        presence = call.arrive(tx)
        working = max(0, presence.subagents + new_subagents)
        tx.presence.save(presence._replace(state="busy", subagents=working))
        if working:
            return HookResponse()
        return _deliver(call, tx, call.host.output_bytes)


def _deliver(call: HookCall, tx: Transaction, byte_budget: int) -> HookResponse:
    """Pass on our own notes, and as much mail as there is room for after them."""
    notes = tx.notices.take(call.session, byte_budget // 2)
    if notes:
        byte_budget -= byte_length(f"{notes}\n\n")
    delivery = take_framed(tx, call.session, byte_budget)
    text = f"{notes}\n\n{delivery.text}".strip()
    return HookResponse(context=text or None, shown=tuple(delivery.mail))


def _load_and_handle_stop(call: HookCall) -> HookResponse:
    """Handle a stop, whose modules no other event needs."""
    from reviewstate.hooks import stop

    return stop.on_stop(call)


def _load_and_handle_permission(call: HookCall) -> HookResponse:
    """Handle a permission prompt, whose modules the most frequent events do not need."""
    from reviewstate.hooks import holdups

    return holdups.on_permission(call)


def on_interrupt(call: HookCall) -> HookResponse:
    """End a run that the person stopped. Mail does not start it again."""
    return _end_broken_run(call, "stopped", may_wake=False)


def on_idle(call: HookCall) -> HookResponse:
    """End a run that had no stop. The transcript shows whether an error or the person ended it."""
    return _end_broken_run(call, None, may_wake=False)


def on_failure(call: HookCall) -> HookResponse:
    """End a run that an error cut short."""
    return _end_broken_run(call, "failed", may_wake=True)


def _end_broken_run(call: HookCall, end: str | None, may_wake: bool) -> HookResponse:
    call.read_transcript()
    with call.store.transaction() as tx:
        presence = call.arrive(tx)
        if call.event.kind is EventKind.IDLE and not _was_running(presence, call.event.at):
            return HookResponse()
        call.sent += end_run(tx, call.store.path, presence, end, call.event.error)
        call.go_idle(tx, presence, may_wake=may_wake)
    _record_unfinished_turn(call)
    return HookResponse()


def _was_running(presence: Presence, at: int) -> bool:
    """Tell a run that was under way from one that began later, or is a wake that may be queued."""
    return presence.state == "busy" and presence.seen_at < at and presence.turn is not None


def _record_unfinished_turn(call: HookCall) -> bool:
    """Record its edits now, so that they are owed a review even if the session never returns.

    Returns False if there was no time for that.
    """
    recorder = recorder_for(call)
    if recorder is None:
        return True
    from reviewstate.turns import record

    if not record.is_unfinished(recorder):
        return True
    is_done = False

    def step() -> None:
        nonlocal is_done
        record.record_work(recorder)
        is_done = True

    if error := attempt(call, recorder, step):
        raise error
    return is_done


def on_end(call: HookCall) -> HookResponse:
    """Close the session, and tell those who still wait for its answer."""
    call.read_transcript()
    with call.store.transaction() as tx:
        call.record(tx)
        presence = tx.presence.get(call.session)
        if presence is not None:
            if _is_resumed_elsewhere(call, presence):
                return HookResponse()
            if presence.state == "busy":
                call.sent += end_run(tx, call.store.path, presence)
        call.sent += close_session(tx, call.session, "ended")
        _forget_seen_failure(call, tx)
        if is_one_agent(call.agent):
            tx.presence.set_ended_in(call.session, call.agent.process)
        baselines = tx.turns.baselines(call.session)
    if baselines and _record_unfinished_turn(call):
        from reviewstate.turns.record import end_session

        with call.store.transaction() as tx:
            end_session(tx, call.session)
    return HookResponse()


def _forget_seen_failure(call: HookCall, tx: Transaction) -> None:
    """Keep an error only if it ended the session, as it does a headless run that nobody watches."""
    for holdup in tx.holdups.of_session(call.session):
        if call.event.left_by_person or clock.now() - holdup.since > _ENDS_AT_ONCE:
            tx.holdups.remove(holdup)


def _is_resumed_elsewhere(call: HookCall, presence: Presence) -> bool:
    return call.agent.recognised and presence.process != call.agent.process and is_running(presence)


HANDLERS: dict[EventKind, Callable[[HookCall], HookResponse]] = {
    EventKind.START: on_start,
    EventKind.PROMPT: on_prompt,
    EventKind.TOOL: on_tool,
    EventKind.SUBAGENT_START: on_subagent_start,
    EventKind.SUBAGENT_END: on_subagent_end,
    EventKind.PERMISSION: _load_and_handle_permission,
    EventKind.STOP: _load_and_handle_stop,
    EventKind.INTERRUPT: on_interrupt,
    EventKind.IDLE: on_idle,
    EventKind.FAILURE: on_failure,
    EventKind.END: on_end,
}
