"""`reviewstate session`."""

import sys
from typing import Annotated

import typer

from reviewstate.cli import turns
from reviewstate.cli.everyday import values
from reviewstate.cli.inputs import one_session, text_option
from reviewstate.cli.options import Id, IdOption, Invocation, Json, Limit, declared
from reviewstate.cli.output import UsageError, listing, row_limit, show, warn_if_cut, write
from reviewstate.cli.session_details import describe_session
from reviewstate.cli.summary import describe_listed
from reviewstate.records import sessions
from reviewstate.records.sessions import SessionSummary
from reviewstate.util import jsontext, limits
from reviewstate.util.paging import Page

app = typer.Typer(name="session", help="List sessions, read their changes, and undo them.")

Name = Annotated[str | None, typer.Option(help="A short name to address it by.")]
Title = Annotated[str | None, typer.Option(help="One line on what it is for.")]
Brief = Annotated[str | None, typer.Option(help="The task; - reads stdin.")]
Role = Annotated[str | None, typer.Option(help="The role that works in it.")]
Driver = Annotated[str | None, typer.Option(help="The agent host that runs it.")]
Model = Annotated[str | None, typer.Option(help="The model that runs it.")]
Blueprint = Annotated[str | None, typer.Option(help="The blueprint it follows.")]
Owner = Annotated[str | None, typer.Option(help="Whose it is: text, or a JSON object.")]
Modules = Annotated[
    list[str] | None,
    typer.Option(
        "--module", metavar="ID[=DIR]", help="A draft module: new, or a copy of DIR. Repeatable."
    ),
]


@app.command()
def create(
    ctx: Invocation,
    id: Annotated[str | None, typer.Option(help="Any text. Default: a new UUID.")] = None,
    name: Name = None,
    title: Title = None,
    brief: Brief = None,
    role: Role = None,
    driver: Driver = None,
    model: Model = None,
    blueprint: Blueprint = None,
    owner: Owner = None,
    modules: Modules = None,
    as_json: Json = False,
) -> None:
    """Create a session, and print its id."""
    fields = sessions.Fields(
        name=name,
        title=title,
        brief=text_option(brief, limits.VALUE),
        role=role,
        host=driver,
        model=model,
        blueprint=blueprint,
        owner=_parse_owner(owner),
    )
    session = sessions.create(ctx.obj, id, fields, modules=modules or ())
    show(session, as_json, session.id)


@app.command("list")
def list_sessions(
    ctx: Invocation,
    since: Annotated[
        str | None, typer.Option(metavar="D", help="Active since a date, or such as 7d.")
    ] = None,
    project: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="Only this project: a directory in it, or its name."),
    ] = None,
    host: Annotated[str | None, typer.Option(metavar="H", help="Only this host's.")] = None,
    state: Annotated[
        str | None, typer.Option(metavar="S", help=f"One of {', '.join(sessions.LISTED_STATES)}.")
    ] = None,
    subagents: Annotated[bool, typer.Option("--subagents", help="Include subagents.")] = False,
    all: Annotated[bool, typer.Option("--all", help="Include archived sessions.")] = False,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List sessions by latest activity."""
    filters = sessions.SessionFilters(
        since=since, project=project, host=host, state=state, archived=all, subagents=subagents
    )
    page = sessions.list_sessions(ctx.obj, filters, row_limit(limit, as_json))
    extra_columns = []
    if all:
        extra_columns.append("archived_at")
    if subagents:
        extra_columns.append("parent")
    is_narrowed = any((since, project, host, state))
    empty = "no session matches" if is_narrowed else "no sessions yet"
    _show_sessions(page, as_json, extra_columns, empty)


@app.command("show")
def show_session(
    ctx: Invocation, id: Id = None, session: IdOption = None, as_json: Json = False
) -> None:
    """Show what a session did, its last answer, and the command that resumes it."""
    found = sessions.show(ctx.obj, one_session(id, session))
    show(found, as_json, describe_session(found))


@app.command()
def update(
    ctx: Invocation,
    id: Id = None,
    session: IdOption = None,
    name: Name = None,
    title: Title = None,
    brief: Brief = None,
    role: Role = None,
    driver: Driver = None,
    model: Model = None,
    blueprint: Blueprint = None,
    owner: Owner = None,
    modules: Modules = None,
    state: Annotated[
        str | None, typer.Option(help=f"One of {', '.join(sessions.SETTABLE_STATES)}.")
    ] = None,
    auto_continue: Annotated[
        bool | None, typer.Option(help="Whether a handoff may start the next turn unattended.")
    ] = None,
    resume_id: Annotated[
        list[str] | None,
        typer.Option(metavar="DRIVER=ID", help="How a driver resumes it. Repeatable."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Change a session."""
    fields = sessions.Fields(
        name=name,
        title=title,
        brief=text_option(brief, limits.VALUE),
        role=role,
        host=driver,
        model=model,
        blueprint=blueprint,
        owner=_parse_owner(owner),
        state=state,
        auto_continue=auto_continue,
    )
    resume_ids = _parse_resume_ids(resume_id or [])
    found = sessions.update(
        ctx.obj, one_session(id, session), fields, resume_ids=resume_ids, modules=modules or ()
    )
    show(found, as_json, describe_session(found))


