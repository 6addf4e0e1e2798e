"""A stop: the gate; then, if it lets the stop through, settlement; then new mail."""

from typing import TYPE_CHECKING

from reviewstate.hooks.call import HookCall, HookResponse
from reviewstate.hooks.holdups import note_stop
from reviewstate.hooks.recording import attempt, recorder_for
from reviewstate.mail.delivery import take_framed
from reviewstate.mail.runs import end_run
from reviewstate.model.records import MESSAGE_PREFIX, TOOL_RESULT
from reviewstate.secrets.scan import redact
from reviewstate.store.repositories.presence import Run
from reviewstate.store.transaction import Transaction
from reviewstate.util.strings import byte_length, one_line

if TYPE_CHECKING:
    from reviewstate.gate.decide import Examined
    from reviewstate.turns.recorder import Recorder

# Claude Code overrides the ninth block in a row. The gate and mail share this one budget.
_BLOCKS_IN_A_ROW = 7
_KEPT_ANSWER = 200_000


def on_stop(call: HookCall) -> HookResponse:
    """Let the agent stop, or send it back with findings, a collision or urgent mail."""
    call.read_transcript()
    if call.event.error and _ended_in_error(call):
        return HookResponse()
    recorder = recorder_for(call)
    examined = _record_and_examine(call, recorder) if recorder else None
    with call.store.transaction() as tx:
        presence = call.arrive(tx)
        run = tx.presence.run(call.session)
        response = _conclude(call, tx, examined, run)
        if recorder and run.blocks < _BLOCKS_IN_A_ROW:
            response = _with_collisions(call, tx, response)
        # The work itself is refused. Mail, below, may also keep the agent going, but accepts it.
        held_back = response.block is not None
        if not held_back:
            response = _settle_and_deliver(call, tx, run).noting(response.notice)
        note_stop(call, tx, final_answer=None if response.block else _answer(call, tx, run))
        _save_run(call, tx, run, held_back, goes_on=response.block is not None)
        if response.block:
            tx.presence.save(presence._replace(state="busy", subagents=0))
        else:
            call.go_idle(tx, presence)
        if recorder:
            _end_or_go_on(call, tx, examined, response)
    if not held_back:
        checkpoint(call)
    return response


def checkpoint(call: HookCall, first_only: bool = False) -> None:
    """Take an automatic checkpoint, if the user wants them."""
    if call.config.checkpoints.auto:
        from reviewstate.checkpoints.take import take_automatically

        with call.reporting_failure("automatic checkpoint"):
            take_automatically(call.store, call.session, first_only)


def _ended_in_error(call: HookCall) -> bool:
    """End the run as failed, and say so. But no answer after a tool's result is just silence."""
    with call.store.transaction() as tx:
        presence = call.arrive(tx)
        if any(entry.event_type == TOOL_RESULT for entry in tx.chat.newest(call.session, 1)):
            return False
        call.sent += end_run(tx, call.store.path, presence, "failed", call.event.error)
        call.go_idle(tx, presence)
    return True


def _record_and_examine(call: HookCall, recorder: "Recorder") -> "Examined | None":
    from reviewstate.turns.record import record_work

    with call.store.transaction() as tx:  # the record goes by this turn's tool calls
        call.record(tx)
        answer = _answer(call, tx, tx.presence.run(call.session))
    unrecorded = attempt(call, recorder, lambda: record_work(recorder, has_stopped=True))
    if not recorder.is_gated:
        return None
    _name_crowded_directories(call, recorder)
    from reviewstate.gate.stop import examine

    return examine(recorder, answer, unrecorded)


def _name_crowded_directories(call: HookCall, recorder: "Recorder") -> None:
    crowded = [root for root, workspace in recorder.states.items() if workspace.is_partial]
    for root in crowded:
        with call.store.transaction() as tx:
            if tx.notices.is_new(call.session, f"crowded {root}"):
                call.notices.append(
                    f"{MESSAGE_PREFIX} {one_line(root)} has too many files to keep track of, "
                    "so the gate goes by their times, and sees no deletion."
                )


def _conclude(
    call: HookCall, tx: Transaction, examined: "Examined | None", run: Run
) -> HookResponse:
    if examined is None:
        return HookResponse()
    from reviewstate.gate.stop import conclude

    answer = conclude(tx, call.session, examined, may_block=run.blocks < _BLOCKS_IN_A_ROW)
    return HookResponse(block=answer.block, notice=answer.notice)


def _with_collisions(call: HookCall, tx: Transaction, response: HookResponse) -> HookResponse:
    """Add the notes about collisions, as a block, since nothing else reaches the agent now."""
    from reviewstate.model.turns import COLLISION

    byte_budget = call.host.output_bytes - byte_length(response.block or "") - 200
    notes = tx.notices.take(call.session, byte_budget, topics=COLLISION)
    if not notes:
        return response
    ending = response.block or "Check that both changes still hold together, then finish again."
    return response._replace(block=f"{notes}\n{ending}")


def _end_or_go_on(
    call: HookCall, tx: Transaction, examined: "Examined | None", response: HookResponse
) -> None:
    from reviewstate.turns.record import end_turn, go_on

    if (
        response.block
        or call.event.background
        or (examined and not examined.unchanged_during_review)
    ):
        go_on(tx, call.session, call.event.background)
    else:
        end_turn(tx, call.session)


def _settle_and_deliver(call: HookCall, tx: Transaction, run: Run) -> HookResponse:
    if tx.debts.owes(call.session):
        call.sent += tx.debts.settle(call.session, "done", _whole_answer(call, tx, run), None)
    if run.blocks >= _BLOCKS_IN_A_ROW or not tx.inbox.has_urgent(call.session):
        return HookResponse()
    delivery = take_framed(tx, call.session, call.host.output_bytes)
    return HookResponse(block=delivery.text, shown=tuple(delivery.mail))


def _save_run(call: HookCall, tx: Transaction, run: Run, held_back: bool, goes_on: bool) -> None:
    """Save what the next stop needs. A run goes on if it is held back, or gets urgent mail."""
    after = Run(run.hops, since=tx.chat.last_sequence(call.session))
    if held_back:
        after = after._replace(earlier_answer=_whole_answer(call, tx, run)[:_KEPT_ANSWER])
    if goes_on:
        after = after._replace(blocks=run.blocks + 1, said=len(call.event.answer or ""))
    tx.presence.save_run(call.session, after)


def _whole_answer(call: HookCall, tx: Transaction, run: Run) -> str:
    """Return all of the run's answers, since after a block the agent tends to say only "fixed"."""
    answer = _answer(call, tx, run)
    if call.config.privacy.redact_transcripts:
        answer = redact(answer)
    earlier = run.earlier_answer or ""
    if earlier.endswith(answer):
        return earlier
    return f"{earlier}\n\n{answer}".strip()


def _answer(call: HookCall, tx: Transaction, run: Run) -> str:
    event = call.event
    if event.answer is None:
        for last in tx.chat.newest(call.session, 1):
            if last.kind == "agent" and last.sequence > run.since:
                return last.text
        return ""
    repeats = call.host.accumulates_answers and event.continued and len(event.answer) >= run.said
    if repeats:
        return event.answer[run.said :].strip()
    return event.answer.strip()
