"""`reviewstate session set`, `get` and `incr`: per-session state for users' own hooks."""

import json
from typing import Annotated, Any

import typer

from reviewstate.cli import context
from reviewstate.cli.context import Id, Json
from reviewstate.cli.output import escape_controls, show, write
from reviewstate.core import limits
from reviewstate.core.text import jsontext

app = typer.Typer()


def _print_value(value: Any) -> None:
    write(escape_controls(json.dumps(value, ensure_ascii=False)) + "\n")


@app.command("set", context_settings={"ignore_unknown_options": True})
def set_value(
    id: Id,
    key: str,
    value: Annotated[str, typer.Argument(metavar="JSON", help="The value; - reads stdin.")],
    as_json: Json = False,
) -> None:
    """Store a JSON value under a key."""
    if key.startswith("--"):  # unknown options get here, since a value may be a negative number
        raise typer.BadParameter(f"there is no option {key}.", param_hint="KEY")
    parsed = jsontext.parse(context.text_argument(value, limits.VALUE), "the value")
    with context.open_store() as store, store.transaction() as tx:
        stored = tx.sessions.set(id, key, parsed)
    _print_value(stored)


@app.command()
def get(id: Id, key: Annotated[str | None, typer.Argument()] = None, as_json: Json = False) -> None:
    """Print one value, or all of them. Exits 1 if the key is not set."""
    missing = object()
    with context.open_store() as store, store.read() as tx:
        value = tx.sessions.get(id, key, missing)
    if value is missing:
        show(None, as_json, None)
        raise typer.Exit(1)
    _print_value(value)


@app.command()
def incr(
    id: Id,
    key: str,
    by: Annotated[int, typer.Option(metavar="N", help="How much to add.")] = 1,
    as_json: Json = False,
) -> None:
    """Add to a counter atomically, and print it."""
    with context.open_store() as store, store.transaction() as tx:
        value = tx.sessions.incr(id, key, by)
    _print_value(value)
