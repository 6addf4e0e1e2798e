"""`reviewstate checkpoint`."""

from typing import Annotated

import typer

from reviewstate.cli import context
from reviewstate.cli.context import Json, Limit, SessionOption
from reviewstate.cli.output import limited, listing, show
from reviewstate.cli.patches import show_patch
from reviewstate.core.text.strings import plural
from reviewstate.workspace import restore as restoring
from reviewstate.workspace.checkpoints import take_checkpoint

app = typer.Typer(name="checkpoint", help="Save a session's files, and roll back to them.")

Number = Annotated[int, typer.Argument(metavar="N", help="The checkpoint's sequence number.")]


@app.command()
def create(
    session: SessionOption = None,
    label: Annotated[str, typer.Option(help="What to call it.")] = "on request",
    role: Annotated[str | None, typer.Option(help="Default: the session's role.")] = None,
    as_json: Json = False,
) -> None:
    """Take a checkpoint, and print its number."""
    with context.open_store() as store:
        session_id = context.session_id(store, session)
        checkpoint = take_checkpoint(store, session_id, label, role)
        context.set_up_drafts(store, session_id)
    show(checkpoint, as_json, str(checkpoint.sequence))


@app.command("list")
def list_checkpoints(
    session: SessionOption = None, limit: Limit = None, as_json: Json = False
) -> None:
    """List a session's checkpoints, oldest first."""
    with context.open_store() as store:
        session_id = context.session_id(store, session)
        with store.read() as tx:
            found = tx.workspaces.checkpoints(session_id)
    shown = limited(lambda most: found[:most], limit, as_json)
    listing(shown, as_json, ["sequence", "at", "role", "label"], "no checkpoints")


@app.command()
def diff(number: Number, session: SessionOption = None, as_json: Json = False) -> None:
    """Show what restoring a checkpoint would do."""
    with context.open_store() as store:
        changes = restoring.preview(store, context.session(store, session), number)
    show_patch(changes, as_json)


@app.command()
def restore(
    number: Number,
    session: SessionOption = None,
    force: Annotated[
        bool, typer.Option("--force", help="Even while another agent is busy there.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Go back to a checkpoint, after taking one of the present."""
    with context.open_store() as store:
        session_id = context.session_id(store, session)
        done = restoring.restore(store, session_id, number, force)
        context.set_up_drafts(store, session_id)
    counts = f"{plural(done.written, 'file')} written, {done.removed:,} removed"
    show(
        done, as_json, f"Restored checkpoint {number}: {counts}. To undo this, restore {done.undo}."
    )
