"""`reviewstate status` and `who`."""

from typing import Annotated

import typer

from reviewstate.cli.options import Invocation, Json, Limit
from reviewstate.cli.output import row_limit, show_json
from reviewstate.cli.render.status import show_running, show_status
from reviewstate.commands import status as commands

app = typer.Typer()


@app.command()
def status(
    ctx: Invocation,
    since: Annotated[
        str, typer.Option(metavar="D", help="What counts as recent: a date, or such as 7d.")
    ] = "24h",
    everything: Annotated[bool, typer.Option("--all", help="Cut no list and no line.")] = False,
    as_json: Json = False,
) -> None:
    """Show who is running, what was done lately, and what needs you."""
    found = commands.status(ctx.obj, since)
    if as_json:
        show_json(found)
    else:
        show_status(found, everything)


@app.command()
def who(ctx: Invocation, limit: Limit = None, as_json: Json = False) -> None:
    """List the running sessions."""
    show_running(commands.who(ctx.obj), as_json, row_limit(limit, as_json))
