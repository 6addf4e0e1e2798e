"""`reviewstate hook` and `mcp`, which hosts run."""

import importlib.util
from typing import Annotated

import typer

from reviewstate.cli.options import Invocation
from reviewstate.cli.output import UsageError
from reviewstate.config import paths
from reviewstate.context import Context
from reviewstate.hosts import CHOICES
from reviewstate.util import lock
from reviewstate.util.errors import ToolError

app = typer.Typer()

FallbackConfig = Annotated[
    str | None,
    typer.Option(metavar="PATH", help="The user config, unless REVIEWSTATE_CONFIG is set."),
]


@app.command()
def hook(
    host: Annotated[str, typer.Option(help=f"{CHOICES}.")],
    fallback_config: FallbackConfig = None,
    wait: Annotated[
        bool, typer.Option("--wait", help="Wait for mail, then wake the session.")
    ] = False,
) -> None:
    """Handle one host event from stdin. `install` sets this up."""
    # Only its help is reached through Typer: `__main__` sends real calls straight on.
    raise UsageError("`hook` must come first, after --db.")


@app.command()
def mcp(ctx: Invocation, fallback_config: FallbackConfig = None) -> None:
    """Serve mail and history over MCP on stdio. `install` sets this up."""
    if importlib.util.find_spec("mcp") is None:
        raise ToolError("the MCP server needs its extra: install reviewstate with [mcp]")
    # Imported only now, since the extra may be missing.
    from reviewstate.mcp.server import Server

    # The paths are fixed now, since the working directory may not last as long as the server.
    context = Context(
        chosen_database=ctx.obj.database(), chosen_config=paths.config_path(fallback_config)
    )
    # Ctrl-Z on the agent would otherwise reach one thread while another holds the write lock.
    with lock.unsuspended():
        Server(context).serve()
