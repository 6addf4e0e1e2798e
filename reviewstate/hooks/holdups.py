"""Noting what an agent waits for, so that `status` can show it."""

import os
import re

from reviewstate.hooks.call import HookCall, HookResponse
from reviewstate.model.attention import Holdup, Need
from reviewstate.secrets.scan import redact
from reviewstate.store.transaction import Transaction
from reviewstate.util import clock, limits
from reviewstate.util.strings import one_line

_LONGEST_MATCH = 60


def on_permission(call: HookCall) -> HookResponse:
    """Note a prompt that the host is showing. The response is empty, and so decides nothing."""
    asked = call.event.asked
    assert asked
    subject = redact(asked.subject[: limits.TOOL_OUTPUT])
    kind = Need.PERMISSION
    text = ": ".join(filter(None, (asked.tool, subject)))
    if asked.is_question:
        kind = Need.QUESTION
        text = subject or asked.tool
    holdup = _holdup(call, kind, text)._replace(call=_plain_part(subject) or " ")
    with call.store.transaction() as tx:
        if tx.presence.get(call.session):
            tx.holdups.add(holdup)
    return HookResponse()


def note_stop(call: HookCall, tx: Transaction, final_answer: str | None) -> None:
    """End the prompts of a turn, and note the question that its final answer asks, if any."""
    if not call.event.background:  # or a subagent's prompt may still be up
        tx.holdups.clear(call.session, Need.PERMISSION, Need.QUESTION)
    if not final_answer or not re.search("[?？]", final_answer):  # noqa: RUF001
        return
    from reviewstate.attention.questions import question_in  # most answers need none of it

    question = question_in(final_answer)
    if question:
        tx.holdups.add(_holdup(call, Need.QUESTION, redact(question)))


def _holdup(call: HookCall, kind: Need, text: str) -> Holdup:
    # A process that serves many sessions has the pane in which it was first started.
    pane = None if call.agent.shared else os.environ.get("TMUX_PANE")
    return Holdup(call.session, kind, clock.now(), one_line(text, 300), pane=pane)


def _plain_part(subject: str) -> str:
    """Return a piece of a call's argument that reads the same however a transcript quotes it."""
    pieces = re.split(r"[^ -~]|[\"'`\\]", subject[:200])
    return max(pieces, key=len).strip()[:_LONGEST_MATCH]
