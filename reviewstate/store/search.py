"""Candidate rows for a search, newest first."""

from collections.abc import Iterator

from reviewstate.core import limits
from reviewstate.core.hints import NamedTuple
from reviewstate.store import sql
from reviewstate.store.transaction import Repository


class Scope(NamedTuple):
    session: str | None = None
    host: str | None = None
    project: str | None = None
    kind: str | None = None
    since: int = 0
    until: int = limits.INTEGER


class Row(NamedTuple):
    session: str
    sequence: int | None
    mail: str | None
    at: int
    kind: str
    text: str


class Search(Repository):
    def rows(
        self, table: str, scope: Scope, match: str, containing: str, newest: int | None = None
    ) -> Iterator[Row]:
        """Without `match` this scans: the whole table, or only its `newest` rows."""
        indexed, scan, end = {
            "chat": (sql.SEARCH_CHAT, sql.SCAN_CHAT, sql.SEARCH_CHAT_END),
            "mail": (sql.SEARCH_MAIL, sql.SCAN_MAIL, sql.SEARCH_MAIL_END),
        }[table]
        low, high = 0, self._db.value(end) or 0
        if table == "chat" and scope.session:
            low, high = (
                n or 0 for n in self._db.row(sql.SEARCH_SESSION_RANGE, session=scope.session)
            )
        escaped = containing.replace("!", "!!").replace("%", "!%").replace("_", "!_")
        rows = self._db.each(
            indexed if match else scan,
            **scope._asdict(),
            scoped=scope.session or scope.host or scope.project,
            match=match,
            like=f"%{escaped}%",
            low=max(low, high - newest) if newest else low,
            high=high,
        )
        return (Row(*row) for row in rows)
