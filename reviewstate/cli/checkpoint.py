"""`reviewstate checkpoint`."""

from typing import Annotated

import typer

from reviewstate.checkpoints import restore, take
from reviewstate.cli.inputs import either_session
from reviewstate.cli.options import Invocation, Json, Limit, SessionArgument, SessionOption
from reviewstate.cli.output import listing, row_limit, show
from reviewstate.cli.patches import show_patch
from reviewstate.model.checkpoints import ON_REQUEST
from reviewstate.util.strings import plural

app = typer.Typer(name="checkpoint", help="Save a session's files, and roll back to them.")

Number = Annotated[int, typer.Argument(metavar="N", help="The checkpoint's sequence number.")]


@app.command()
def create(
    ctx: Invocation,
    id: SessionArgument = None,
    session: SessionOption = None,
    label: Annotated[
        str, typer.Option(help="What to call it. A labelled one is kept.")
    ] = ON_REQUEST,
    role: Annotated[str | None, typer.Option(help="Default: the session's role.")] = None,
    as_json: Json = False,
) -> None:
    """Take a checkpoint, and print its number."""
    session = either_session(id, session)
    checkpoint = take.create(ctx.obj, session, label=label, role=role)
    show(checkpoint, as_json, str(checkpoint.sequence))


@app.command("list")
def list_checkpoints(
    ctx: Invocation,
    id: SessionArgument = None,
    session: SessionOption = None,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List a session's checkpoints, oldest first."""
    session = either_session(id, session)
    page = take.list_checkpoints(ctx.obj, session, row_limit(limit, as_json))
    listing(page, as_json, ["sequence", "at", "role", "label"], empty="no checkpoints")


@app.command()
def diff(
    ctx: Invocation, number: Number, session: SessionOption = None, as_json: Json = False
) -> None:
    """Show what restoring a checkpoint would do."""
    show_patch(restore.diff(ctx.obj, session, number), as_json)


@app.command("restore")
def restore_command(
    ctx: Invocation,
    number: Number,
    session: SessionOption = None,
    force: Annotated[
        bool, typer.Option("--force", help="Even while another agent is busy there.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Go back to a checkpoint, after taking one of the present."""
    restored = restore.restore(ctx.obj, session, number, force=force)
    counts = f"{plural(restored.written, 'file')} written, {restored.removed:,} removed"
    text = f"Restored checkpoint {number}: {counts}. To undo this, restore {restored.undo}."
    show(restored, as_json, text)
