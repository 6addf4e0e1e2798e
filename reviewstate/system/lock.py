"""An advisory file lock with a deadline."""

import _thread
import contextlib
import fcntl
import os
import time
from collections.abc import Iterator


def acquire(path: str, timeout: float) -> int | None:
    """A descriptor that holds the lock until it is closed, or None if time ran out."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return descriptor if _wait(descriptor, timeout) else None
    except BaseException:
        os.close(descriptor)
        raise
    return descriptor


def _wait(descriptor: int, timeout: float) -> bool:
    """Wait in the kernel's queue, where polling would starve. Only a thread can give up there."""
    finished = _thread.allocate_lock()
    finished.acquire()
    duplicate = os.dup(descriptor)
    held: list[bool] = []

    def block() -> None:
        try:
            fcntl.flock(duplicate, fcntl.LOCK_EX)
            held.append(True)
        finally:
            # The lock lives while either descriptor is open, so a late win lets go by itself.
            os.close(duplicate)
            finished.release()

    _thread.start_new_thread(block, ())
    won = False
    try:
        won = finished.acquire(timeout=max(0, min(timeout, _thread.TIMEOUT_MAX))) and bool(held)
    finally:
        if not won:
            os.close(descriptor)
    return won


@contextlib.contextmanager
def transient(path: str, deadline: float) -> Iterator[bool]:
    """A lock whose file goes with it. Yields False if the monotonic `deadline` passed first."""
    while (descriptor := acquire(path, deadline - time.monotonic())) is not None:
        try:
            if os.fstat(descriptor).st_nlink:  # else its last holder removed it: start again
                try:
                    yield True
                finally:
                    with contextlib.suppress(FileNotFoundError):
                        os.unlink(path)
                return
        finally:
            os.close(descriptor)
    yield False
