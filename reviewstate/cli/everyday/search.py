"""`reviewstate search`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from reviewstate.cli.render.search import show_hits
from reviewstate.commands import search as commands

if TYPE_CHECKING:
    import typer

    from reviewstate.cli.options import Invocation, Json


def search(
    ctx: Invocation,
    text: Annotated[list[str], typer.Argument(help="Taken as text, never as query syntax.")],
    session: Annotated[str | None, typer.Option(metavar="S", help="Only this session.")] = None,
    host: Annotated[str | None, typer.Option(help="Only sessions of this host.")] = None,
    project: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="Only this project: a directory in it, or its name."),
    ] = None,
    kind: Annotated[str | None, typer.Option(help="user, agent, event, system or mail.")] = None,
    since: Annotated[
        str | None, typer.Option(metavar="T", help="A date or time, or a duration ago.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="T", help="A date or time, or a duration ago.")
    ] = None,
    substring: Annotated[
        bool,
        typer.Option(
            "--substring", help="Look inside words too. Reads everything, so it is slower."
        ),
    ] = False,
    limit: Annotated[int, typer.Option(min=1, max=2**31, metavar="N", help="Show at most N.")] = 20,
    as_json: Json = False,
) -> None:
    """Search transcripts and mail, newest first."""
    words = " ".join(text)
    filters = commands.Filters(
        session=session, host=host, project=project, kind=kind, since=since, until=until
    )
    page = commands.search(ctx.obj, words, filters, limit=limit, inside_words=substring)
    show_hits(page, as_json, text=words, inside_words=substring)
