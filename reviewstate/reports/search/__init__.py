"""`search`: finding what was said and done, for people and for MCP alike."""

import itertools
import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from reviewstate.config import paths
from reviewstate.context import Context
from reviewstate.model.records import ENTRY_KINDS
from reviewstate.reports.filters import projects_named, require_host
from reviewstate.reports.search.commits import behind_commit
from reviewstate.reports.search.exact import ExactSearch
from reviewstate.reports.search.hit import Hit
from reviewstate.reports.search.query import Query
from reviewstate.reports.search.ranked import Question, best_said
from reviewstate.store.database import Store
from reviewstate.store.repositories.search import Lookup, Scope
from reviewstate.util import clock
from reviewstate.util.errors import require_choice
from reviewstate.util.paging import Page, first
from reviewstate.util.times import parse_moment

_HITS_PER_SESSION = 3


class SearchFilters(NamedTuple):
    """What to search in, as a user types it. None leaves a field open."""

    session: str | None = None
    host: str | None = None
    project: str | None = None
    kinds: Sequence[str] | None = None
    since: str | None = None
    until: str | None = None


def search(
    context: Context,
    text: str,
    filters: SearchFilters,
    *,
    limit: int,
    exact: bool = False,
    inside_words: bool = False,
    redacted: bool = False,
) -> Page[Hit]:
    """Find text in transcripts and mail: the best first, or if `exact` the newest first."""
    with context.open_store() as store:
        scope = _scope(context, store, filters)
        if exact or inside_words:
            hits = find_exactly(store, text, scope, limit + 1, inside_words)
        else:
            hits = find(store, text, scope, limit + 1, paths.cwd(), redacted)
    return first(hits, limit)


def find(
    store: Store,
    text: str,
    scope: Scope,
    limit: int,
    directory: str | None = None,
    redacted: bool = False,
) -> list[Hit]:
    """Rank what was said, and add the tool output and the mail that has every term.

    A commit is looked for in the repository at `directory`. With `redacted`, secrets are neither
    shown nor matched.
    """
    query = Query(text)
    question = Question(query)
    commits = behind_commit(store, text, scope, directory)
    per_session = sys.maxsize if scope.session else _HITS_PER_SESSION
    with store.read() as tx:
        said = list(itertools.islice(best_said(tx, question, scope, per_session, redacted), limit))
        # An error message pasted whole must not be crowded out by talk that shares one word.
        room = limit // 4 if len(question.words) > 1 else 0
        room = max(room, limit - len(said))
        search = ExactSearch(tx, scope, room + len(said), redacted, per_session)
        others = _with_every_term(search, query, question, has_hits=bool(said)) if room else []
    known = {hit.place for hit in said}
    others = [hit for hit in others if hit.place not in known][:room]
    others.sort(key=lambda hit: hit.kind == "event")
    # One place is kept free, since a caller asks for one more hit than it shows.
    leading = said[: max(1, limit - 1 - len(others))]
    hits = _grouped([*commits, *leading, *others, *said], per_session)
    if redacted:
        from reviewstate.secrets.scan import redact  # slow to load, and only MCP needs it

        hits = [hit._replace(title=redact(hit.title)) for hit in hits]
    return hits[:limit]


def find_exactly(
    store: Store, text: str, scope: Scope, limit: int, inside_words: bool = False
) -> list[Hit]:
    """Find every term as it is typed. Whole words come before words that only start with it."""
    query = Query(text, whole_numbers=not inside_words)
    commits = [] if inside_words else behind_commit(store, text, scope, directory=None)
    with store.read() as tx:
        search = ExactSearch(tx, scope, limit, redacted=False)
        if inside_words:
            return search.find(query, Lookup(match="", containing=query.longest, folding=True))
        return [*commits, *search.find_closest(query)][:limit]


def _with_every_term(
    search: ExactSearch, query: Query, question: Question, has_hits: bool
) -> list[Hit]:
    """Try the text as it was typed, then its telling terms, and then its identifiers alone."""
    tried: list[list[str]] = []
    for each in filter(None, (query, question.essentials, question.required)):
        if each.terms not in tried and (hits := search.find_words(each)):
            return hits
        tried.append(each.terms)
    return [] if has_hits else search.find_closest(query)


def _grouped(hits: Iterable[Hit], per_session: int) -> list[Hit]:
    """Put each session's first few hits together, where its first one is."""
    by_session: dict[str, dict[object, Hit]] = {}
    for hit in hits:
        by_session.setdefault(hit.session, {}).setdefault(hit.place, hit)
    return [hit for own in by_session.values() for hit in list(own.values())[:per_session]]


def _scope(context: Context, store: Store, filters: SearchFilters) -> Scope:
    now = clock.now()
    require_host(store, filters.host)
    for kind in filters.kinds or ():
        require_choice("the kind", kind, (*ENTRY_KINDS, "mail"))
    projects = projects_named(store, filters.project)
    scope = Scope(host=filters.host, projects=projects, kinds=filters.kinds or None)
    if filters.session:
        scope = scope._replace(session=context.session_id(store, filters.session))
    if filters.since:
        scope = scope._replace(since=parse_moment(filters.since, now))
    if filters.until:
        scope = scope._replace(until=parse_moment(filters.until, now, day_end=True))
    return scope
