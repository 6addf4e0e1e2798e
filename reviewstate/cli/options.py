"""The parameters that many commands take."""

from typing import Annotated

import typer

from reviewstate.commands.context import Context


class Invocation(typer.Context):
    """Typer's context, whose `obj` the root command sets to ours."""

    obj: Context


Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Limit = Annotated[int | None, typer.Option(min=1, max=2**31, metavar="N", help="Show at most N.")]
Id = Annotated[
    str | None,
    typer.Argument(metavar="ID", help="An id, a name, an id prefix, or `last` in this project."),
]
# Beside a required `Id`.
IdOption = Annotated[str | None, typer.Option("--session", metavar="S", help="The same as ID.")]
# Beside a `--session` that may be left out.
SessionArgument = Annotated[
    str | None, typer.Argument(metavar="[S]", help="The same as --session.")
]
SessionOption = Annotated[
    str | None,
    typer.Option(
        "--session", metavar="S", help="An id, a name or an id prefix. Default: the caller."
    ),
]


def either_session(argument: str | None, option: str | None) -> str | None:
    """Return the session that was named as an argument or as `--session`, if any was."""
    if argument is None:
        return option
    if option not in (None, argument):
        raise typer.BadParameter("name one session.", param_hint="--session")
    return argument


def one_session(argument: str | None, option: str | None) -> str:
    """Return the session that must be named, as an argument or as `--session`."""
    session = either_session(argument, option)
    if session is None:
        raise typer.BadParameter("name one session.", param_hint="ID")
    return session
