"""Verified copies of a database."""

import contextlib
import os
import sqlite3
import time

from reviewstate.store.connection import DamagedError, connect
from reviewstate.util import files, lock
from reviewstate.util.errors import BusyError

_LONGEST_COPY = 600


def damage(connection: sqlite3.Connection) -> list[str]:
    """List the first problems that an integrity check finds."""
    return [row[0] for row in connection.execute("PRAGMA integrity_check(5)") if row[0] != "ok"]


def copy_to(source: sqlite3.Connection, target: str) -> None:
    """Write a consistent, checked, owner-only copy. `target` appears whole or not at all."""
    directory, name = os.path.split(target)
    # A fixed name, so that the next copy clears away what a killed one left.
    temporary = os.path.join(directory, f".{name}.reviewstate-partial")
    with lock.transient(temporary + ".lock", time.monotonic() + _LONGEST_COPY) as held:
        if not held:
            raise BusyError(f"another backup to {target} is still running")
        _copy(source, temporary, target)


def _copy(source: sqlite3.Connection, temporary: str, target: str) -> None:
    files.remove(temporary, temporary + "-journal")
    files.create_private(temporary)
    try:
        source.execute("VACUUM INTO CAST(? AS TEXT)", [os.fsencode(temporary)])
        with contextlib.closing(connect(temporary, 0)) as copy:
            problems = damage(copy)
            if problems:
                raise DamagedError(
                    f"the copy is not sound ({problems[0]}). Run `reviewstate doctor`."
                )
        files.sync(temporary)
        os.replace(temporary, target)
        files.sync(os.path.dirname(target))
    finally:
        files.remove(temporary, temporary + "-journal")
