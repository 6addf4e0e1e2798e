"""Advisory file locks with a deadline."""

import _thread
import contextlib
import fcntl
import os
import signal
import time
from collections.abc import Callable, Iterator

from reviewstate.system import holders

# A place in the queue older than this is ignored: its process may have been stopped.
_QUEUE_MICROSECONDS = 10_000_000
_SUSPENDING = {signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU}


@contextlib.contextmanager
def unsuspended() -> Iterator[None]:
    """Put Ctrl-Z off until the block ends, for this thread and those that it starts."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _SUSPENDING)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def acquire(path: str, timeout: float) -> int | None:
    """A descriptor that holds the lock until it is closed, or None if time ran out."""
    with _Shared(path) as shared:  # a lock won too late goes when that closes
        held = shared.take(
            lambda flags: fcntl.flock(shared.descriptor, fcntl.LOCK_EX | flags), timeout
        )
        return os.dup(shared.descriptor) if held else None


def acquire_in_turn(path: str, timeout: float) -> int | None:
    """`acquire`, first come first served; left to itself, `flock` starves some of a crowd.

    Each waiter locks the byte of a second file that its arrival time names, and waits for the
    bytes before it. That only orders them: the lock itself never depends on it.
    """
    deadline, ticket = time.monotonic() + timeout, time.monotonic_ns() // 1000
    first = max(0, ticket - _QUEUE_MICROSECONDS)

    def await_earlier(flags: int) -> None:
        fcntl.lockf(queue, fcntl.LOCK_SH | flags, ticket - first, first)
        fcntl.lockf(queue, fcntl.LOCK_UN, ticket - first, first)

    with _Shared(path + "-queue") as shared:
        queue = shared.descriptor
        with contextlib.suppress(OSError):
            fcntl.lockf(queue, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, ticket)
        try:
            shared.take(await_earlier, timeout / 2)
            return acquire(path, deadline - time.monotonic())
        finally:
            fcntl.lockf(queue, fcntl.LOCK_UN, 1, ticket)


@contextlib.contextmanager
def transient(path: str, deadline: float) -> Iterator[bool]:
    """A lock whose file goes with it. Yields False if the monotonic `deadline` passed first."""
    while (descriptor := acquire(path, deadline - time.monotonic())) is not None:
        try:
            if os.fstat(descriptor).st_nlink:  # else its last holder removed it: start again
                holders.sign(descriptor)
                try:
                    yield True
                finally:
                    with contextlib.suppress(FileNotFoundError):
                        os.unlink(path)
                return
        finally:
            os.close(descriptor)
    yield False


class _Shared:
    """A descriptor that stays open until both its owner and a thread blocked on it are done."""

    def __init__(self, path: str) -> None:
        self.descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        self._users = 1
        self._counting = _thread.allocate_lock()

    def __enter__(self) -> "_Shared":
        return self

    def __exit__(self, *_: object) -> None:
        with self._counting:
            self._users -= 1
            if not self._users:
                os.close(self.descriptor)

    def take(self, lock: Callable[[int], None], timeout: float) -> bool:
        """Wait in the kernel rather than poll. Only a thread can be left waiting there."""
        with contextlib.suppress(BlockingIOError, PermissionError):
            lock(fcntl.LOCK_NB)
            return True
        finished = _thread.allocate_lock()
        finished.acquire()
        held: list[bool] = []

        def block() -> None:
            with self, contextlib.suppress(OSError):
                lock(0)
                held.append(True)
            finished.release()

        self._users += 1
        _thread.start_new_thread(block, ())
        return finished.acquire(timeout=max(0, min(timeout, _thread.TIMEOUT_MAX))) and bool(held)
