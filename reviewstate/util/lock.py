"""Advisory file locks with a deadline."""

import contextlib
import fcntl
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import threading

# The length of the note in which a lock's holder names itself.
NOTE_BYTES = 80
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
    """Lock a file. Return a descriptor that holds the lock until closed, or None on timeout."""

    def lock(flags: int) -> None:
        fcntl.flock(file.descriptor, fcntl.LOCK_EX | flags)

    with _LockFile(path) as file:  # closing it also drops a lock that came too late
        if not file.take(lock, timeout):
            return None
        return os.dup(file.descriptor)


def acquire_in_turn(path: str, timeout: float) -> int | None:
    """Lock like `acquire`, first come first served; plain `flock` starves some of a crowd.

    Each waiter locks the byte of a second file that its arrival time names, and waits for the
    bytes before it. That only orders them: the lock itself never depends on it.
    """
    deadline = time.monotonic() + timeout
    ticket = time.monotonic_ns() // 1000
    first = max(0, ticket - _QUEUE_MICROSECONDS)

    def await_earlier(flags: int) -> None:
        fcntl.lockf(queue, fcntl.LOCK_SH | flags, ticket - first, first)
        fcntl.lockf(queue, fcntl.LOCK_UN, ticket - first, first)

    with _LockFile(path + "-queue") as file:
        queue = file.descriptor
        with contextlib.suppress(OSError):
            fcntl.lockf(queue, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, ticket)
        try:
            file.take(await_earlier, timeout / 2)
            return acquire(path, deadline - time.monotonic())
        finally:
            fcntl.lockf(queue, fcntl.LOCK_UN, 1, ticket)


@contextlib.contextmanager
def transient(path: str, deadline: float) -> Iterator[bool]:
    """Hold a lock on a file that is removed afterwards.

    Yield whether it is held, which it is not if the monotonic `deadline` passed first.
    """
    while True:
        descriptor = acquire(path, deadline - time.monotonic())
        if descriptor is None:
            yield False
            return
        try:
            if os.fstat(descriptor).st_nlink == 0:  # its last holder removed it
                continue
            sign(descriptor)
            try:
                yield True
            finally:
                with contextlib.suppress(FileNotFoundError):
                    os.unlink(path)
            return
        finally:
            os.close(descriptor)


def sign(descriptor: int) -> None:
    """Note in a lock file that this process holds it."""
    note = f"{os.getpid()} {program_name(sys.orig_argv)}".encode(errors="replace")
    with contextlib.suppress(OSError):  # a full disk must not keep prune from its lock
        os.pwrite(descriptor, note[:NOTE_BYTES].ljust(NOTE_BYTES), 0)


def program_name(argv: Sequence[str]) -> str:
    """Name a program without its arguments, which may be anyone's text."""
    names = [os.path.basename(word) for word in argv]
    if "reviewstate" not in names:
        return names[0] if names else ""
    for word in argv[names.index("reviewstate") + 1 :]:
        if word.isalpha():
            return f"reviewstate {word}"
    return "reviewstate"


class _LockFile:
    """An open file that is closed after the `with` block, once no thread is blocked on it."""

    def __init__(self, path: str) -> None:
        self.descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        self._wait_ended: threading.Event | None = None

    def __enter__(self) -> "_LockFile":
        return self

    def __exit__(self, *_: object) -> None:
        if self._wait_ended is None or self._wait_ended.is_set():
            os.close(self.descriptor)
            return
        import threading

        threading.Thread(target=self._close_after, args=[self._wait_ended], daemon=True).start()

    def take(self, lock: Callable[[int], None], timeout: float) -> bool:
        """Call `lock` with the flags to add, and tell whether it succeeded in time."""
        with contextlib.suppress(BlockingIOError, PermissionError):
            lock(fcntl.LOCK_NB)
            return True
        return self._wait_for(lock, timeout)

    def _wait_for(self, lock: Callable[[int], None], timeout: float) -> bool:
        """Wait for the lock in the kernel, without polling.

        That wait has no timeout, so it is done by a thread, which can be left behind.
        """
        import threading  # here for start-up time: the lock is usually free

        held = threading.Event()
        ended = threading.Event()

        def block() -> None:
            with contextlib.suppress(OSError):
                lock(0)
                held.set()
            ended.set()

        self._wait_ended = ended
        threading.Thread(target=block, daemon=True).start()
        return ended.wait(min(timeout, threading.TIMEOUT_MAX)) and held.is_set()

    def _close_after(self, wait_ended: "threading.Event") -> None:
        wait_ended.wait()
        os.close(self.descriptor)
