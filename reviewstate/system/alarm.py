"""Giving up on work that takes too long, wherever it has got to."""

import contextlib
import signal
from collections.abc import Iterator


class OutOfTime(BaseException):
    """Like an interrupt, it passes the handlers of errors on its way."""


@contextlib.contextmanager
def within(seconds: float | None) -> Iterator[None]:
    """Raise `OutOfTime` in the block after so long, or with None never. For the main thread."""
    if seconds is None:
        yield
        return

    def ring(*_: object) -> None:
        raise OutOfTime

    before = signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
