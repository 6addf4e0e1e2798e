"""Taking mail. A reader claims it, writes it out, and only then marks it read."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from reviewstate.model.records import USER, Envelope
from reviewstate.store import sql
from reviewstate.store.executor import Repository, Row, to_record
from reviewstate.store.repositories.envelopes import Envelopes
from reviewstate.store.repositories.presence import Presences
from reviewstate.util import clock, process
from reviewstate.util.times import MINUTE


class Wait(NamedTuple):
    """A process that waits for the answer to an ask."""

    ask: str
    target: str
    process: str
    until: int


def is_claimed(claimed_by: str | None, claimed_at: int | None) -> bool:
    """Say whether a claim holds: it is under a minute old, and its process is alive."""
    if claimed_by is None:
        return False
    # `abs`, so that a clock that stepped back cannot make a claim last for ever.
    age = abs(clock.now() - (claimed_at or 0))
    return age < MINUTE and process.is_alive(claimed_by)


class Inbox(Repository):
    """Unread mail, the claims on it, and the waits for answers."""

    def available(self, address: str, limit: int | None = None) -> list[Envelope]:
        """List the unread mail that no other reader has claimed, in send order."""
        ids = [row["id"] for row in islice(self._unclaimed(address), limit)]
        envelopes = Envelopes(self._db)
        return [envelopes.show(mail_id) for mail_id in ids]

    def has_urgent(self, address: str) -> bool:
        """Say whether any available mail should make a stopped agent go on."""
        return any(row["urgent"] for row in self._unclaimed(address))

    def has_unread_urgent(self, address: str) -> bool:
        """Like `has_urgent`, but also count what a claim or a wait keeps from being available."""
        return any(row["urgent"] for row in self._db.each(sql.MAIL_UNREAD, recipient=address))

    def claim(self, mail: Iterable[Envelope]) -> None:
        """Keep other readers from this mail while this process writes it out."""
        owner = process.own_token()
        now = clock.now()
        for envelope in mail:
            self._db.change(sql.MAIL_CLAIM, id=envelope.id, claimed_by=owner, claimed_at=now)

    def release(self, mail: Iterable[Envelope]) -> None:
        """Give claimed mail back unread."""
        for envelope in mail:
            self._db.change(sql.MAIL_CLAIM, id=envelope.id, claimed_by=None, claimed_at=None)

    def mark_read(self, mail: Iterable[Envelope], counts_hop: bool = True) -> None:
        """Mark mail as read. With `counts_hop`, urgent mail also raises its reader's hop count."""
        for envelope in mail:
            self._db.mail_moved = True
            self._db.to_poke.add(envelope.to)
            now = clock.now()
            was_unread = self._db.change(sql.MAIL_MARK_READ, id=envelope.id, read_at=now)
            self._db.change(sql.SESSION_TOUCH, id=envelope.to, at=now)
            if was_unread and counts_hop and envelope.urgent and envelope.to != USER:
                Presences(self._db).raise_hops(envelope.to, envelope.hops + 1)

    def waits(self, address: str) -> list[Wait]:
        """List the waits of this address that have neither timed out nor lost their process."""
        found = [to_record(Wait, row) for row in self._db.rows(sql.WAIT_LIST, asker=address)]
        return [
            wait for wait in found if wait.until > clock.now() and process.is_alive(wait.process)
        ]

    def begin_wait(self, ask: Envelope, until: int) -> None:
        """Record that this process waits for the answer to `ask`."""
        wait = Wait(ask=ask.id, target=ask.to, process=process.own_token(), until=until)
        self._db.change(sql.WAIT_ADD, asker=ask.sender, **wait._asdict())

    def end_wait(self, ask_id: str) -> None:
        """Forget a wait, so that its answer is ordinary mail."""
        self._db.change(sql.WAIT_REMOVE, ask=ask_id)

    def _unclaimed(self, address: str) -> Iterator[Row]:
        awaited: set[str] | None = None
        for row in self._db.each(sql.MAIL_UNREAD, recipient=address):
            # An urgent reply belongs to the `ask` that is waiting for it.
            if row["kind"] == "reply" and row["urgent"]:
                if awaited is None:
                    awaited = {wait.ask for wait in self.waits(address)}
                if awaited.intersection(json.loads(row["in_reply_to"])):
                    continue
            if not is_claimed(row["claimed_by"], row["claimed_at"]):
                yield row
