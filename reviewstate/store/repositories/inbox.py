"""Taking mail. A reader claims it, writes it out, and only then marks it read."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from reviewstate.core.records import USER, Envelope
from reviewstate.core.times import MINUTE
from reviewstate.store.db import sql
from reviewstate.store.db.transaction import Repository
from reviewstate.system import clock, process


class Wait(NamedTuple):
    ask: str
    target: str
    process: str
    until: int


def is_claimed(claimed_by: str | None, claimed_at: int | None) -> bool:
    # `abs`, so that a clock that stepped back cannot make a claim last for ever.
    if claimed_by is None or abs(clock.now() - (claimed_at or 0)) >= MINUTE:
        return False
    return process.is_alive(claimed_by)


class Inbox(Repository):
    def available(self, address: str, limit: int | None = None) -> list[Envelope]:
        ids = [mail_id for mail_id, _ in islice(self._unclaimed(address), limit)]
        return [self._tx.mail.show(mail_id) for mail_id in ids]

    def has_urgent(self, address: str) -> bool:
        return any(urgent for _, urgent in self._unclaimed(address))

    def claim(self, mail: Iterable[Envelope]) -> None:
        owner, now = process.own_token(), clock.now()
        for envelope in mail:
            self._db.change(sql.MAIL_CLAIM, id=envelope.id, claimed_by=owner, claimed_at=now)

    def release(self, mail: Iterable[Envelope]) -> None:
        for envelope in mail:
            self._db.change(sql.MAIL_CLAIM, id=envelope.id, claimed_by=None, claimed_at=None)

    def mark_read(self, mail: Iterable[Envelope], steers: bool = True) -> None:
        for envelope in mail:
            self._db.mail_moved = True
            fresh = self._db.change(sql.MAIL_MARK_READ, id=envelope.id, read_at=clock.now())
            self._tx.sessions.touch(envelope.to)
            if fresh and steers and envelope.urgent and envelope.to != USER:
                self._tx.presence.raise_hops(envelope.to, envelope.hops + 1)

    def waits(self, address: str) -> list[Wait]:
        found = [Wait(*row) for row in self._db.rows(sql.WAIT_LIST, asker=address)]
        return [
            wait for wait in found if wait.until > clock.now() and process.is_alive(wait.process)
        ]

    def begin_wait(self, ask: Envelope, until: int) -> None:
        wait = Wait(ask.id, ask.to, process.own_token(), until)
        self._db.change(sql.WAIT_ADD, asker=ask.sender, **wait._asdict())

    def end_wait(self, ask_id: str) -> None:
        self._db.change(sql.WAIT_REMOVE, ask=ask_id)

    def _unclaimed(self, address: str) -> Iterator[tuple[str, bool]]:
        awaited: set[str] | None = None
        for mail_id, kind, urgent, answers, *claim in self._db.each(
            sql.MAIL_UNREAD, recipient=address
        ):
            if kind == "reply" and urgent:  # it belongs to the `ask` that is waiting for it
                awaited = {w.ask for w in self.waits(address)} if awaited is None else awaited
                if awaited.intersection(json.loads(answers)):
                    continue
            if not is_claimed(*claim):
                yield mail_id, bool(urgent)
