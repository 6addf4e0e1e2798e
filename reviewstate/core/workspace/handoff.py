"""Who continues after an agent's turn, and whether that may happen unattended."""

from typing import Any, NamedTuple

from reviewstate.core.errors import InputError, require_choice
from reviewstate.core.text.jsontext import as_text

KINDS = ("continue", "approval", "question", "review", "blocked")
AUTOMATIC_TURNS = 3


class NextTurn(NamedTuple):
    kind: str
    role: str | None
    reason: str | None
    prompt: str | None
    module: str | None
    unattended: bool
    automatic_turns: int


def check_handoff(handoff: Any) -> None:
    if not isinstance(handoff, dict):
        raise InputError("a handoff must be an object with kind, role, reason, prompt and module")
    require_choice("a handoff's kind", handoff.get("kind"), KINDS)
    for key in ("role", "reason", "prompt", "module"):
        if not isinstance(handoff.get(key), str | None):
            raise InputError(f"a handoff's {key} must be text")


def next_turn(handoffs: list[dict[str, Any]], may_continue: bool) -> NextTurn:
    """`handoffs` are those since the person last spoke; each but the last started a turn."""
    last, taken = handoffs[-1], len(handoffs) - 1
    kind = as_text(last.get("kind"))
    role, reason, prompt, module = (
        as_text(last.get(key)) or None for key in ("role", "reason", "prompt", "module")
    )
    unattended = kind == "continue" and may_continue and taken < AUTOMATIC_TURNS
    return NextTurn(kind, role, reason, prompt, module, unattended, taken)
