"""`reviewstate session`."""

from typing import Annotated

import typer

from reviewstate.cli import turns, values
from reviewstate.cli.inputs import text_option
from reviewstate.cli.options import Id, Invocation, Json, Limit
from reviewstate.cli.output import (
    listing,
    row_limit,
    show,
)
from reviewstate.cli.render.session import describe
from reviewstate.commands import session as commands
from reviewstate.core import limits
from reviewstate.core.records import STATES
from reviewstate.core.text import jsontext

app = typer.Typer(
    name="session", help="Create, list and change sessions, and keep state for your hooks."
)
app.add_typer(values.app)
app.add_typer(turns.session_app)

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
    fields = commands.Fields(
        name=name,
        title=title,
        brief=text_option(brief, limits.VALUE),
        role=role,
        host=driver,
        model=model,
        blueprint=blueprint,
        owner=_parse_owner(owner),
    )
    session = commands.create(ctx.obj, id, fields, modules=modules or ())
    show(session, as_json, session.id)


@app.command("list")
def list_sessions(
    ctx: Invocation,
    all: Annotated[bool, typer.Option("--all", help="Include archived sessions.")] = False,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List sessions by latest activity."""
    page = commands.list_sessions(ctx.obj, archived=all, limit=row_limit(limit, as_json))
    columns = ["id", "name", "state", "updated_at", "archived_at", "title"]
    if not all:
        columns.remove("archived_at")
    listing(page, as_json, columns, empty="no sessions yet")


@app.command("show")
def show_session(ctx: Invocation, id: Id, as_json: Json = False) -> None:
    """Show a session, its modules, and who continues."""
    session = commands.show(ctx.obj, id)
    show(session, as_json, describe(session))


@app.command()
def update(
    ctx: Invocation,
    id: Id,
    name: Name = None,
    title: Title = None,
    brief: Brief = None,
    role: Role = None,
    driver: Driver = None,
    model: Model = None,
    blueprint: Blueprint = None,
    owner: Owner = None,
    modules: Modules = None,
    state: Annotated[str | None, typer.Option(help=f"One of {', '.join(STATES[:-1])}.")] = None,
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
    fields = commands.Fields(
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
    session = commands.update(ctx.obj, id, fields, resume_ids=resume_ids, modules=modules or ())
    show(session, as_json, describe(session))


@app.command()
def archive(ctx: Invocation, id: Id, as_json: Json = False) -> None:
    """Hide a session from the list, and keep it from prune."""
    session = commands.archive(ctx.obj, id)
    show(session, as_json, f"Archived {session.id}")


@app.command()
def reject(ctx: Invocation, id: Id, as_json: Json = False) -> None:
    """Turn a session's work down, and archive it."""
    session = commands.reject(ctx.obj, id)
    show(session, as_json, f"Rejected {session.id}")


@app.command()
def restore(ctx: Invocation, id: Id, as_json: Json = False) -> None:
    """Undo archive and reject."""
    session = commands.restore(ctx.obj, id)
    show(session, as_json, f"Restored {session.id}")


@app.command()
def accept(ctx: Invocation, id: Id, as_json: Json = False) -> None:
    """Record that a session's work was taken out."""
    session = commands.accept(ctx.obj, id)
    show(session, as_json, f"Accepted {session.id}")


@app.command()
def delete(
    ctx: Invocation,
    id: Id,
    purge: Annotated[
        bool, typer.Option("--purge", help="Remove its record and transcript too.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Delete a session and its workspace, keeping an unlisted record and the transcript."""
    session = commands.delete(ctx.obj, id, purge=purge)
    done = "Purged" if purge else "Deleted"
    show(session, as_json, f"{done} {session.id}")


def _parse_owner(owner: str | None) -> str | jsontext.Object | None:
    if owner is not None and owner.lstrip().startswith("{"):
        return jsontext.parse_object(owner, "--owner")
    return owner


def _parse_resume_ids(pairs: list[str]) -> dict[str, str]:
    resume_ids = {}
    for pair in pairs:
        driver, equals, resume_id = pair.partition("=")
        if not equals:
            raise typer.BadParameter("write it as DRIVER=ID.", param_hint="--resume-id")
        resume_ids[driver] = resume_id
    return resume_ids
