"""The wall clock, for records. Deadlines use `time.monotonic`, which never steps back."""

import time


def now() -> int:
    """Return the time in UTC milliseconds."""
    return time.time_ns() // 1_000_000
