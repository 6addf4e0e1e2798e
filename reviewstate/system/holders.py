"""Naming the process that holds a lock."""

import contextlib
import os
import re
import sys
from collections.abc import Sequence
from typing import NamedTuple

from reviewstate.core.text.strings import one_line
from reviewstate.system import process

_NOTE_BYTES = 80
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


def sign(descriptor: int) -> None:
    """Note in a lock file that this process holds it."""
    note = f"{os.getpid()} {_program(sys.orig_argv)}".encode(errors="replace")
    with contextlib.suppress(OSError):  # a full disk must not keep prune from its lock
        os.pwrite(descriptor, note[:_NOTE_BYTES].ljust(_NOTE_BYTES), 0)


def of_lock_file(path: str) -> Holder | None:
    """Find the process that signed a lock file last."""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            pid, program = file.read(_NOTE_BYTES).split(maxsplit=1)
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
            return Holder(int(pid), _program(process.arguments(int(pid))))
    return None


def _program(argv: Sequence[str]) -> str:
    """Name a program without its arguments, which may be anyone's text."""
    names = [os.path.basename(word) for word in argv]
    if "reviewstate" not in names:
        return "".join(names[:1])
    words = argv[names.index("reviewstate") + 1 :]
    return f"reviewstate {next(filter(str.isalpha, words), '')}".strip()
