"""Creating, listing and changing sessions.

The workspace code is slow to load, so only the commands that need it import it.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from reviewstate.commands.context import Context
from reviewstate.commands.details import (
    SessionDetails,
    SessionSummary,
    session_details,
    session_summary,
)
from reviewstate.commands.filters import project_named, require_host
from reviewstate.commands.page import Page, first, one_more
from reviewstate.core.errors import require_choice
from reviewstate.core.records import STATES, Session
from reviewstate.core.text.jsontext import Object
from reviewstate.core.times import parse_moment
from reviewstate.store.db.database import Store
from reviewstate.store.db.transaction import Transaction
from reviewstate.store.repositories.sessions import Selection, Sessions, edited
from reviewstate.system import clock, paths

RUNNING = "running"
LISTED_STATES = (RUNNING, *STATES[:-1])


class Fields(NamedTuple):
    """What to set in a session. None leaves a field as it is."""

    name: str | None = None
    title: str | None = None
    brief: str | None = None
    role: str | None = None
    host: str | None = None
    model: str | None = None
    blueprint: str | None = None
    owner: str | Object | None = None
    state: str | None = None
    auto_continue: bool | None = None
    cwd: str | None = None

    def given(self) -> Object:
        """Return the fields that are set, by name."""
        return {name: value for name, value in self._asdict().items() if value is not None}


def create(
    context: Context, session_id: str | None, fields: Fields, *, modules: Sequence[str] = ()
) -> SessionDetails:
    """Create a session in the working directory. Each of `modules` is `ID` or `ID=DIR`."""
    given = fields._replace(cwd=paths.cwd()).given()
    with context.open_store() as store:
        if modules:
            session = _create_with_modules(context, store, session_id, given, modules)
        else:
            with store.transaction() as tx:
                session = tx.sessions.create(session_id, **given)
        return session_details(store, context.config(), session)


class Filters(NamedTuple):
    """Which sessions to list, as a user types it. None leaves a field open."""

    since: str | None = None
    # A directory in it, or its folder's name.
    project: str | None = None
    host: str | None = None
    # A session's state, or `running`.
    state: str | None = None
    archived: bool = False
    subagents: bool = False


def list_sessions(context: Context, filters: Filters, limit: int | None) -> Page[SessionSummary]:
    """List sessions by latest activity."""
    config = context.config()
    with context.open_store() as store:
        with store.read() as tx:
            selection = _selection(tx, filters)
            if filters.state == RUNNING:
                found = tx.sessions.selected(selection._replace(state=None))
                found = [session for session in found if tx.presence.running(session.id)]
            else:
                found = tx.sessions.selected(selection, one_more(limit))
        page = first(found, limit)
        summaries = [session_summary(store, config, session) for session in page.items]
    return Page(summaries, page.cut_at)


def _selection(tx: Transaction, filters: Filters) -> Selection:
    if filters.state is not None:
        require_choice("the state", filters.state, LISTED_STATES)
    since, project = 0, None
    if filters.since is not None:
        since = parse_moment(filters.since, clock.now())
    if filters.project is not None:
        project = project_named(tx, filters.project)
    if filters.host is not None:
        require_host(tx, filters.host)
    return Selection(
        since=since,
        project=project,
        host=filters.host,
        state=filters.state,
        archived=filters.archived,
        subagents=filters.subagents,
    )


def show(context: Context, name: str) -> SessionDetails:
    """Return a session, its modules, its work, and who continues."""
    with context.open_store() as store:
        name = context.session(store, name)
        with store.read() as tx:
            session = tx.sessions.show(name)
        return session_details(store, context.config(), session)


def update(
    context: Context,
    name: str,
    fields: Fields,
    *,
    resume_ids: Mapping[str, str],
    modules: Sequence[str] = (),
) -> SessionDetails:
    """Change a session's fields, and add to its resume ids and its modules."""
    given = fields.given()
    with context.open_store() as store:
        name = context.session(store, name)
        if modules:
            with store.read() as tx:  # a bad field must be refused before a module is added
                edited(tx.sessions.show(name), given)
            _add_modules(context, store, name, modules)
        with store.transaction() as tx:
            merged = {**tx.sessions.show(name).resume_ids, **resume_ids}
            session = tx.sessions.update(name, **given, resume_ids=merged)
        return session_details(store, context.config(), session)


def archive(context: Context, name: str) -> SessionDetails:
    """Hide a session from the list, and keep it from prune."""
    return _change(context, name, Sessions.archive)


def reject(context: Context, name: str) -> SessionDetails:
    """Turn a session's work down, and archive it."""
    return _change(context, name, Sessions.reject)


def restore(context: Context, name: str) -> SessionDetails:
    """Undo `archive` and `reject`."""
    return _change(context, name, Sessions.restore)


def accept(context: Context, name: str) -> SessionDetails:
    """Record that a session's work was taken out, and warn of each draft that was not."""
    from reviewstate.mail.caller import require_person
    from reviewstate.workspace import approval, modules

    with context.open_store() as store:
        name = context.session(store, name)
        require_person(store, "accept a session", may_name_session=True)
        session = approval.accept(store, name)
        with store.read() as tx:
            drafts = tx.workspaces.modules(session.id)
        for module in drafts:
            if not modules.is_applied(store, session.id, module):
                context.warn(
                    f"the draft of {module.id} is not applied to {module.source or 'the project'} "
                    "yet, so prune keeps it until it is"
                )
        return session_details(store, context.config(), session)


def delete(context: Context, name: str, *, purge: bool = False) -> SessionDetails:
    """Delete a session and its workspace, with `purge` its record and transcript too."""
    from reviewstate.upkeep.delete import delete_session

    with context.open_store() as store:
        name = context.session(store, name)
        session, problems = delete_session(store, name, purge)
        for problem in problems:
            context.warn(problem)
        return session_details(store, context.config(), session)


def _change(
    context: Context, name: str, change: Callable[[Sessions, str], Session]
) -> SessionDetails:
    with context.open_store() as store:
        name = context.session(store, name)
        with store.transaction() as tx:
            session = change(tx.sessions, name)
        return session_details(store, context.config(), session)


def _create_with_modules(
    context: Context, store: Store, session_id: str | None, fields: Object, modules: Sequence[str]
) -> Session:
    from reviewstate.commands.setup import set_up_drafts
    from reviewstate.workspace.modules import create_with_modules, parse_request

    requests = [parse_request(module) for module in modules]
    session = create_with_modules(store, session_id, fields, requests)
    set_up_drafts(context, store, session.id)
    return session


def _add_modules(context: Context, store: Store, name: str, modules: Sequence[str]) -> None:
    from reviewstate.commands.setup import set_up_drafts
    from reviewstate.workspace.modules import add_modules, parse_request

    add_modules(store, name, [parse_request(module) for module in modules])
    set_up_drafts(context, store, context.session_id(store, name))