@app.command()
def archive(
    ctx: Invocation, id: Id = None, session: IdOption = None, as_json: Json = False
) -> None:
    """Hide a session from the list, and keep it from prune."""
    found = sessions.archive(ctx.obj, one_session(id, session))
    show(found, as_json, f"Archived {found.id}")


@app.command()
def reject(ctx: Invocation, id: Id = None, session: IdOption = None, as_json: Json = False) -> None:
    """Turn a session's work down, and archive it."""
    found = sessions.reject(ctx.obj, one_session(id, session))
    show(found, as_json, f"Rejected {found.id}")


@app.command()
def restore(
    ctx: Invocation, id: Id = None, session: IdOption = None, as_json: Json = False
) -> None:
    """Undo archive and reject."""
    found = sessions.restore(ctx.obj, one_session(id, session))
    show(found, as_json, f"Restored {found.id}")


@app.command()
def accept(ctx: Invocation, id: Id = None, session: IdOption = None, as_json: Json = False) -> None:
    """Record that a session's work was taken out."""
    found = sessions.accept(ctx.obj, one_session(id, session))
    show(found, as_json, f"Accepted {found.id}")


@app.command()
def delete(
    ctx: Invocation,
    id: Id = None,
    session: IdOption = None,
    purge: Annotated[
        bool, typer.Option("--purge", help="Remove its record and transcript too.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Delete a session and its workspace, keeping an unlisted record and the transcript."""
    found = sessions.delete(ctx.obj, one_session(id, session), purge=purge)
    done = "Purged" if purge else "Deleted"
    show(found, as_json, f"{done} {found.id}")


# Unknown options are let through, since a value may be a negative number.
app.command("set", context_settings={"ignore_unknown_options": True})(declared(values.set_value))
app.command()(declared(values.get))
app.command()(declared(values.incr))
app.command()(declared(values.unset))
app.add_typer(turns.session_app)


def _parse_owner(owner: str | None) -> str | jsontext.Object | None:
    if owner is not None and owner.lstrip().startswith("{"):
        return jsontext.parse_object(owner, "--owner")
    return owner


def _parse_resume_ids(pairs: list[str]) -> dict[str, str]:
    resume_ids = {}
    for pair in pairs:
        driver, equals, resume_id = pair.partition("=")
        if not equals:
            raise UsageError("write --resume-id as DRIVER=ID.")
        resume_ids[driver] = resume_id
    return resume_ids


def _show_sessions(
    page: Page[SessionSummary], wants_json: bool, extra_columns: list[str], empty: str
) -> None:
    """Print sessions: as blocks at a terminal, and elsewhere as a table."""
    if page.items and not wants_json and sys.stdout.isatty():
        write(describe_listed([(each.session, each.running) for each in page.items]) + "\n")
        warn_if_cut(page.cut_at)
        return
    columns = [
        "id",
        "name",
        "state",
        "updated_at",
        *extra_columns,
        "running",
        "host",
        "project",
        "title",
    ]
    listing(page, wants_json, columns, empty=empty)
