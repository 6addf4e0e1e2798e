"""`reviewstate session set`, `get` and `incr`: per-session state for users' own hooks."""

from typing import Annotated

import typer

from reviewstate.cli.inputs import text_argument
from reviewstate.cli.options import Id, Invocation, Json
from reviewstate.cli.render.values import show_value
from reviewstate.commands import values as commands
from reviewstate.core import limits
from reviewstate.core.text import jsontext

app = typer.Typer()


@app.command("set", context_settings={"ignore_unknown_options": True})
def set_value(
    ctx: Invocation,
    id: Id,
    key: str,
    value: Annotated[str, typer.Argument(metavar="JSON", help="The value; - reads stdin.")],
    as_json: Json = False,
) -> None:
    """Store a JSON value under a key."""
    if key.startswith("--"):  # unknown options get here, since a value may be a negative number
        raise typer.BadParameter(f"there is no option {key}.", param_hint="KEY")
    parsed = jsontext.parse(text_argument(value, limits.VALUE), "the value")
    show_value(commands.set_value(ctx.obj, id, key, parsed), as_json)


@app.command()
def get(
    ctx: Invocation,
    id: Id,
    key: Annotated[str | None, typer.Argument()] = None,
    as_json: Json = False,
) -> None:
    """Print one value, or all of them. Exits 1 if the key is not set."""
    value = commands.get_value(ctx.obj, id, key)
    show_value(value, as_json)
    if value is None:
        raise typer.Exit(1)


@app.command()
def incr(
    ctx: Invocation,
    id: Id,
    key: str,
    by: Annotated[int, typer.Option(metavar="N", help="How much to add.")] = 1,
    as_json: Json = False,
) -> None:
    """Add to a counter atomically, and print it."""
    show_value(commands.increment(ctx.obj, id, key, by), as_json)
