"""Searching transcripts and mail."""

from typing import NamedTuple

from reviewstate.commands.context import Context
from reviewstate.commands.filters import project_named, require_host
from reviewstate.commands.page import Page, first
from reviewstate.core.times import parse_moment
from reviewstate.history import search as history
from reviewstate.history.search import Hit
from reviewstate.store.db.database import Store
from reviewstate.store.repositories.search import Scope
from reviewstate.system import clock


class Filters(NamedTuple):
    """What to search in, as a user types it. None leaves a field open."""

    session: str | None = None
    host: str | None = None
    project: str | None = None
    kind: str | None = None
    since: str | None = None
    until: str | None = None


def search(
    context: Context, text: str, filters: Filters, *, limit: int, inside_words: bool = False
) -> Page[Hit]:
    """Find text in transcripts and mail, newest first."""
    with context.open_store() as store:
        scope = _scope(context, store, filters)
        return first(history.search(store, text, scope, limit + 1, inside_words), limit)


def _scope(context: Context, store: Store, filters: Filters) -> Scope:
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
