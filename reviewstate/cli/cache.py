"""`reviewstate cache`."""

import typer

from reviewstate.cli.everyday import cache as everyday
from reviewstate.cli.everyday.cache import show_entries
from reviewstate.cli.options import Invocation, Json, Limit, declared
from reviewstate.cli.output import row_limit, show
from reviewstate.records import cache as commands

app = typer.Typer(name="cache", help="The review-pass cache, shared by all sessions.")
app.command()(declared(everyday.key))
app.command()(declared(everyday.put))
app.command()(declared(everyday.get))


@app.command("list")
def list_entries(ctx: Invocation, limit: Limit = None, as_json: Json = False) -> None:
    """List the passes that have not expired, newest first, with what each was for."""
    page = commands.list_entries(ctx.obj, row_limit(limit, as_json))
    show_entries(page, as_json)


@app.command()
def drop(ctx: Invocation, key: str, as_json: Json = False) -> None:
    """Forget a review, so that it runs again."""
    dropped = commands.drop(ctx.obj, key)
    text = f"Dropped {key}" if dropped else f"{key} was not cached"
    show({"key": key, "dropped": dropped}, as_json, text)
