"""What a prompt does to the gate."""

from reviewstate.model.gate import GateState
from reviewstate.store.transaction import Transaction

_SKIP_REQUEST = "[skip review]"


def begin_turn(tx: Transaction, session: str, prompt: str | None) -> None:
    """Start the counts afresh at a prompt of the person's. `prompt` is None for any other."""
    state = tx.gates.get(session) or GateState(session)
    state = state._replace(skip=False)
    if prompt is not None:
        state = state._replace(blocks=0, errors=0, skip=_SKIP_REQUEST in prompt.lower())
    tx.gates.save(state)
