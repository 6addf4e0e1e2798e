"""`reviewstate search`."""

import sys
from typing import Annotated

import typer

from reviewstate.cli import context
from reviewstate.cli.context import Json
from reviewstate.cli.output import limited, show, styled, warn, when, write
from reviewstate.core import limits
from reviewstate.core.text.strings import one_line, printable
from reviewstate.core.times import parse_moment
from reviewstate.history import search as history
from reviewstate.store.repositories.search import Scope
from reviewstate.system import clock, paths

app = typer.Typer()


@app.command(context_settings={"ignore_unknown_options": True})
def search(
    text: Annotated[list[str], typer.Argument(help="Taken as text, never as query syntax.")],
    session: Annotated[str | None, typer.Option(metavar="S", help="Only this session.")] = None,
    host: Annotated[str | None, typer.Option(help="Only sessions of this host.")] = None,
    project: Annotated[
        str | None, typer.Option(metavar="DIR", help="Only the project that DIR is in.")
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
    now = clock.now()
    times = (
        parse_moment(since, now) if since else 0,
        parse_moment(until, now, day_end=True) if until else limits.INTEGER,
    )
    scope = Scope(
        session, host, project and paths.project_of(paths.absolute(project)), kind, *times
    )
    with context.open_store() as store:
        hits = limited(
            lambda most: history.search(store, " ".join(text), scope, most or limit, substring),
            limit,
            as_json,
        )
    if as_json:
        show(hits, True, None)
    elif not hits:
        hint = "" if substring else "; --substring also looks inside words"
        warn(f"nothing found for {one_line(' '.join(text), 60)!r}{hint}")
    for hit in [] if as_json else hits:
        place = f"#{hit.sequence} {hit.kind}" if hit.mail is None else f"mail {one_line(hit.mail)}"
        heading = styled(one_line(hit.name or hit.session), "1") + styled(
            f"  {place}  {when(hit.at)}", "2"
        )
        write(f"{heading}\n  {_highlighted(hit)}\n")


def _highlighted(hit: history.Hit) -> str:
    parts, position = [], 0
    for start, end in hit.highlights:
        found = hit.snippet[start:end]
        marked = styled(found, "1;31") if sys.stdout.isatty() else printable(f"«{found}»")
        parts += [printable(hit.snippet[position:start]), marked]
        position = end
    return "".join([*parts, printable(hit.snippet[position:])])
