"""`reviewstate usage`."""

from typing import Annotated

import typer

from reviewstate.cli.options import Invocation, Json
from reviewstate.cli.output import show_json
from reviewstate.cli.render.usage import show_usage
from reviewstate.commands import usage as commands

app = typer.Typer()


@app.command()
def usage(
    ctx: Invocation,
    by: Annotated[str, typer.Option(help="day, session, project or model.")] = "day",
    since: Annotated[
        str | None, typer.Option(metavar="T", help="A date or time, or a duration ago.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Total the tokens that agents used, and estimate their cost."""
    found = commands.usage(ctx.obj, by, since)
    if as_json:
        show_json(found.totals)
    else:
        show_usage(found)
