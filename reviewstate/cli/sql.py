"""`reviewstate sql`."""

from typing import Annotated

import typer

from reviewstate.cli.inputs import text_argument
from reviewstate.cli.options import Invocation, Json, Limit
from reviewstate.cli.output import show_json, warn_if_cut
from reviewstate.cli.render.sql import show_csv, show_table
from reviewstate.commands import sql as commands
from reviewstate.core import limits
from reviewstate.core.errors import InputError

app = typer.Typer()


@app.command()
def sql(
    ctx: Invocation,
    query: Annotated[str, typer.Argument(help="One statement; - reads stdin.")],
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """Run a read-only query.

    These views are stable: v_sessions, v_values, v_chat, v_mail, v_turns, v_edits, v_usage,
    v_reviews, v_findings, v_dismissals and v_cache. To see the columns of one, select from it.
    """
    if as_csv and as_json:
        raise InputError("choose one of --json and --csv")
    result = commands.query(ctx.obj, text_argument(query, limits.VALUE), limit)
    warn_if_cut(result.cut_at)
    if as_json:
        show_json(result)
    elif as_csv:
        show_csv(result)
    else:
        show_table(result)
