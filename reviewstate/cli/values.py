"""`reviewstate session set`, `get` and `incr`: per-session state for users' own hooks."""

from typing import Annotated

import typer

from reviewstate.cli.inputs import text_argument
from reviewstate.cli.options import Id, IdOption, Invocation, Json
from reviewstate.cli.render.values import show_value
from reviewstate.commands import values as commands
from reviewstate.core import limits
from reviewstate.core.text import jsontext

app = typer.Typer()

Key = Annotated[str | None, typer.Argument(metavar="KEY")]


@app.command("set", context_settings={"ignore_unknown_options": True})
def set_value(
    ctx: Invocation,
    id: Id = None,
    key: Key = None,
    value: Annotated[
        str | None, typer.Argument(metavar="JSON", help="The value; - reads stdin.")
    ] = None,
    session: IdOption = None,
    as_json: Json = False,
) -> None:
    """Store a JSON value under a key."""
    id, key, value = _words(session, [id, key, value], least=3, usage="ID KEY JSON")
    if key.startswith("--"):  # unknown options get here, since a value may be a negative number
        raise typer.BadParameter(f"there is no option {key}.", param_hint="KEY")
    parsed = jsontext.parse(text_argument(value, limits.VALUE), "the value")
    show_value(commands.set_value(ctx.obj, id, key, parsed), as_json)


@app.command()
def get(
    ctx: Invocation,
    id: Id = None,
    key: Annotated[str | None, typer.Argument()] = None,
    session: IdOption = None,
    as_json: Json = False,
) -> None:
    """Print one value, or all of them. Exits 1 if the key is not set."""
    id, *keys = _words(session, [id, key], least=1, usage="ID [KEY]")
    value = commands.get_value(ctx.obj, id, next(iter(keys), None))
    show_value(value, as_json)
    if value is None:
        raise typer.Exit(1)


@app.command()
def incr(
    ctx: Invocation,
    id: Id = None,
    key: Key = None,
    by: Annotated[int, typer.Option(metavar="N", help="How much to add.")] = 1,
    session: IdOption = None,
    as_json: Json = False,
) -> None:
    """Add to a counter atomically, and print it."""
    id, key = _words(session, [id, key], least=2, usage="ID KEY")
    show_value(commands.increment(ctx.obj, id, key, by), as_json)


def _words(session: str | None, arguments: list[str | None], least: int, usage: str) -> list[str]:
    """Return the arguments that were given, with `--session` in the place of the first."""
    words = [word for word in (session, *arguments) if word is not None]
    if not least <= len(words) <= len(arguments):
        raise typer.BadParameter(f"give {usage}, where --session may stand for ID.")
    return words
