"""The totals that `status` shows, what sums up a session, and when prune last ran."""

import json
from typing import NamedTuple

from reviewstate.model.records import Entry
from reviewstate.model.turns import Commit, Turn
from reviewstate.store import sql
from reviewstate.store.executor import Repository, to_record


class UnreadMail(NamedTuple):
    """How much mail waits at one address."""

    address: str
    name: str | None
    unread: int


class BlockedSession(NamedTuple):
    """A session that waits for the person."""

    session: str
    name: str | None


class OverBudgetFinding(NamedTuple):
    """A finding that came back too often in one session."""

    session: str
    name: str | None
    fingerprint: str
    rule: str
    file: str
    message: str
    severity: str | None


class Savings(NamedTuple):
    """How many bytes verdict reviewers were sent, and how many they were spared."""

    follow_ups: int
    sent_bytes: int
    saved_by_cache: int
    saved_by_follow_ups: int


class Overview(Repository):
    """Questions about the store as a whole."""

    def unread(self) -> list[UnreadMail]:
        """List the mailboxes that hold unread mail, the fullest first."""
        return [to_record(UnreadMail, row) for row in self._db.rows(sql.OVERVIEW_UNREAD)]

    def reviews(self) -> tuple[int, int]:
        """Count the reviews that were run, and those that the cache saved."""
        row = self._db.one(sql.OVERVIEW_REVIEWS)
        return row["run"], row["saved"]

    def savings(self) -> Savings:
        """Add up what was sent and what was spared."""
        row = self._db.one(sql.OVERVIEW_SAVINGS)
        return Savings(**{name: int(row[name]) for name in Savings._fields})

    def blocked(self) -> list[BlockedSession]:
        """List the unarchived sessions that wait for the person."""
        return [to_record(BlockedSession, row) for row in self._db.rows(sql.OVERVIEW_BLOCKED)]

    def over_budget(self, since: int) -> list[OverBudgetFinding]:
        """List the findings still over budget in the ledgers that were active after `since`."""
        rows = self._db.rows(sql.OVERVIEW_OVER_BUDGET, since=since)
        return [to_record(OverBudgetFinding, row) for row in rows]

    def turns(self, session_id: str) -> list[Turn]:
        """List a session's turns, oldest first."""
        rows = self._db.rows(sql.OVERVIEW_TURNS, session=session_id)
        return [to_record(Turn, row) for row in rows]

    def commits(self, session_id: str) -> list[Commit]:
        """List the commits that a session made, oldest first."""
        rows = self._db.rows(sql.OVERVIEW_COMMITS, session=session_id)
        return [to_record(Commit, row) for row in rows]

    def edit_events(self, session_id: str, after: int) -> list[Entry]:
        """List the entries whose event may name files or an error, without their text."""
        rows = self._db.rows(sql.OVERVIEW_EDIT_EVENTS, session=session_id, after=after)
        return [Entry("event", "", at=row["at"], event=json.loads(row["event"])) for row in rows]

    def last_answer(self, session_id: str) -> str | None:
        """Return the last thing that a session's agent said."""
        text: str | None = self._db.value(sql.OVERVIEW_LAST_ANSWER, session=session_id)
        return text

    def pruned_at(self) -> int | None:
        """Return the time of the last prune, if there was one."""
        at: int | None = self._db.value(sql.FACT_GET, name="pruned_at")
        return at

    def unerased_purge(self) -> int | None:
        """Return the time of the last purge, if the file may still hold traces of its session."""
        purged_at: int | None = self._db.value(sql.OVERVIEW_LAST_PURGE)
        if purged_at == self._db.value(sql.FACT_GET, name="erased_purge"):
            return None
        return purged_at

    def set_erased(self, purged_at: int) -> None:
        """Record that no trace is left of the purges up to this one."""
        self._db.change(sql.FACT_PUT, name="erased_purge", value=purged_at)

    def set_pruned_at(self, at: int) -> None:
        """Record the time of a prune."""
        self._db.change(sql.FACT_PUT, name="pruned_at", value=at)
