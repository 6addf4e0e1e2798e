"""`reviewstate cache key`, `put` and `get`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from reviewstate.cli.exits import ExitCode
from reviewstate.cli.inputs import read_input, text_argument
from reviewstate.cli.output import show
from reviewstate.cli.render.cache import show_entry
from reviewstate.commands import cache as commands
from reviewstate.core import limits
from reviewstate.core.text import jsontext

if TYPE_CHECKING:
    import typer

    from reviewstate.cli.options import Invocation, Json


def key(as_json: Json = False) -> None:
    """Print the key for the nine parts, read as a JSON object from stdin."""
    from reviewstate.core.hashing import cache_key  # which loads hashlib

    parts = jsontext.parse_object(read_input("-", limits.VALUE), "the key parts")
    found = cache_key(parts)
    show(found, as_json, found)


def put(
    ctx: Invocation,
    key: str,
    ttl: Annotated[
        str | None,
        typer.Option(metavar="D", help="Default: retention.cache."),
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


def get(ctx: Invocation, key: str, as_json: Json = False) -> None:
    """Look a pass up. Exits 1 if it is missing or has expired."""
    entry = commands.get(ctx.obj, key)
    show_entry(entry, as_json)
    if entry is None:
        raise ExitCode(1)
