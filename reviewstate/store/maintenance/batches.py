"""Long work in short transactions, so that hooks get their turn in between."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import TypeVar

from reviewstate.store.database import Store
from reviewstate.store.transaction import Transaction

_BATCH_SECONDS = 0.008
_PAUSE_SECONDS = 0.005

T = TypeVar("T")


def in_batches(
    store: Store,
    items: Iterable[T],
    step: Callable[[Transaction, T], bool],
    after_commit: Callable[[], None] = lambda: None,
) -> None:
    """Call `step` on each item until it returns True, pausing often to let hooks in."""
    pending = deque(items)

    def step_on_first(tx: Transaction) -> bool:
        if step(tx, pending[0]):
            pending.popleft()
        return not pending

    if pending:
        repeat(store, step_on_first, after_commit)


def repeat(
    store: Store,
    step: Callable[[Transaction], bool],
    after_commit: Callable[[], None] = lambda: None,
) -> None:
    """Call `step` until it returns True, committing and pausing every few milliseconds."""
    while True:
        with store.transaction() as tx:
            deadline = time.monotonic() + _BATCH_SECONDS
            is_done = step(tx)
            while not is_done and time.monotonic() < deadline:
                is_done = step(tx)
        after_commit()
        if is_done:
            return
        time.sleep(_PAUSE_SECONDS)
