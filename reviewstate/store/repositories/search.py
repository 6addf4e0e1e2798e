"""Candidate rows for a search, newest first."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reviewstate.store import sql
from reviewstate.store.executor import Repository, sql_list, to_record
from reviewstate.store.repositories.chat import IMPORTED_IDS, LIVE_IDS
from reviewstate.util import limits

# A noncharacter, which no text should have.
_MARK = "\ufdd0"
# For each table: through the index, by a scan, and for the highest id in a range.
_STATEMENTS = {
    "chat": (sql.SEARCH_CHAT, sql.SCAN_CHAT, sql.SEARCH_CHAT_END),
    "mail": (sql.SEARCH_MAIL, sql.SCAN_MAIL, sql.SEARCH_MAIL_END),
}


class Scope(NamedTuple):
    """The sessions, kind and times that a search is confined to."""

    session: str | None = None
    host: str | None = None
    projects: Sequence[str] | None = None
    kinds: Sequence[str] | None = None
    since: int = 0
    until: int = limits.INTEGER

    def takes(self, kind: str) -> bool:
        """Tell whether a kind of entry, or `mail`, is to be searched."""
        return self.kinds is None or kind in self.kinds


class Scored(NamedTuple):
    """An entry that has some of a search's words. A higher score is a better match."""

    id: int
    session: str
    score: float


class Candidate(NamedTuple):
    """A transcript entry, which has a `sequence`, or an envelope, whose id is `mail`."""

    session: str
    sequence: int | None
    mail: str | None
    at: int
    kind: str
    text: str
    words: str | None


class Lookup(NamedTuple):
    """How to find candidates: by `match` in the index, else by a scan of all or the `newest`."""

    match: str
    containing: str
    # Whether `containing` may stand there with other accents, or in another case.
    folding: bool = False
    newest: int | None = None


class Search(Repository):
    """The rows that may match a search. The caller checks each against the query."""

    def rows(self, table: str, scope: Scope, lookup: Lookup) -> Iterator[Candidate]:
        """Yield candidates from `chat` or `mail`, newest first and live ones before imported."""
        indexed, scan, end = _STATEMENTS[table]
        statement = indexed if lookup.match else scan
        first, last = self._id_range(table, scope)
        escaped = lookup.containing.replace("!", "!!").replace("%", "!%").replace("_", "!_")
        terms = _parameters(scope) | {
            "match": lookup.match,
            "like": f"%{escaped}%",
            "folding": lookup.folding,
        }
        for ids in (LIVE_IDS, IMPORTED_IDS):
            low = max(first, ids["low"])
            high = self._db.value(end, low=low, high=min(last, ids["high"]))
            if high is None:
                continue
            if lookup.newest:
                low = max(low, high - lookup.newest)
            for row in self._db.each(statement, **terms, low=low, high=high):
                yield to_record(Candidate, row)

    def count_said(self, match: str, limit: int) -> int:
        """Count the prompts and answers that match, up to a limit."""
        return int(self._db.value(sql.SEARCH_SPEECH_COUNT, match=match, limit=limit))

    def said(self, match: str, scope: Scope, limit: int) -> list[Scored]:
        """Score the newest prompts and answers that match, and list them, the best first."""
        rows = self._db.rows(sql.SEARCH_SPEECH, **_parameters(scope), match=match, limit=limit)
        return list(map(Scored._make, rows))

    def with_matched_words(self, match: str, entry_id: int) -> tuple[Candidate, list[str]]:
        """Return an entry that `said` gave, and the words that matched, as it spells them."""
        row = self._db.one(sql.SEARCH_SPEECH_ROW, match=match, id=entry_id, mark=_MARK)
        marked = row["marked_text"] if _MARK in row["marked_text"] else row["marked_words"] or ""
        return to_record(Candidate, row), marked.split(_MARK)[1::2]

    def _id_range(self, table: str, scope: Scope) -> tuple[int, int]:
        if table != "chat" or not scope.session:
            return 0, LIVE_IDS["high"]
        row = self._db.one(sql.SEARCH_SESSION_RANGE, session=scope.session)
        if row["first"] is None:
            return 0, 0
        return row["first"], row["last"]


def _parameters(scope: Scope) -> dict[str, object]:
    return scope._asdict() | {
        "projects": sql_list(scope.projects),
        "kinds": sql_list(scope.kinds),
        "scoped": scope.session or scope.host or sql_list(scope.projects),
    }
