"""`reviewstate cache key`, `put` and `get`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from reviewstate.cli.inputs import read_input, text_argument
from reviewstate.cli.output import (
    ExitCode,
    json_text,
    say,
    show,
    show_json,
    table,
    warn,
    warn_if_cut,
    when,
)
from reviewstate.records import cache as commands
from reviewstate.store.repositories.cache import CacheEntry
from reviewstate.util import jsontext, limits
from reviewstate.util.paging import Page
from reviewstate.util.times import iso

if TYPE_CHECKING:
    import typer

    from reviewstate.cli.options import Invocation, Json


def key(as_json: Json = False) -> None:
    """Print the key for the nine parts, read as a JSON object from stdin."""
    from reviewstate.model.cache_key import cache_key  # which loads hashlib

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


def show_entry(entry: CacheEntry | None, wants_json: bool) -> None:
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


def show_entries(page: Page[CacheEntry], wants_json: bool) -> None:
    """Print passes, with what each was for."""
    warn_if_cut(page.cut_at)
    if wants_json:
        show_json(page.items)
    elif page.items:
        table(["key", "created", "expires", "for"], [_row(entry) for entry in page.items])
    else:
        warn("the cache is empty")


def _row(entry: CacheEntry) -> list[str]:
    expires = "" if entry.expires_at is None else when(entry.expires_at)
    return [entry.key, when(entry.created_at), expires, _purpose(entry.data)]


def _purpose(data: object) -> str:
    """Describe a pass of the gate's. Any other has whatever data its hook gave it."""
    match data:
        case {"reviewer": str(reviewer), "project": str(project), "files": str(files)}:
            return f"{reviewer} on {files} in {project}"
        case {"reviewer": str(reviewer), "project": str(project)}:
            return f"{reviewer} in {project}"
        case None:
            return ""
    return json_text(data)
