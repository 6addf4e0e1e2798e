"""Reading an import's transcripts on several cores, ahead of the one process that stores them."""

import contextlib
import functools
import os
import traceback
from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING, NamedTuple

from reviewstate.config.load import Config
from reviewstate.hosts import load_host
from reviewstate.hosts.base import Host
from reviewstate.model.transcripts import Cursor
from reviewstate.store.words import extra_words_of
from reviewstate.transcripts.capture import Batch, read_batches
from reviewstate.util import limits

if TYPE_CHECKING:
    from reviewstate.util.workers import Worker


# Less than this is read in about the time that workers take to start.
_WORTH_WORKERS = 8 * limits.MIB
# This many keep the storing process busy, and more would only take memory.
_MOST_WORKERS = 3


class Reading(NamedTuple):
    """A transcript, and where its reading starts."""

    location: str
    cursor: Cursor


_Message = tuple[Reading, Batch | Exception]


class ReadAhead:
    """Reads transcripts into batches: in worker processes if `start` named them, or else here."""

    def __init__(self, host: Host, config: Config) -> None:
        self._host = host
        self._config = config
        self._workers: list[Worker[_Message]] = []
        self._worker_of: dict[Reading, Worker[_Message]] = {}

    def start(self, readings: list[Reading]) -> None:
        """Start workers on transcripts, given in the order in which they will be asked for.

        The caller may skip any of them later.
        """
        shares = _shares(readings)
        if not shares:
            return
        # Imported late, because multiprocessing is slow to load and only large imports need it.
        from reviewstate.util.workers import Worker

        # If the system refuses another process, this one reads the rest itself.
        with contextlib.suppress(OSError):
            for share in shares:
                worker = Worker(functools.partial(_work, self._host.name, self._config, share))
                self._workers.append(worker)
                self._worker_of |= dict.fromkeys(share, worker)
        for worker in self._workers:
            worker.begin()

    def batches(self, reading: Reading) -> Generator[Batch, None, None]:
        """Yield a transcript's batches, and raise any error that reading it raised."""
        worker = self._worker_of.pop(reading, None)
        if worker is None:
            yield from _read(self._host, self._config, reading)
            return
        while True:
            sent_for, result = worker.receive()
            if sent_for != reading:  # the caller skipped it, or gave it up halfway
                continue
            if isinstance(result, Exception):
                raise result
            yield result
            if result.last:
                return

    def close(self) -> None:
        """End the workers."""
        for worker in self._workers:
            worker.close()


def _shares(readings: list[Reading]) -> list[list[Reading]]:
    """Divide the transcripts evenly by size among workers, or among none if that is no faster."""
    sizes = {reading: _unread_bytes(reading) for reading in readings}
    count = min(_cores(), _MOST_WORKERS)
    if count < 2 or sum(sizes.values()) < _WORTH_WORKERS:
        return []
    shares: list[list[Reading]] = [[] for _ in range(count)]
    loads = [0] * count
    for reading, size in sizes.items():
        if size:
            lightest = loads.index(min(loads))
            shares[lightest].append(reading)
            loads[lightest] += size
    return [share for share in shares if share]


def _unread_bytes(reading: Reading) -> int:
    try:
        return max(0, os.path.getsize(reading.location) - reading.cursor.position)
    except (OSError, ValueError):  # not every location is a file
        return 0


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _read(host: Host, config: Config, reading: Reading) -> Iterator[Batch]:
    with contextlib.closing(host.transcripts.open(reading.location, reading.cursor)) as source:
        yield from read_batches(source, reading.location, config, reading.cursor)


def _work(host_name: str, config: Config, readings: list[Reading]) -> Iterator[_Message]:
    """Read transcripts in a worker process, and yield each batch or error for the parent."""
    host = load_host(host_name)
    for reading in readings:
        try:
            for batch in _read(host, config, reading):
                words = {key: extra_words_of(entry) for key, entry in batch.entries}
                yield reading, batch._replace(words=words)
        except Exception as error:
            # A traceback is not pickled, and the log of a bug needs it.
            error.add_note(traceback.format_exc())
            yield reading, error
