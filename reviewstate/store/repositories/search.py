"""Candidate rows for a search, newest first."""

from collections.abc import Iterator
from typing import NamedTuple

from reviewstate.core import limits
from reviewstate.store.db import sql
from reviewstate.store.db.transaction import Repository
from reviewstate.store.repositories.chat import IMPORTED_IDS, LIVE_IDS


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
    words: str | None


class Lookup(NamedTuple):
    """Without `match`, for the index, this is a scan: of all rows, or only the `newest`."""

    match: str
    containing: str
    # Whether `containing` may stand there with other accents, or in another case.
    folding: bool = False
    newest: int | None = None


class Search(Repository):
    def rows(self, table: str, scope: Scope, lookup: Lookup) -> Iterator[Row]:
        match, containing, folding, newest = lookup
        indexed, scan, end = {
            "chat": (sql.SEARCH_CHAT, sql.SCAN_CHAT, sql.SEARCH_CHAT_END),
            "mail": (sql.SEARCH_MAIL, sql.SCAN_MAIL, sql.SEARCH_MAIL_END),
        }[table]
        first, last = 0, LIVE_IDS["high"]
        if table == "chat" and scope.session:
            first, last = (
                n or 0 for n in self._db.row(sql.SEARCH_SESSION_RANGE, session=scope.session)
            )
        escaped = containing.replace("!", "!!").replace("%", "!%").replace("_", "!_")
        terms = scope._asdict() | {"match": match, "like": f"%{escaped}%", "folding": folding}
        terms["scoped"] = scope.session or scope.host or scope.project
        for ids in (LIVE_IDS, IMPORTED_IDS):
            high = self._db.value(end, low=max(first, ids["low"]), high=min(last, ids["high"]))
            if high is not None:
                low = max(first, ids["low"], high - newest if newest else 0)
                yield from map(
                    Row._make,
                    self._db.each(indexed if match else scan, **terms, low=low, high=high),
                )
