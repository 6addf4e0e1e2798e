"""`reviewstate attachment`."""

import base64
from typing import Annotated

import typer

from reviewstate.checkpoints import attachments
from reviewstate.cli.inputs import either_session, read_input
from reviewstate.cli.options import Invocation, Json, Limit, SessionArgument, SessionOption
from reviewstate.cli.output import listing, row_limit, show, show_json, write_data
from reviewstate.util import limits

app = typer.Typer(name="attachment", help="Hand files and images to a session.")


@app.command()
def add(
    ctx: Invocation,
    file: Annotated[str, typer.Argument(help="- reads stdin.")],
    session: SessionOption = None,
    name: Annotated[str | None, typer.Option(help="Default: the file's name.")] = None,
    as_json: Json = False,
) -> None:
    """Attach a file, and print the name it got."""
    added = attachments.add(ctx.obj, session, name or file, read_input(file, limits.ATTACHMENT))
    show(added, as_json, added.attachment.name)


@app.command("list")
def list_attachments(
    ctx: Invocation,
    id: SessionArgument = None,
    session: SessionOption = None,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List a session's attachments."""
    session = either_session(id, session)
    page = attachments.list_attachments(ctx.obj, session, row_limit(limit, as_json))
    listing(page, as_json, ["name", "kind", "size", "added_at"], empty="no attachments")


@app.command()
def get(ctx: Invocation, name: str, session: SessionOption = None, as_json: Json = False) -> None:
    """Write an attachment's content to stdout; with --json, as base64."""
    data = attachments.content(ctx.obj, session, name)
    if as_json:
        show_json({"name": name, "size": len(data), "base64": base64.b64encode(data).decode()})
    else:
        write_data(data)


@app.command()
def remove(
    ctx: Invocation, name: str, session: SessionOption = None, as_json: Json = False
) -> None:
    """Remove an attachment."""
    removed = attachments.remove(ctx.obj, session, name)
    show(removed, as_json, f"Removed {removed.name}")
