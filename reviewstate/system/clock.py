"""The wall clock, for records. Deadlines use `time.monotonic`, which never steps back."""

import time


def now() -> int:
    return time.time_ns() // 1_000_000
