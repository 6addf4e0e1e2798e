"""The parameters that many commands take."""

from collections.abc import Callable
from typing import Annotated, TypeVar, get_type_hints

import typer

from reviewstate.context import Context

Command = TypeVar("Command", bound=Callable[..., None])


class Invocation(typer.Context):
    """Typer's context, whose `obj` the root command sets to ours."""

    obj: Context


Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Limit = Annotated[int | None, typer.Option(min=1, max=2**31, metavar="N", help="Show at most N.")]
Id = Annotated[
    str | None,
    typer.Argument(metavar="ID", help="An id, a name, an id prefix, or `last` in this project."),
]
# For a command that must be given a session: `--session` may stand for its `Id`.
IdOption = Annotated[str | None, typer.Option("--session", metavar="S", help="The same as ID.")]
# For a command whose session is optional: an argument may stand for its `SessionOption`.
SessionArgument = Annotated[
    str | None, typer.Argument(metavar="[S]", help="The same as --session.")
]
SessionOption = Annotated[
    str | None,
    typer.Option(
        "--session", metavar="S", help="An id, a name, an id prefix or `last`. Default: the caller."
    ),
]
Body = Annotated[str, typer.Argument(help="- reads stdin.")]
Sender = Annotated[
    str | None, typer.Option("--from", "--session", metavar="A", help="Default: the caller.")
]
Key = Annotated[str | None, typer.Argument(metavar="KEY")]


def declared(function: Command) -> Command:
    """Make a function of `everyday` ready for Typer, by evaluating its annotations.

    Its own module cannot do that, since it must not import Typer.
    """
    names = globals() | function.__globals__
    function.__annotations__ = get_type_hints(function, names, include_extras=True)
    return function
