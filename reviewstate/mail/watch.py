"""Waiting for the database to change, without holding it open."""

import os
import time
from collections.abc import Iterator

from reviewstate.store.database import Store


def ticks(store: Store, pause: float, longest: float) -> Iterator[bool]:
    """Yield every `pause` seconds: True if the store may have changed, or after `longest`."""
    seen = None
    looked = 0.0
    while True:
        state = state_of(store.path)
        due = state != seen or time.monotonic() - looked >= longest
        if due:
            seen = state
            looked = time.monotonic()
        yield due
        store.close()
        time.sleep(pause)


def state_of(path: str) -> list[tuple[int, int]]:
    """Return a value that a write to the database changes."""
    found = []
    for name in (path, path + "-wal"):
        try:
            facts = os.stat(name)
        except OSError:
            continue
        if facts.st_size:
            found.append((facts.st_mtime_ns, facts.st_size))
    return found
