"""`reviewstate cache`."""

from typing import Annotated

import typer

from reviewstate.cli.inputs import read_input, text_argument
from reviewstate.cli.options import Invocation, Json, Limit
from reviewstate.cli.output import (
    listing,
    row_limit,
    show,
)
from reviewstate.cli.render.cache import show_entry
from reviewstate.commands import cache as commands
from reviewstate.core import limits
from reviewstate.core.text import jsontext

app = typer.Typer(name="cache", help="The review-pass cache, shared by all sessions.")


@app.command()
def key(as_json: Json = False) -> None:
    """Print the key for the nine parts, read as a JSON object from stdin."""
    from reviewstate.core.hashing import cache_key  # which loads hashlib

    parts = jsontext.parse_object(read_input("-", limits.VALUE), "the key parts")
    found = cache_key(parts)
    show(found, as_json, found)


@app.command()
def put(
    ctx: Invocation,
    key: str,
    ttl: Annotated[
        str | None,
        typer.Option(
            metavar="D", help="Default: retention.cache, past which prune removes it anyway."
        ),
    ] = None,
    data: Annotated[
        str | None, typer.Option(metavar="JSON", help="Kept with it; - reads stdin.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Record a pass."""
    value = None
    if data is not None:
        value = jsontext.parse(text_argument(data, limits.VALUE), "--data")
    show_entry(commands.put(ctx.obj, key, ttl=ttl, data=value), as_json)


@app.command()
def get(ctx: Invocation, key: str, as_json: Json = False) -> None:
    """Look a pass up. Exits 1 if it is missing or has expired."""
    entry = commands.get(ctx.obj, key)
    show_entry(entry, as_json)
    if entry is None:
        raise typer.Exit(1)


@app.command("list")
def list_entries(ctx: Invocation, limit: Limit = None, as_json: Json = False) -> None:
    """List the passes that have not expired, newest first."""
    page = commands.list_entries(ctx.obj, row_limit(limit, as_json))
    listing(page, as_json, ["key", "created_at", "expires_at"], empty="the cache is empty")


@app.command()
def drop(ctx: Invocation, key: str, as_json: Json = False) -> None:
    """Forget a review, so that it runs again."""
    dropped = commands.drop(ctx.obj, key)
    text = f"Dropped {key}" if dropped else f"{key} was not cached"
    show({"key": key, "dropped": dropped}, as_json, text)
