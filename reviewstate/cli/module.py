"""`reviewstate module`."""

from typing import Annotated

import typer

from reviewstate.checkpoints.drafts import approval, modules
from reviewstate.cli.options import Invocation, Json, SessionOption
from reviewstate.cli.output import show
from reviewstate.cli.patches import show_patch

app = typer.Typer(name="module", help="Work in a copy of a module, and approve it.")

Name = Annotated[str | None, typer.Argument(metavar="[ID]", help="Default: the primary module.")]


@app.command()
def add(
    ctx: Invocation,
    module: Annotated[
        str, typer.Argument(metavar="ID[=DIR]", help="A new module, or a copy of DIR.")
    ],
    session: SessionOption = None,
    as_json: Json = False,
) -> None:
    """Add a module to a session, and print where its draft is."""
    draft = modules.add(ctx.obj, session, module)
    show(draft, as_json, draft.path)


@app.command()
def approve(
    ctx: Invocation, name: Name = None, session: SessionOption = None, as_json: Json = False
) -> None:
    """Approve a module's specification exactly as it now reads."""
    draft = approval.approve(ctx.obj, session, name)
    show(draft, as_json, f"Approved {draft.module.id}")


@app.command()
def request_changes(
    ctx: Invocation,
    comment: Annotated[str, typer.Option(metavar="TEXT", help="What should change.")],
    name: Name = None,
    session: SessionOption = None,
    as_json: Json = False,
) -> None:
    """Send a module back, and withdraw its approval."""
    draft = approval.request_changes(ctx.obj, session, name, comment)
    show(draft, as_json, f"Requested changes to {draft.module.id}")


@app.command()
def diff(
    ctx: Invocation, name: Name = None, session: SessionOption = None, as_json: Json = False
) -> None:
    """Print a draft's changes as a patch, with paths relative to the module."""
    show_patch(modules.diff(ctx.obj, session, name), as_json)
