"""A handler for each kind of event."""

from collections.abc import Callable

from reviewstate.core.mail.framing import greeting
from reviewstate.core.text.strings import MARK, byte_length
from reviewstate.hosts.events import EventKind
from reviewstate.mail.delivery import Delivery, take_framed
from reviewstate.mail.presence import bury, depart, end_run
from reviewstate.store.repositories.presence import Run, is_running
from reviewstate.system import paths
from reviewstate.turn.call import Call
from reviewstate.turn.response import Response
from reviewstate.turn.stop import checkpoint, on_stop

_BELL_RINGERS_CHECKED = 20


def on_start(call: Call) -> Response:
    with call.store.transaction() as tx:
        presence = call.arrive(tx)
        tx.presence.save(presence)
        address = greeting(call.session, presence.name)
        # A compaction may follow an interrupt, whose run would then seem to have read the mail.
        delivery = Delivery("", [])
        if presence.state == "idle":
            delivery = take_framed(
                tx, call.session, call.host.output_bytes - byte_length(address) - 2
            )
    if call.config.gate_is_on:
        from reviewstate.gate.baseline import begin_session

        with call.aside("review baseline"):
            begin_session(call.store, call.config, call.session, call.root)
    checkpoint(call, first_only=True)
    _join_drafts_project(call)
    return Response(f"{address}\n\n{delivery.text}".strip(), shown=tuple(delivery.mail))


def _join_drafts_project(call: Call) -> None:
    """A draft lies beside the database, but work on it belongs to the project it came from."""
    if not call.root.startswith(paths.workspaces_path(call.store.path) + "/"):
        return
    from reviewstate.workspace.layout import owner_of

    if owner := owner_of(call.store, call.root):
        with call.store.transaction() as tx:
            tx.sessions.save(tx.sessions.show(call.session)._replace(project=owner.project))


def on_prompt(call: Call) -> Response:
    event = call.event
    call.read_transcript()
    with call.store.transaction() as tx:
        presence, run = call.arrive(tx), tx.presence.run(call.session)
        busy = presence.state == "busy"
        # Gemini repeats our block as a prompt, after any other hook's reason.
        echo = busy and run.blocks > 0 and call.host.accumulates_answers and MARK in event.prompt
        by_person = event.by_person and not echo
        steering = busy and (not by_person or (event.turn and event.turn == presence.turn))
        if busy and not steering:
            call.sent += end_run(tx, call.store.path, presence)
        if not steering:
            run = Run(run.hops, since=tx.chat.last_sequence(call.session))
        tx.presence.save_run(call.session, run._replace(hops=0, blocks=0) if by_person else run)
        subagents = presence.subagents if steering else 0
        tx.presence.save(presence._replace(state="busy", turn=event.turn, subagents=subagents))
        delivery = take_framed(tx, call.session, call.host.output_bytes)
    if call.config.gate_is_on and (by_person or not busy):
        from reviewstate.gate.baseline import begin_turn

        with call.aside("review baseline"):
            prompt = event.prompt if by_person else None
            begin_turn(call.store, call.config, call.session, call.root, prompt)
    return Response(delivery.text or None, shown=tuple(delivery.mail))


def on_tool(call: Call) -> Response:
    """Runs when the doorbell is up, which is often for another session."""
    with call.store.read() as tx:
        presence = tx.presence.get(call.session)
        mine = tx.inbox.available(call.session, 1) and not (presence and presence.subagents)
        ringing = [other.id for other in tx.presence.ringing(_BELL_RINGERS_CHECKED)]
        needed = any(map(tx.presence.running, ringing))
    if mine:
        return _deliver(call, 0)
    if not needed:
        with call.store.transaction() as tx:
            call.sent += bury(tx, ringing)
            tx.presence.check_bell()
    return Response()


def on_delegate(call: Call) -> Response:
    return _deliver(call, +1)


def on_resume(call: Call) -> Response:
    return _deliver(call, -1)


def _deliver(call: Call, subagents: int) -> Response:
    """While a subagent works, a tool event may be its own, and the mail is not."""
    with call.store.transaction() as tx:
        presence = call.arrive(tx)
        working = max(0, presence.subagents + subagents)
        tx.presence.save(presence._replace(state="busy", subagents=working))
        if working:
            return Response()
        delivery = take_framed(tx, call.session, call.host.output_bytes)
    return Response(delivery.text or None, shown=tuple(delivery.mail))


def on_broken_run(call: Call) -> Response:
    call.read_transcript()
    with call.store.transaction() as tx:
        presence = call.arrive(tx)
        call.sent += end_run(
            tx,
            call.store.path,
            presence,
            "failed" if call.event.kind is EventKind.FAILURE else "stopped",
            call.event.error,
        )
        call.go_idle(tx, presence, may_wake=call.event.kind is EventKind.FAILURE)
    return Response()


def on_end(call: Call) -> Response:
    call.read_transcript()
    with call.store.transaction() as tx:
        call.record(tx)
        presence = tx.presence.get(call.session)
        elsewhere = presence and call.agent.recognised and presence.process != call.agent.process
        if presence and elsewhere and is_running(presence):  # another process has resumed it
            return Response()
        if presence and presence.state == "busy":
            call.sent += end_run(tx, call.store.path, presence)
        call.sent += depart(tx, call.session, "ended")
    return Response()


HANDLERS: dict[EventKind, Callable[[Call], Response]] = {
    EventKind.START: on_start,
    EventKind.PROMPT: on_prompt,
    EventKind.TOOL: on_tool,
    EventKind.SUBAGENT_START: on_delegate,
    EventKind.SUBAGENT_END: on_resume,
    EventKind.STOP: on_stop,
    EventKind.INTERRUPT: on_broken_run,
    EventKind.FAILURE: on_broken_run,
    EventKind.END: on_end,
}
