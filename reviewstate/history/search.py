"""Searching transcripts and mail."""

from itertools import islice
from typing import NamedTuple

from reviewstate.core.errors import require_choice
from reviewstate.core.records import ENTRY_KINDS
from reviewstate.core.text.search import Query, Snippet
from reviewstate.store.db.database import Store
from reviewstate.store.db.transaction import Transaction
from reviewstate.store.repositories.search import Lookup, Row, Scope

# How far back a search that found no word looks for the text inside words.
_RECENT_ROWS = 10_000


class Hit(NamedTuple):
    session: str
    name: str | None
    sequence: int | None
    mail: str | None
    at: int
    kind: str
    snippet: str
    highlights: list[list[int]]


def search(
    store: Store, text: str, scope: Scope, limit: int, inside_words: bool = False
) -> list[Hit]:
    """Newest first. Whole words come before words that only start with the text."""
    if scope.kind is not None:
        require_choice("the kind", scope.kind, (*ENTRY_KINDS, "mail"))
    query = Query(text, whole_numbers=not inside_words)
    with store.read() as tx:
        scope = scope._replace(session=scope.session and tx.sessions.show(scope.session).id)
        finder = _Finder(tx, scope, limit)
        if inside_words:
            return finder.find(query, Lookup("", query.longest, folding=True))
        hits = finder.words(query)
        plain = query.without_sentence_marks()
        if not hits and plain.terms != query.terms:
            hits = finder.words(plain)
        if not hits and plain.match(False):
            lookup = Lookup("", plain.longest, not plain.longest.isascii(), _RECENT_ROWS)
            hits = finder.find(plain, lookup)
    return hits


class _Finder:
    def __init__(self, tx: Transaction, scope: Scope, limit: int) -> None:
        self.tx, self.scope, self.limit = tx, scope, limit
        self.tables = {None: ["chat", "mail"], "mail": ["mail"]}.get(scope.kind, ["chat"])

    def words(self, query: Query) -> list[Hit]:
        hits = self.find(query, Lookup(query.match(False), query.unindexed))
        if len(hits) < self.limit and query.match(True) != query.match(False):
            known = {hit[:4] for hit in hits}
            more = self.find(query, Lookup(query.match(True), query.unindexed))
            hits += [hit for hit in more if hit[:4] not in known]
        return hits[: self.limit]

    def find(self, query: Query, lookup: Lookup) -> list[Hit]:
        hits = []
        for table in self.tables:
            rows = self.tx.search.rows(table, self.scope, lookup)
            found = ((row, snippet) for row in rows if (snippet := _snippet(query, row)))
            for row, snippet in islice(found, self.limit):
                session = self.tx.sessions.find(row.session)
                name = session.name if session else None
                hits.append(
                    Hit(row.session, name, row.sequence, row.mail, row.at, row.kind, *snippet)
                )
        return sorted(hits, key=lambda hit: -hit.at)[: self.limit]


def _snippet(query: Query, row: Row) -> Snippet | None:
    found = query.snippet(row.text)
    return query.snippet(f"{row.text} {row.words}") if row.words and not found else found
