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
# So many keep the writer busy, and more would only take memory.
_MOST_WORKERS = 3


class Reading(NamedTuple):
    """A transcript, and where its reading starts."""

    location: str
    cursor: Cursor


_Message = tuple[Reading, Batch | Exception]


class ReadAhead:
    """Gives the batches of any job. Those of the jobs that were announced come from workers."""

    def __init__(self, host: Host, config: Config) -> None:
        self._host = host
        self._config = config
        self._workers: list[Worker[_Message]] = []
        self._worker_of: dict[Reading, Worker[_Message]] = {}

    def start(self, jobs: list[Reading]) -> None:
        """Announce jobs in the order in which they will be read. Any may be left out later."""
        shares = _shares(jobs)
        if not shares:
            return
        from reviewstate.util.workers import Worker

        # Where no more processes are to be had, this one reads the rest.
        with contextlib.suppress(OSError):
            for share in shares:
                worker = Worker(functools.partial(_work, self._host.name, self._config, share))
                self._workers.append(worker)
                self._worker_of |= dict.fromkeys(share, worker)
        for worker in self._workers:
            worker.begin()

    def batches(self, job: Reading) -> Generator[Batch, None, None]:
        """Yield a job's batches, and raise what its reading raised."""
        worker = self._worker_of.pop(job, None)
        if worker is None:
            yield from _read(self._host, self._config, job)
            return
        while True:
            sent_for, result = worker.receive()
            if sent_for != job:  # one that was left out, or given up halfway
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


def _shares(jobs: list[Reading]) -> list[list[Reading]]:
    """Deal the jobs so that the workers keep abreast, or deal none if this process is enough."""
    sizes = {job: _unread_bytes(job) for job in jobs}
    count = min(_cores(), _MOST_WORKERS)
    if count < 2 or sum(sizes.values()) < _WORTH_WORKERS:
        return []
    shares: list[list[Reading]] = [[] for _ in range(count)]
    loads = [0] * count
    for job, size in sizes.items():
        if size:
            lightest = loads.index(min(loads))
            shares[lightest].append(job)
            loads[lightest] += size
    return [share for share in shares if share]


def _unread_bytes(job: Reading) -> int:
    try:
        return max(0, os.path.getsize(job.location) - job.cursor.position)
    except (OSError, ValueError):  # not every location is a file
        return 0


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _read(host: Host, config: Config, job: Reading) -> Iterator[Batch]:
    with contextlib.closing(host.transcripts.open(job.location, job.cursor)) as source:
        yield from read_batches(source, job.location, config, job.cursor)


def _work(host_name: str, config: Config, jobs: list[Reading]) -> Iterator[_Message]:
    host = load_host(host_name)
    for job in jobs:
        try:
            for batch in _read(host, config, job):
                words = {key: extra_words_of(entry) for key, entry in batch.entries}
                yield job, batch._replace(words=words)
        except Exception as error:
            # A traceback is not pickled, and the log of a bug needs it.
            error.add_note(traceback.format_exc())
            yield job, error
