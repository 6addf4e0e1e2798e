"""`reviewstate web`."""

from typing import Annotated

import typer

from reviewstate.cli.options import Invocation
from reviewstate.cli.output import say, warn

app = typer.Typer()


@app.command()
def web(
    ctx: Invocation,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, metavar="N", help="0 is any free one. Default: 7419."),
    ] = None,
    no_open: Annotated[bool, typer.Option("--no-open", help="Open no browser.")] = False,
) -> None:
    """Open the page, to read changes and comment on their lines."""
    from reviewstate.web.server import serve  # slow to load, and `--help` loads this module

    def announce(address: str) -> None:
        say(address)
        warn("the page runs until Ctrl-C. Its address lets anyone on this machine act as you")

    serve(ctx.obj, port, not no_open, announce)
