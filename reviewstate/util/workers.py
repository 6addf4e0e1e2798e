"""Processes that work ahead of this one, and hand over their results in order.

A pool returns each result whole and outlives a parent that is killed. These workers stream their
results through a bounded backlog, and end with their parent.
"""

import contextlib
import multiprocessing
import os
import pickle
import queue
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from typing import Generic, TypeVar

from reviewstate.util import limits
from reviewstate.util.errors import ToolError

Result = TypeVar("Result")

_BACKLOG_BYTES = 12 * limits.MIB
# A forked process would share the parent's database connection and locks.
_CONTEXT = multiprocessing.get_context("spawn")


class Worker(Generic[Result]):
    """A process that runs `work`, which must be picklable, and keeps its results until asked."""

    def __init__(self, work: Callable[[], Iterable[Result]]) -> None:
        self._pipe, theirs = _CONTEXT.Pipe()
        self._process = _CONTEXT.Process(target=_serve, args=(theirs, os.getcwd()), daemon=True)
        self._work = work
        # A new Python imports from its directory first, which may be a stranger's project.
        with theirs, contextlib.chdir("/"), _interrupts_blocked():
            self._process.start()

    def begin(self) -> None:
        """Hand over the work. This may wait for the process to start, so start them all first."""
        with _expecting_worker():
            self._pipe.send(self._work)

    def receive(self) -> Result:
        """Wait for the next result."""
        with _expecting_worker():
            result: Result = self._pipe.recv()
        return result

    def close(self) -> None:
        """End the process, wherever it has got to."""
        self._process.kill()
        self._process.join()
        self._pipe.close()


@contextlib.contextmanager
def _expecting_worker() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError):
        raise ToolError("a worker process ended early: run the command again") from None


@contextlib.contextmanager
def _interrupts_blocked() -> Iterator[None]:
    """Block Ctrl-C, so that a process started in the block leaves it for its parent to handle."""
    resource_tracker.ensure_running()  # starting that unblocks the signal
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(pipe: Connection, directory: str) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    # Threads switch often, because the parent is idle while the sending thread waits to run.
    sys.setswitchinterval(0.001)
    with contextlib.suppress(EOFError, ConnectionError):  # the parent has gone
        work = pipe.recv()
        os.chdir(directory)
        backlog = _Backlog(pipe)
        for result in work():
            backlog.add(pickle.dumps(result))
        backlog.finish()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


class _Backlog:
    """Messages that a thread sends as the parent takes them. Adding waits while it is full."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe
        self._messages: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._size = 0
        self._shrunk = threading.Condition()
        threading.Thread(target=self._send, daemon=True).start()

    def add(self, message: bytes) -> None:
        with self._shrunk:
            self._size += len(message)
            self._messages.put(message)
            self._shrunk.wait_for(lambda: self._size < _BACKLOG_BYTES)

    def finish(self) -> None:
        with self._shrunk:
            self._shrunk.wait_for(lambda: self._size == 0)

    def _send(self) -> None:
        with contextlib.suppress(ConnectionError):  # the parent has gone
            while True:
                message = self._messages.get()
                self._pipe.send_bytes(message)
                with self._shrunk:
                    self._size -= len(message)
                    self._shrunk.notify()
