"""Creating, listing and changing sessions.

The code for draft modules and for deleting is imported where it is used: it is slow to
load, and `session list` and `session show` rarely need it.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from reviewstate.config import paths
from reviewstate.config.load import Config
from reviewstate.context import Context
from reviewstate.model.handoff import NextTurn, next_turn
from reviewstate.model.records import STATES, Session, as_json
from reviewstate.reports.filters import projects_named, require_host
from reviewstate.reports.summary import Summary, summarise
from reviewstate.store.database import Store
from reviewstate.store.repositories.sessions import Selection, Sessions, edited
from reviewstate.turns.repository import follow_last
from reviewstate.util import clock
from reviewstate.util.errors import require_choice
from reviewstate.util.jsontext import Object
from reviewstate.util.paging import Page, first, one_more
from reviewstate.util.times import parse_moment

if TYPE_CHECKING:
    from reviewstate.checkpoints.drafts.approval import ModuleDetails

RUNNING = "running"
# Only `delete` gives a session the state `deleted`, and such a session is never listed.
SETTABLE_STATES = tuple(state for state in STATES if state != "deleted")
LISTED_STATES = (RUNNING, *SETTABLE_STATES)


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


class SessionFilters(NamedTuple):
    """Which sessions to list, as a user types it. None leaves a field open."""

    since: str | None = None
    # A directory in it, or its folder's name.
    project: str | None = None
    host: str | None = None
    # A session's state, or `running`.
    state: str | None = None
    archived: bool = False
    subagents: bool = False


class SessionSummary(NamedTuple):
    """A session and its modules. One without modules has no workspace."""

    session: Session
    workspace: str | None
    modules: list["ModuleDetails"]
    running: bool

    def to_json(self) -> Object:
        """Return the session as `session list` prints it."""
        modules = [module.to_json() for module in self.modules]
        return {
            **self.session.to_json(),
            "running": self.running,
            "workspace": self.workspace,
            "modules": modules,
        }


class SessionDetails(NamedTuple):
    """A session's summary, its work, and who continues if it was handed off."""

    summary: SessionSummary
    work: Summary
    next_turn: NextTurn | None

    @property
    def id(self) -> str:
        """The session's id."""
        return self.summary.session.id

    def to_json(self) -> Object:
        """Return the session as `session show` prints it."""
        data = {**self.summary.to_json(), **self.work.to_json(), "next": None}
        data["turns"] = as_json(self.work.turns)
        if self.next_turn:
            data["next"] = {
                "kind": self.next_turn.kind,
                "role": self.next_turn.role,
                "reason": self.next_turn.reason,
                "prompt": self.next_turn.prompt,
                "module": self.next_turn.module,
                "unattended": self.next_turn.unattended,
                "automatic_turns": self.next_turn.automatic_turns,
            }
        return data


def create(
    context: Context, session_id: str | None, fields: Fields, *, modules: Sequence[str] = ()
) -> SessionDetails:
    """Create a session in the working directory. Each of `modules` is `ID` or `ID=DIR`."""
    from reviewstate.checkpoints.drafts.modules import create_with_modules, parse_request
    from reviewstate.checkpoints.setup import set_up_drafts

    given = fields._replace(cwd=paths.cwd()).given()
    with context.open_store() as store:
        if modules:
            requests = [parse_request(module) for module in modules]
            session = create_with_modules(store, session_id, given, requests)
            set_up_drafts(context, store, session.id)
        else:
            with store.transaction() as tx:
                session = tx.sessions.create(session_id, **given)
        return _details(store, context.config(), session)


def list_sessions(
    context: Context, filters: SessionFilters, limit: int | None
) -> Page[SessionSummary]:
    """List sessions by latest activity."""
    config = context.config()
    with context.open_store() as store:
        selection = _selection(store, filters)
        with store.read() as tx:
            if filters.state == RUNNING:
                found = tx.sessions.selected(selection._replace(state=None))
                found = [session for session in found if tx.presence.running(session.id)]
            else:
                found = tx.sessions.selected(selection, one_more(limit))
        page = first(found, limit)
        summaries = [_summary(store, config, session) for session in page.items]
    return Page(summaries, page.cut_at)


