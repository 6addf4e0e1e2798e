"""`reviewstate cache`."""

import typer

from reviewstate.cli.everyday.cache import get, key, put
from reviewstate.cli.options import Invocation, Json, Limit, declared
from reviewstate.cli.output import (
    json_text,
    row_limit,
    show,
    show_json,
    table,
    warn,
    warn_if_cut,
    when,
)
from reviewstate.records import cache
from reviewstate.store.repositories.cache import CacheEntry

app = typer.Typer(name="cache", help="Remember passed reviews, for all sessions.")
app.command()(declared(key))
app.command()(declared(put))
app.command()(declared(get))


@app.command("list")
def list_entries(ctx: Invocation, limit: Limit = None, as_json: Json = False) -> None:
    """List the passes that have not expired, newest first, with what each was for."""
    page = cache.list_entries(ctx.obj, row_limit(limit, as_json))
    warn_if_cut(page.cut_at)
    if as_json:
        show_json(page.items)
    elif page.items:
        table(["key", "created", "expires", "for"], [_row(entry) for entry in page.items])
    else:
        warn("the cache is empty")


@app.command()
def drop(ctx: Invocation, key: str, as_json: Json = False) -> None:
    """Forget a review, so that it runs again."""
    dropped = cache.drop(ctx.obj, key)
    text = f"Dropped {key}" if dropped else f"{key} was not cached"
    show({"key": key, "dropped": dropped}, as_json, text)


def _row(entry: CacheEntry) -> list[str]:
    expires = "" if entry.expires_at is None else when(entry.expires_at)
    return [entry.key, when(entry.created_at), expires, _purpose(entry.data)]


def _purpose(data: object) -> str:
    """Say what the gate cached a pass for. The data of anyone else's pass is shown as JSON."""
    match data:
        case {"reviewer": str(reviewer), "project": str(project), "files": str(files)}:
            return f"{reviewer} on {files} in {project}"
        case {"reviewer": str(reviewer), "project": str(project)}:
            return f"{reviewer} in {project}"
        case None:
            return ""
    return json_text(data)
