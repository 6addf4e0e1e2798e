"""The parameters that many commands take."""

from typing import Annotated

import typer

from reviewstate.commands.context import Context


class Invocation(typer.Context):
    """Typer's context, whose `obj` the root command sets to ours."""

    obj: Context


Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Limit = Annotated[int | None, typer.Option(min=1, max=2**31, metavar="N", help="Show at most N.")]
Id = Annotated[str, typer.Argument(metavar="ID", help="An id, a name or an id prefix.")]
SessionOption = Annotated[
    str | None,
    typer.Option(
        "--session", metavar="S", help="An id, a name or an id prefix. Default: the caller."
    ),
]
