"""Named pipes beside the database, on which waiters sleep until a commit concerns their session.

A poke is only a hint to look at the database, and none of this ever raises.
"""

import contextlib
import errno
import os
import select
import stat
import time
import zlib
from collections.abc import Collection

from reviewstate.util import files
from reviewstate.util.strings import clean

_SECONDS_WITHOUT_A_PIPE = 1.0
# What the name of a pipe starts with until its reader has opened it.
_UNOPENED = "."


class WakePipe:
    """One waiter's pipe. Where none can be made, it acts as if poked every second."""

    def __init__(self, database: str, session: str) -> None:
        self._directory = _directory_of(database)
        self._name = f"{_key(session)}-{os.urandom(6).hex()}"
        self._reader: int | None = None
        self._cleanup = contextlib.ExitStack()

    def __enter__(self) -> "WakePipe":
        for name in _names(self._directory):
            _write(os.path.join(self._directory, name), b"")  # removes those of killed waiters
        with contextlib.suppress(OSError):
            self._reader = self._open()
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(OSError):
            self._cleanup.close()

    def wait(self, seconds: float) -> bool:
        """Sleep for at most `seconds`, and tell whether there was a poke since the last call."""
        if self._reader is None:
            time.sleep(min(seconds, _SECONDS_WITHOUT_A_PIPE))
            return True
        # Not `poll`, which is unreliable for named pipes on macOS.
        ready, _, _ = select.select([self._reader], [], [], seconds)
        if ready:
            with contextlib.suppress(OSError):
                os.read(self._reader, 65536)
        return bool(ready)

    def _open(self) -> int:
        path = os.path.join(self._directory, self._name)
        # A pipe with no reader would be removed, so it gets its name only once it is open.
        unopened = os.path.join(self._directory, _UNOPENED + self._name)
        files.make_private_directory(self._directory)
        os.mkfifo(unopened, 0o600)
        self._cleanup.callback(files.remove, unopened, path)
        reader = os.open(unopened, os.O_RDONLY | os.O_NONBLOCK)
        self._cleanup.callback(os.close, reader)
        # With no writer left, a pipe is always ready to be read.
        writer = os.open(unopened, os.O_WRONLY | os.O_NONBLOCK)
        self._cleanup.callback(os.close, writer)
        os.rename(unopened, path)
        return reader


def poke(database: str, sessions: Collection[str]) -> None:
    """Make the waiters of these sessions look at the database."""
    if not sessions:
        return
    directory = _directory_of(database)
    keys = set(map(_key, sessions))
    for name in _names(directory):
        if name.partition("-")[0] in keys:
            _write(os.path.join(directory, name), b"!")


def _write(path: str, data: bytes) -> None:
    """Write to a pipe without waiting, or remove it if its reader has gone."""
    with contextlib.suppress(OSError):
        if not stat.S_ISFIFO(os.lstat(path).st_mode):
            return
        try:
            descriptor = os.open(path, os.O_WRONLY | os.O_NONBLOCK)
        except OSError as error:
            if error.errno == errno.ENXIO:
                os.unlink(path)
            return
        try:
            if data:
                os.write(descriptor, data)
        finally:
            os.close(descriptor)


def _names(directory: str) -> list[str]:
    try:
        return [name for name in os.listdir(directory) if not name.startswith(_UNOPENED)]
    except OSError:
        return []


def _directory_of(database: str) -> str:
    return f"{database}.waiters"


def _key(session: str) -> str:
    return f"{zlib.crc32(clean(session).encode()):08x}"
