"""`search`: finding text in transcripts and mail."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from reviewstate.context import Context
from reviewstate.model.records import ENTRY_KINDS, Session
from reviewstate.reports.filters import project_named, require_host
from reviewstate.reports.query import Query, Snippet
from reviewstate.store.database import Store
from reviewstate.store.repositories.search import Candidate, Lookup, Scope
from reviewstate.store.transaction import Transaction
from reviewstate.util import clock
from reviewstate.util.errors import require_choice
from reviewstate.util.jsontext import Object
from reviewstate.util.paging import Page, first
from reviewstate.util.times import iso, parse_moment

# How far back a search that found no word looks for the text inside words.
_RECENT_ROWS = 10_000


class SearchFilters(NamedTuple):
    """What to search in, as a user types it. None leaves a field open."""

    session: str | None = None
    host: str | None = None
    project: str | None = None
    kind: str | None = None
    since: str | None = None
    until: str | None = None


class Hit(NamedTuple):
    """One match: an entry, which has a `sequence`, or an envelope, whose id is `mail`."""

    session: str
    name: str | None
    sequence: int | None
    mail: str | None
    at: int
    kind: str
    snippet: str
    # The start and end of each match in the snippet.
    highlights: list[list[int]]

    @property
    def place(self) -> tuple[str, int | None, str | None]:
        """What tells this entry or envelope from all others."""
        return self.session, self.sequence, self.mail

    def to_json(self) -> Object:
        """Return the hit as `search` prints it."""
        return {
            "session": self.session,
            "name": self.name,
            "sequence": self.sequence,
            "mail": self.mail,
            "at": iso(self.at),
            "kind": self.kind,
            "snippet": self.snippet,
            "highlights": self.highlights,
        }


def search(
    context: Context, text: str, filters: SearchFilters, *, limit: int, inside_words: bool = False
) -> Page[Hit]:
    """Find text in transcripts and mail, newest first."""
    with context.open_store() as store:
        scope = _scope(context, store, filters)
        return first(find(store, text, scope, limit + 1, inside_words), limit)


def find(
    store: Store,
    text: str,
    scope: Scope,
    limit: int,
    inside_words: bool = False,
    redacted: bool = False,
) -> list[Hit]:
    """Find text, newest first. Whole words come before words that only start with it.

    With `redacted`, secrets are neither shown nor matched.
    """
    if scope.kind is not None:
        require_choice("the kind", scope.kind, (*ENTRY_KINDS, "mail"))
    query = Query(text, whole_numbers=not inside_words)
    with store.read() as tx:
        if scope.session:
            scope = scope._replace(session=tx.sessions.show(scope.session).id)
        finder = _Finder(tx, scope, limit, redacted)
        if inside_words:
            return finder.find(query, Lookup(match="", containing=query.longest, folding=True))
        hits = list(_commits(tx, text.strip().lower(), scope))
        hits += finder.find_closest(query)
        return hits[:limit]


def _scope(context: Context, store: Store, filters: SearchFilters) -> Scope:
    now = clock.now()
    scope = Scope(host=filters.host, kind=filters.kind)
    if filters.session:
        scope = scope._replace(session=context.session(store, filters.session))
    if filters.since:
        scope = scope._replace(since=parse_moment(filters.since, now))
    if filters.until:
        scope = scope._replace(until=parse_moment(filters.until, now, day_end=True))
    with store.read() as tx:
        if filters.host is not None:
            require_host(tx, filters.host)
        if filters.project is not None:
            scope = scope._replace(project=project_named(tx, filters.project))
    return scope


def _commits(tx: Transaction, prefix: str, scope: Scope) -> Iterator[Hit]:
    """Find the sessions that made a commit, which their transcripts need not name."""
    if not re.fullmatch(r"[0-9a-f]{7,64}", prefix) or scope.kind not in (None, "event"):
        return
    for commit in tx.turns.commits(prefix):
        session = tx.sessions.show(commit.session)
        turn = tx.turns.get(commit.session, commit.turn)
        if turn is None or not scope.since <= turn.started_at <= scope.until:
            continue
        if _is_in_scope(session, scope):
            shown = commit.id[: max(12, len(prefix))]
            yield Hit(
                session=session.id,
                name=session.name,
                sequence=turn.sequence + 1,
                mail=None,
                at=turn.started_at,
                kind="event",
                snippet=f"{shown} {commit.subject} (committed in turn {turn.number})",
                highlights=[[0, len(prefix)]],
            )


def _is_in_scope(session: Session, scope: Scope) -> bool:
    return (
        scope.session in (None, session.id)
        and scope.host in (None, session.host)
        and scope.project in (None, session.project)
    )


class _Finder:
    """One search: the index proposes rows, and each is then checked against the query."""

    def __init__(self, tx: Transaction, scope: Scope, limit: int, redacted: bool) -> None:
        self.tx = tx
        self.scope = scope
        self.limit = limit
        self.redacted = redacted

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
        if self.scope.kind != "mail":
            hits += self._find_in("chat", query, lookup)
        if self.scope.kind in (None, "mail"):
            hits += self._find_in("mail", query, lookup)
        return sorted(hits, key=lambda hit: -hit.at)[: self.limit]

    def _find_in(self, table: str, query: Query, lookup: Lookup) -> list[Hit]:
        hits = []
        for row in self.tx.search.rows(table, self.scope, lookup):
            snippet = _snippet(query, row)
            if snippet is not None and self.redacted:
                snippet = _snippet(query, _without_secrets(row))
            if snippet is None:
                continue
            hits.append(self._hit(row, snippet))
            if len(hits) == self.limit:
                break
        return hits

    def _hit(self, row: Candidate, snippet: Snippet) -> Hit:
        session = self.tx.sessions.find(row.session)
        text, highlights = snippet
        return Hit(
            session=row.session,
            name=session.name if session else None,
            sequence=row.sequence,
            mail=row.mail,
            at=row.at,
            kind=row.kind,
            snippet=text,
            highlights=highlights,
        )


def _snippet(query: Query, row: Candidate) -> Snippet | None:
    found = query.snippet(row.text)
    if found is None and row.words:
        return query.snippet(f"{row.text} {row.words}")
    return found


def _without_secrets(row: Candidate) -> Candidate:
    from reviewstate.secrets.scan import redact  # slow to load, and only MCP needs it

    text = redact(row.text)
    if text != row.text:  # its extra words have the pieces of the secret
        return row._replace(text=text, words=None)
    if row.words:
        return row._replace(words=redact(row.words))
    return row
