"""Which sessions are running, and what each carries from one hook to the next."""

from itertools import islice
from typing import NamedTuple

from reviewstate.core.records import Presence
from reviewstate.core.times import DAY
from reviewstate.store.db import sql
from reviewstate.store.db.transaction import Repository
from reviewstate.system import clock, process


class Run(NamedTuple):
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
    """A process shared by many sessions says little about one, which therefore also times out."""
    if presence.shared and clock.now() - presence.seen_at > DAY:
        return False
    return process.is_alive(presence.process)


class Presences(Repository):
    def get(self, session_id: str) -> Presence | None:
        row = self._db.row(sql.PRESENCE_GET, session=session_id)
        return Presence(*row) if row else None

    def all(self) -> list[Presence]:
        return [Presence(*row) for row in self._db.rows(sql.PRESENCE_LIST)]

    def running(self, session_id: str) -> Presence | None:
        presence = self.get(session_id)
        return presence if presence and is_running(presence) else None

    def running_named(self, name: str) -> list[Presence]:
        rows = self._db.rows(sql.PRESENCE_NAMED, name=name)
        return [presence for row in rows if is_running(presence := Presence(*row))]

    def of_process(self, token: str) -> list[Presence]:
        rows = self._db.rows(sql.PRESENCE_OF_PROCESS, process=token)
        return [presence for row in rows if is_running(presence := Presence(*row))]

    def ringing(self, limit: int) -> list[Presence]:
        """Busy sessions with unread mail."""
        return [Presence(*row) for row in islice(self._db.each(sql.PRESENCE_RINGING), limit)]

    def save(self, presence: Presence) -> None:
        seen = presence._replace(seen_at=clock.now())
        self._db.change(sql.PRESENCE_PUT, **seen._asdict(), session=presence.id, nudged=0)
        self._db.mail_moved = True

    def remove(self, session_id: str) -> None:
        self._db.change(sql.PRESENCE_REMOVE, session=session_id)
        self._db.mail_moved = True

    def check_bell(self) -> None:
        self._db.mail_moved = True

    def set_nudged(self, session_id: str, nudged: bool) -> bool:
        """False if it was so already."""
        return bool(self._db.change(sql.PRESENCE_NUDGE, session=session_id, nudged=nudged))

    def set_waiter(self, session_id: str, token: str | None) -> None:
        self._db.change(sql.PRESENCE_WAITER, session=session_id, waiter=token)

    def run(self, session_id: str) -> Run:
        return Run(*(self._db.row(sql.RUN_GET, session=session_id) or ()))

    def save_run(self, session_id: str, run: Run) -> None:
        self._db.change(sql.RUN_PUT, session=session_id, **run._asdict())

    def raise_hops(self, session_id: str, hops: int) -> None:
        self._db.change(sql.RUN_RAISE_HOPS, session=session_id, hops=hops)
