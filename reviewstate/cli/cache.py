"""`reviewstate cache`."""

from typing import Annotated, Any

import typer

from reviewstate.cli import context
from reviewstate.cli.context import Json, Limit
from reviewstate.cli.output import limited, listing, show
from reviewstate.core import limits
from reviewstate.core.text import jsontext
from reviewstate.core.times import iso
from reviewstate.store.repositories.cache import CacheEntry

app = typer.Typer(name="cache", help="The review-pass cache, shared by all sessions.")


def _describe(entry: CacheEntry) -> str:
    until = "until it is pruned" if entry.expires_at is None else f"until {iso(entry.expires_at)}"
    data = "" if entry.data is None else f"\n{jsontext.dump(entry.data)}"
    return f"{entry.key} is cached {until}{data}"


@app.command()
def key(as_json: Json = False) -> None:
    """Print the key for the nine parts, read as a JSON object from stdin."""
    from reviewstate.core.hashing import cache_key

    found = cache_key(jsontext.parse_object(context.read_input("-", limits.VALUE), "the key parts"))
    show(found, as_json, found)


@app.command()
def put(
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
    value = (
        None
        if data is None
        else jsontext.parse(context.text_argument(data, limits.VALUE), "--data")
    )
    length = ttl
    if length is None:
        config = context.config()
        config.require("retention.cache")
        length = config.retention.cache
    with context.open_store() as store, store.transaction() as tx:
        entry = tx.cache.put(key, ttl=length, data=value)
    show(entry, as_json, _describe(entry))


@app.command()
def get(key: str, as_json: Json = False) -> None:
    """Look a pass up. Exits 1 if it is missing or has expired."""
    with context.open_store() as store, store.read() as tx:
        entry = tx.cache.get(key)
    show(entry, as_json, entry and _describe(entry))
    raise typer.Exit(0 if entry else 1)


@app.command("list")
def list_entries(limit: Limit = None, as_json: Json = False) -> None:
    """List the passes that have not expired, newest first."""

    def fetch(most: int | None) -> list[Any]:
        with context.open_store() as store, store.read() as tx:
            return tx.cache.list(limit=most)

    listing(
        limited(fetch, limit, as_json),
        as_json,
        ["key", "created_at", "expires_at"],
        "the cache is empty",
    )


@app.command()
def drop(key: str, as_json: Json = False) -> None:
    """Forget a review, so that it runs again."""
    with context.open_store() as store, store.transaction() as tx:
        dropped = tx.cache.drop(key)
    show(
        {"key": key, "dropped": dropped},
        as_json,
        f"Dropped {key}" if dropped else f"{key} was not cached",
    )