def show(context: Context, name: str) -> SessionDetails:
    """Return a session, its modules, its work, and who continues."""
    with context.open_store() as store:
        name = follow_last(context, store, name)
        with store.read() as tx:
            session = tx.sessions.show(name)
        return _details(store, context.config(), session)


def update(
    context: Context,
    name: str,
    fields: Fields,
    *,
    resume_ids: Mapping[str, str],
    modules: Sequence[str] = (),
) -> SessionDetails:
    """Change a session's fields, and add to its resume ids and its modules."""
    from reviewstate.checkpoints.drafts.modules import add_modules, parse_request
    from reviewstate.checkpoints.setup import set_up_drafts
    from reviewstate.mail.wake import notify_in_background

    given = fields.given()
    with context.open_store() as store:
        name = context.session(store, name)
        if modules:
            with store.read() as tx:  # a bad field must be refused before a module is added
                edited(tx.sessions.show(name), given)
            add_modules(store, name, [parse_request(module) for module in modules])
            set_up_drafts(context, store, context.session_id(store, name))
        with store.transaction() as tx:
            merged = {**tx.sessions.show(name).resume_ids, **resume_ids}
            session = tx.sessions.update(name, **given, resume_ids=merged)
        if given.get("state") in ("awaiting-approval", "blocked"):
            notify_in_background(store.path, context.config())
        return _details(store, context.config(), session)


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
    from reviewstate.caller import require_person
    from reviewstate.checkpoints.drafts import approval
    from reviewstate.checkpoints.drafts.modules import is_applied

    with context.open_store() as store:
        name = context.session(store, name)
        require_person(store, "accept a session", may_name_session=True)
        session = approval.accept(store, name)
        with store.read() as tx:
            drafts = tx.workspaces.modules(session.id)
        for module in drafts:
            if not is_applied(store, session.id, module):
                context.warn(
                    f"the draft of {module.id} is not applied to {module.source or 'the project'} "
                    "yet, so prune keeps it until it is"
                )
        return _details(store, context.config(), session)


def delete(context: Context, name: str, *, purge: bool = False) -> SessionDetails:
    """Delete a session and its workspace, with `purge` its record and transcript too."""
    from reviewstate.admin.delete import delete_session

    with context.open_store() as store:
        name = context.session(store, name)
        session, problems = delete_session(store, name, purge)
        for problem in problems:
            context.warn(problem)
        return _details(store, context.config(), session)


def _selection(store: Store, filters: SessionFilters) -> Selection:
    if filters.state is not None:
        require_choice("the state", filters.state, LISTED_STATES)
    since = 0
    if filters.since is not None:
        since = parse_moment(filters.since, clock.now())
    require_host(store, filters.host)
    return Selection(
        since=since,
        projects=projects_named(store, filters.project),
        host=filters.host,
        state=filters.state,
        archived=filters.archived,
        subagents=filters.subagents,
    )


def _change(
    context: Context, name: str, change: Callable[[Sessions, str], Session]
) -> SessionDetails:
    with context.open_store() as store:
        name = context.session(store, name)
        with store.transaction() as tx:
            session = change(tx.sessions, name)
        return _details(store, context.config(), session)


def _summary(store: Store, config: Config, session: Session) -> SessionSummary:
    """Look up a session's workspace and modules."""
    with store.read() as tx:
        modules = tx.workspaces.modules(session.id)
        running = tx.presence.running(session.id) is not None
    if not modules:
        return SessionSummary(session, workspace=None, modules=[], running=running)

    from reviewstate.checkpoints.drafts.approval import module_details
    from reviewstate.checkpoints.layout import workspace_of

    return SessionSummary(
        session,
        workspace=workspace_of(store, session.id),
        modules=[module_details(store, config, session.id, module) for module in modules],
        running=running,
    )


def _details(store: Store, config: Config, session: Session) -> SessionDetails:
    """Look up a session's summary, its work and its next turn."""
    summary = _summary(store, config, session)
    with store.read() as tx:
        handoffs = tx.chat.open_handoffs(session.id)
    work = summarise(store, session)
    if not handoffs:
        return SessionDetails(summary, work, next_turn=None)
    is_open = not session.archived_at and session.state not in ("deleted", "accepted")
    may_continue = session.auto_continue and is_open
    return SessionDetails(summary, work, next_turn(handoffs, may_continue=may_continue))
