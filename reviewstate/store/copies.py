"""Verified copies of a database."""

import contextlib
import os
import sqlite3

from reviewstate.store.connection import DamagedError, connect
from reviewstate.system import files


def damage(connection: sqlite3.Connection) -> list[str]:
    return [row[0] for row in connection.execute("PRAGMA integrity_check(5)") if row[0] != "ok"]


def copy_to(source: sqlite3.Connection, target: str) -> None:
    """Write a consistent, checked, owner-only copy. `target` appears whole or not at all."""
    temporary = target + ".partial"
    files.remove(temporary, temporary + "-journal")
    files.create_private(temporary)
    try:
        source.execute("VACUUM INTO CAST(? AS TEXT)", [os.fsencode(temporary)])
        with contextlib.closing(connect(temporary, 0)) as copy:
            if problems := damage(copy):
                raise DamagedError(
                    f"the copy is not sound ({problems[0]}). Run `reviewstate doctor`."
                )
        files.sync(temporary)
        os.replace(temporary, target)
        files.sync(os.path.dirname(target))
    finally:
        files.remove(temporary, temporary + "-journal")
