"""`reviewstate cache key`, `put` and `get`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from reviewstate.cli.inputs import read_input, text_argument
from reviewstate.cli.output import (
    ExitCode,
    say,
    show,
    show_json,
)
from reviewstate.records import cache
from reviewstate.store.repositories.cache import CacheEntry
from reviewstate.util import jsontext, limits
from reviewstate.util.times import iso

if TYPE_CHECKING:
    import typer

    from reviewstate.cli.options import Invocation, Json


def key(as_json: Json = False) -> None:
    """Print the key for the nine parts, read as a JSON object from stdin."""
    from reviewstate.model.cache_key import cache_key  # loads hashlib, which `get` does not need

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
    _show_entry(cache.put(ctx.obj, key, ttl=ttl, data=value), as_json)


def get(ctx: Invocation, key: str, as_json: Json = False) -> None:
    """Look a pass up. Exits 1 if it is missing or has expired."""
    entry = cache.get(ctx.obj, key)
    _show_entry(entry, as_json)
    if entry is None:
        raise ExitCode(1)


def _show_entry(entry: CacheEntry | None, wants_json: bool) -> None:
    """Print until when a pass is cached, and its data."""
    if wants_json:
        show_json(entry)
        return
    if entry is None:
        return
    until = "it is pruned" if entry.expires_at is None else iso(entry.expires_at)
    text = f"{entry.key} is cached until {until}"
    if entry.data is not None:
        text += "\n" + jsontext.dump(entry.data)
    say(text)
