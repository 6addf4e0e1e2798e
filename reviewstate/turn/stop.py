"""A stop: the gate; then, if it lets the stop through, settlement; then new mail."""

from typing import TYPE_CHECKING

from reviewstate.core.records import TOOL_RESULT
from reviewstate.core.review.policy import BLOCKS_IN_A_ROW
from reviewstate.core.secrets.scan import redact
from reviewstate.mail.delivery import take_framed
from reviewstate.mail.presence import end_run
from reviewstate.store.db.transaction import Transaction
from reviewstate.store.repositories.presence import Run
from reviewstate.turn.call import Call
from reviewstate.turn.response import Response

if TYPE_CHECKING:
    from reviewstate.gate.outcome import Judgement

_KEPT_ANSWER = 200_000


def on_stop(call: Call) -> Response:
    call.read_transcript()
    if call.event.error and _ended_in_error(call):
        return Response()
    judgement = _judge(call) if call.config.gate_is_on else None
    with call.store.transaction() as tx:
        presence, run = call.arrive(tx), tx.presence.run(call.session)
        response = _gate(call, tx, judgement, run) if judgement else Response()
        gated = response.block is not None
        if not gated:
            response = _settle_and_deliver(call, tx, run).noting(response.notice)
        _carry_over(call, tx, run, gated, goes_on=response.block is not None)
        if response.block:
            tx.presence.save(presence._replace(state="busy", subagents=0))
        else:
            call.go_idle(tx, presence)
        if judgement and (response.block or call.event.background):
            from reviewstate.gate.conclude import mark_unclean

            mark_unclean(tx, call.session)
    if not gated:
        checkpoint(call)
    return response


def checkpoint(call: Call, first_only: bool = False) -> None:
    if call.config.checkpoints.auto:
        from reviewstate.workspace.checkpoints import take_automatically

        with call.aside("automatic checkpoint"):
            take_automatically(call.store, call.session, first_only)


def _ended_in_error(call: Call) -> bool:
    """Gemini reports an API error as a stop with no answer; after a tool, that is just silence."""
    with call.store.transaction() as tx:
        presence = call.arrive(tx)
        if any(entry.event_type == TOOL_RESULT for entry in tx.chat.newest(call.session, 1)):
            return False
        call.sent += end_run(tx, call.store.path, presence, "failed", call.event.error)
        call.go_idle(tx, presence)
    return True


def _judge(call: Call) -> "Judgement":
    from reviewstate.gate.judge import judge

    with call.store.transaction() as tx:  # the gate goes by this turn's tool calls
        call.record(tx)
        answer = _answer(call, tx, tx.presence.run(call.session))
    return judge(call.store, call.config, call.session, call.root, answer, call.has_transcript)


def _gate(call: Call, tx: Transaction, judgement: "Judgement", run: Run) -> Response:
    from reviewstate.gate.conclude import conclude

    decision = conclude(tx, call.config, judgement, may_block=run.blocks < BLOCKS_IN_A_ROW)
    return Response(block=decision.block, notice=decision.notice)


def _settle_and_deliver(call: Call, tx: Transaction, run: Run) -> Response:
    if tx.debts.owes(call.session):
        call.sent += tx.debts.settle(call.session, "done", _whole_answer(call, tx, run), None)
    if run.blocks >= BLOCKS_IN_A_ROW or not tx.inbox.has_urgent(call.session):
        return Response()
    delivery = take_framed(tx, call.session, call.host.output_bytes)
    return Response(block=delivery.text, shown=tuple(delivery.mail))


def _carry_over(call: Call, tx: Transaction, run: Run, gated: bool, goes_on: bool) -> None:
    earlier = _whole_answer(call, tx, run)[:_KEPT_ANSWER] if gated else None
    blocks, said = (run.blocks + 1, len(call.event.answer or "")) if goes_on else (0, 0)
    since = tx.chat.last_sequence(call.session)
    tx.presence.save_run(call.session, Run(run.hops, blocks, earlier, said, since))


def _whole_answer(call: Call, tx: Transaction, run: Run) -> str:
    """After a block the agent tends to say only "fixed", so its earlier answer goes too."""
    answer = _answer(call, tx, run)
    if call.config.privacy.redact_transcripts:
        answer = redact(answer)
    earlier = run.earlier_answer or ""
    return earlier if earlier.endswith(answer) else f"{earlier}\n\n{answer}".strip()


def _answer(call: Call, tx: Transaction, run: Run) -> str:
    event = call.event
    if event.answer is None:
        last = tx.chat.newest(call.session, 1)
        return "".join(e.text for e in last if e.kind == "agent" and e.sequence > run.since)
    repeats = call.host.accumulates_answers and event.continued and len(event.answer) >= run.said
    return event.answer[run.said if repeats else 0 :].strip()
