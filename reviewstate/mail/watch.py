"""Waiting for the database to change, without holding it open."""

import os
import time
from collections.abc import Iterator

from reviewstate.store.database import Store


def ticks(store: Store, pause: float, longest: float) -> Iterator[bool]:
    """Yield every `pause` seconds whether it is time to query the store again.

    It is time when the database's files have changed, and at least every `longest` seconds.
    """
    seen = None
    last_due = 0.0
    while True:
        stamp = write_stamp(store.path)
        due = stamp != seen or time.monotonic() - last_due >= longest
        if due:
            seen = stamp
            last_due = time.monotonic()
        yield due
        store.close()
        time.sleep(pause)


def write_stamp(path: str) -> list[tuple[int, int]]:
    """Return the times and sizes of the database's files, which a write changes."""
    found = []
    for name in (path, path + "-wal"):
        try:
            status = os.stat(name)
        except OSError:
            continue
        if status.st_size:
            found.append((status.st_mtime_ns, status.st_size))
    return found
