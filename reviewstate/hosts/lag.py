"""Waiting for a host that writes its transcript in the background."""

import time
from collections.abc import Callable

_PAUSE_SECONDS = 0.02


def wait_for(is_written: Callable[[], bool], seconds: float) -> bool:
    """Poll `is_written` for up to `seconds`, and tell whether it became true."""
    deadline = time.monotonic() + seconds
    while not is_written():
        if time.monotonic() > deadline:
            return False
        time.sleep(_PAUSE_SECONDS)
    return True
