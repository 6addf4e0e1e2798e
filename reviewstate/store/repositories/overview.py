"""The totals that `status` shows, and the time of the last prune."""

from typing import Any

from reviewstate.store.db import sql
from reviewstate.store.db.transaction import Repository


class Overview(Repository):
    def unread(self) -> list[Any]:
        """Address, name and count, fullest mailbox first."""
        return self._db.rows(sql.OVERVIEW_UNREAD)

    def reviews(self) -> tuple[int, int]:
        """How many were run, and how many the cache saved."""
        run, saved = self._db.row(sql.OVERVIEW_REVIEWS)
        return run, saved

    def blocked(self) -> list[Any]:
        """Id and name."""
        return self._db.rows(sql.OVERVIEW_BLOCKED)

    def over_budget(self, since: int) -> list[Any]:
        """Session id and name, then fingerprint, rule, file and message."""
        return self._db.rows(sql.OVERVIEW_OVER_BUDGET, since=since)

    def pruned_at(self) -> int | None:
        at: int | None = self._db.value(sql.FACT_GET, name="pruned_at")
        return at

    def has_purged_since_prune(self) -> bool:
        return (self._db.value(sql.OVERVIEW_LAST_PURGE) or 0) > (self.pruned_at() or 0)

    def set_pruned_at(self, at: int) -> None:
        self._db.change(sql.FACT_PUT, name="pruned_at", value=at)
