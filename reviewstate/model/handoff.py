"""Who continues after an agent's turn, and whether that may happen unattended."""

from typing import Any, NamedTuple

from reviewstate.util.errors import InputError, require_choice
from reviewstate.util.jsontext import as_text

KINDS = ("continue", "approval", "question", "review", "blocked")
AUTOMATIC_TURNS = 3


class NextTurn(NamedTuple):
    """The last handoff, and whether its turn may start without the person."""

    kind: str
    role: str | None
    reason: str | None
    prompt: str | None
    module: str | None
    unattended: bool
    automatic_turns: int


def check_handoff(handoff: Any) -> None:
    """Refuse a handoff of the wrong shape."""
    if not isinstance(handoff, dict):
        raise InputError("a handoff must be an object with kind, role, reason, prompt and module")
    require_choice("a handoff's kind", handoff.get("kind"), KINDS)
    for key in ("role", "reason", "prompt", "module"):
        if not isinstance(handoff.get(key), str | None):
            raise InputError(f"a handoff's {key} must be text")


def next_turn(handoffs: list[dict[str, Any]], may_continue: bool) -> NextTurn:
    """Say who continues, from the handoffs since the person last spoke."""
    last = handoffs[-1]
    taken = len(handoffs) - 1  # each of the others started a turn
    kind = as_text(last.get("kind"))

    def text_of(key: str) -> str | None:
        return as_text(last.get(key)) or None

    return NextTurn(
        kind=kind,
        role=text_of("role"),
        reason=text_of("reason"),
        prompt=text_of("prompt"),
        module=text_of("module"),
        unattended=kind == "continue" and may_continue and taken < AUTOMATIC_TURNS,
        automatic_turns=taken,
    )
