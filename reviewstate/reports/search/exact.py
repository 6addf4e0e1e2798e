"""Finding the entries and the mail that have every term as it was typed, the newest first."""

import math
from collections import Counter

from reviewstate.model.records import ENTRY_KINDS
from reviewstate.reports.search.hit import Hit, hit_in, without_secrets
from reviewstate.reports.search.query import Query, Snippet
from reviewstate.store.repositories.search import Candidate, Lookup, Scope
from reviewstate.store.transaction import Transaction

# How far back a search that found no word looks for the text inside words.
_RECENT_ROWS = 10_000


class ExactSearch:
    """One search: the index proposes rows, and each is then checked against the query."""

    def __init__(
        self,
        tx: Transaction,
        scope: Scope,
        limit: int,
        redacted: bool,
        per_session: float = math.inf,
    ) -> None:
        self.tx = tx
        self.scope = scope
        self.limit = limit
        self.redacted = redacted
        self.per_session = per_session

    def find_closest(self, query: Query) -> list[Hit]:
        """Try the words as typed, then without punctuation, then inside recent words."""
        hits = self.find_words(query)
        if hits:
            return hits
        plain = query.without_punctuation()
        if plain.terms != query.terms:
            hits = self.find_words(plain)
        if hits or not plain.match(prefixes=False):
            return hits
        recent = Lookup(
            match="",
            containing=plain.longest,
            folding=not plain.longest.isascii(),
            newest=_RECENT_ROWS,
        )
        return self.find(plain, recent)

    def find_words(self, query: Query) -> list[Hit]:
        """Find whole words in the index, and fill up with words that start with them."""
        whole_words = query.match(prefixes=False)
        prefixes = query.match(prefixes=True)
        hits = self.find(query, Lookup(match=whole_words, containing=query.unindexed))
        if len(hits) < self.limit and prefixes != whole_words:
            known = {hit.place for hit in hits}
            more = self.find(query, Lookup(match=prefixes, containing=query.unindexed))
            hits += [hit for hit in more if hit.place not in known]
        return hits[: self.limit]

    def find(self, query: Query, lookup: Lookup) -> list[Hit]:
        """Return the newest of the lookup's rows that really match."""
        hits = []
        if any(map(self.scope.takes, ENTRY_KINDS)):
            hits += self._find_in("chat", query, lookup)
        if self.scope.takes("mail"):
            hits += self._find_in("mail", query, lookup)
        return sorted(hits, key=lambda hit: -hit.at)[: self.limit]

    def _find_in(self, table: str, query: Query, lookup: Lookup) -> list[Hit]:
        hits = []
        counts: Counter[str] = Counter()
        for row in self.tx.search.rows(table, self.scope, lookup):
            if counts[row.session] >= self.per_session:
                continue
            snippet = _snippet(query, row)
            if snippet is not None and self.redacted:
                snippet = _snippet(query, without_secrets(row))
            if snippet is None:
                continue
            hits.append(hit_in(self.tx, row, snippet))
            counts[row.session] += 1
            if len(hits) == self.limit:
                break
        return hits


def _snippet(query: Query, row: Candidate) -> Snippet | None:
    found = query.snippet(row.text)
    if found is None and row.words:
        return query.snippet(f"{row.text} {row.words}")
    return found
