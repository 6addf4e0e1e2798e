"""Searching transcripts and mail."""

from reviewstate.commands.context import Context
from reviewstate.commands.page import Page, first
from reviewstate.core.times import parse_moment
from reviewstate.history import search as history
from reviewstate.history.search import Hit
from reviewstate.store.repositories.search import Scope
from reviewstate.system import clock, paths


def parse_scope(
    *,
    session: str | None = None,
    host: str | None = None,
    directory: str | None = None,
    kind: str | None = None,
    since: str | None = None,
    until: str | None = None,
) -> Scope:
    """Turn filters as a user types them into a scope. `directory` stands for its project."""
    now = clock.now()
    scope = Scope(session=session, host=host, project=directory, kind=kind)
    if since:
        scope = scope._replace(since=parse_moment(since, now))
    if until:
        scope = scope._replace(until=parse_moment(until, now, day_end=True))
    if directory:
        scope = scope._replace(project=paths.project_of(paths.absolute(directory)))
    return scope


def callers_scope(context: Context) -> Scope:
    """Return the scope of the caller's project, else of the working directory's."""
    with context.open_store() as store, store.read() as tx:
        session = tx.sessions.find(context.caller or "")
    if session and session.project:
        return Scope(project=session.project)
    return Scope(project=paths.project_of(paths.require_cwd()))


def search(
    context: Context, text: str, scope: Scope, *, limit: int, inside_words: bool = False
) -> Page[Hit]:
    """Find text in transcripts and mail, newest first."""
    with context.open_store() as store:
        if scope.session:
            scope = scope._replace(session=context.session(store, scope.session))
        return first(history.search(store, text, scope, limit + 1, inside_words), limit)
