"""Naming the process that holds a lock."""

import os
import re
from typing import NamedTuple

from reviewstate.util import lock, process
from reviewstate.util.strings import one_line

# The byte of its `-shm` file on which SQLite takes the write lock.
_SQLITE_WRITE_BYTE = 120


class Holder(NamedTuple):
    """A process that holds a lock."""

    pid: int
    program: str

    @property
    def is_suspended(self) -> bool:
        """Tell whether the process is stopped, as by Ctrl-Z."""
        found = process.probe(self.pid)
        return found is not None and found.suspended

    def __str__(self) -> str:
        name = f"process {self.pid} ({one_line(self.program, 60)})"
        if self.is_suspended:
            return f"suspended {name}"
        return name


def of_lock_file(path: str) -> Holder | None:
    """Find the process that signed a lock file last."""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            pid, program = file.read(lock.NOTE_BYTES).split(maxsplit=1)
        return Holder(int(pid), program.strip())
    except (OSError, ValueError):
        return None


def of_database(path: str) -> Holder | None:
    """Find the process that holds SQLite's own write lock. Only Linux tells."""
    try:
        inode = os.stat(f"{path}-shm").st_ino
        with open("/proc/locks") as table:
            locks = re.findall(rf"POSIX +\w+ +WRITE (\d+) \w+:\w+:{inode} (\d+) ", table.read())
    except OSError:
        return None
    for pid, first_byte in locks:
        if int(first_byte) == _SQLITE_WRITE_BYTE:
            return Holder(int(pid), lock.program_name(process.arguments(int(pid))))
    return None
