"""Which sessions are running, and what each carries from one hook to the next."""

from itertools import islice
from typing import NamedTuple

from reviewstate.model.records import Presence
from reviewstate.store import sql
from reviewstate.store.executor import Repository, Row, to_record
from reviewstate.util import clock, process
from reviewstate.util.times import DAY


class Run(NamedTuple):
    """What a session carries from one hook to the next."""

    hops: int = 0
    # Stops blocked in a row, for the gate and for mail together.
    blocks: int = 0
    # What the agent answered before the gate sent it back.
    earlier_answer: str | None = None
    # How much of an answer that accumulates over blocks has been dealt with.
    said: int = 0
    # The last transcript entry before the run: nothing up to it is the run's answer.
    since: int = 0


def is_running(presence: Presence) -> bool:
    """Say whether a session's process is alive.

    A process shared by many sessions says little about one, which therefore also times out.
    """
    if presence.shared and clock.now() - presence.seen_at > DAY:
        return False
    return process.is_alive(presence.process)


class Presences(Repository):
    """The sessions that were running when last heard from, and their runs."""

    def get(self, session_id: str) -> Presence | None:
        """Return what was last heard from a session, whether or not it still runs."""
        row = self._db.row(sql.PRESENCE_GET, session=session_id)
        return to_record(Presence, row) if row else None

    def all(self) -> list[Presence]:
        """List every presence, also those whose process has died."""
        return [to_record(Presence, row) for row in self._db.rows(sql.PRESENCE_LIST)]

    def running(self, session_id: str) -> Presence | None:
        """Return the session's presence if it still runs."""
        presence = self.get(session_id)
        if presence and is_running(presence):
            return presence
        return None

    def running_named(self, name: str) -> list[Presence]:
        """List the running sessions with this name."""
        rows = self._db.rows(sql.PRESENCE_NAMED, name=name)
        return _running(rows)

    def of_process(self, token: str) -> list[Presence]:
        """List the running sessions of one process, the last heard from first."""
        rows = self._db.rows(sql.PRESENCE_OF_PROCESS, process=token)
        return _running(rows)

    def ringing(self, limit: int) -> list[Presence]:
        """List the busy sessions that have unread mail."""
        rows = islice(self._db.each(sql.PRESENCE_RINGING), limit)
        return [to_record(Presence, row) for row in rows]

    def save(self, presence: Presence) -> None:
        """Record that a session was heard from just now."""
        seen = presence._replace(seen_at=clock.now())
        self._db.change(sql.PRESENCE_PUT, **seen._asdict(), session=presence.id, nudged=0)
        self._db.mail_moved = True
        self._db.to_poke.add(presence.id)

    def remove(self, session_id: str) -> None:
        """Record that a session has ended."""
        self._db.change(sql.PRESENCE_REMOVE, session=session_id)
        self._db.mail_moved = True
        self._db.to_poke.add(session_id)

    def set_ended_in(self, session_id: str, token: str) -> None:
        """Record that this session was the last to end in a process."""
        self.take_ended_in(token)
        self._db.change(sql.RUN_END_IN, session=session_id, ended_in=token)

    def take_ended_in(self, token: str) -> str | None:
        """Return the session that was the last to end in a process, and forget that."""
        session_id: str | None = self._db.value(sql.RUN_ENDED_IN, ended_in=token)
        if session_id:
            self._db.change(sql.RUN_END_IN, session=session_id, ended_in=None)
        return session_id

    def check_bell(self) -> None:
        """Make the commit set the doorbell to match the mail."""
        self._db.mail_moved = True

    def set_nudged(self, session_id: str, nudged: bool) -> bool:
        """Record whether the session was nudged to read its mail, and say if that is news."""
        return bool(self._db.change(sql.PRESENCE_NUDGE, session=session_id, nudged=nudged))

    def set_waiter(self, session_id: str, token: str | None) -> None:
        """Record which process waits to wake the session."""
        self._db.change(sql.PRESENCE_WAITER, session=session_id, waiter=token)

    def run(self, session_id: str) -> Run:
        """Return the session's run, or a new one."""
        row = self._db.row(sql.RUN_GET, session=session_id)
        if row is None:
            return Run()
        return to_record(Run, row)

    def save_run(self, session_id: str, run: Run) -> None:
        """Store the session's run."""
        self._db.change(sql.RUN_PUT, session=session_id, **run._asdict())

    def raise_hops(self, session_id: str, hops: int) -> None:
        """Raise the run's hop count to at least `hops`."""
        self._db.change(sql.RUN_RAISE_HOPS, session=session_id, hops=hops)


def _running(rows: list[Row]) -> list[Presence]:
    found = [to_record(Presence, row) for row in rows]
    return [presence for presence in found if is_running(presence)]
