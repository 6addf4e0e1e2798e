"""`reviewstate search`."""

from __future__ import annotations

import itertools
import sys
from typing import TYPE_CHECKING, Annotated

from reviewstate.cli.output import BOLD, DIM, show_json, styled, warn, warn_if_cut, when, write
from reviewstate.reports.search import SearchFilters, search
from reviewstate.reports.search.hit import Hit
from reviewstate.util.paging import Page
from reviewstate.util.strings import one_line, printable

if TYPE_CHECKING:
    import typer

    from reviewstate.cli.options import Invocation, Json


_BOLD_RED = "1;31"


def search_command(
    ctx: Invocation,
    text: Annotated[list[str], typer.Argument(help="Taken as text, never as query syntax.")],
    session: Annotated[str | None, typer.Option(metavar="S", help="Only this session.")] = None,
    host: Annotated[str | None, typer.Option(help="Only sessions of this host.")] = None,
    project: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="Only this project: a directory in it, or its name."),
    ] = None,
    kind: Annotated[
        list[str] | None, typer.Option(help="user, agent, event, system or mail. Repeatable.")
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="T", help="A date or time, or a duration ago.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="T", help="A date or time, or a duration ago.")
    ] = None,
    exact: Annotated[
        bool, typer.Option("--exact", help="Every word as it is typed, the newest first.")
    ] = False,
    substring: Annotated[
        bool,
        typer.Option(
            "--substring", help="Look inside words too. Reads everything, so it is slower."
        ),
    ] = False,
    limit: Annotated[int, typer.Option(min=1, max=2**31, metavar="N", help="Show at most N.")] = 20,
    as_json: Json = False,
) -> None:
    """Search what was said and done: by a question, a name, a path or a commit."""
    words = " ".join(text)
    filters = SearchFilters(
        session=session, host=host, project=project, kinds=kind, since=since, until=until
    )
    page = search(ctx.obj, words, filters, limit=limit, exact=exact, inside_words=substring)
    _show_hits(page, as_json, text=words, inside_words=substring)


def _show_hits(page: Page[Hit], wants_json: bool, *, text: str, inside_words: bool) -> None:
    """Print the hits under their session's title, or say that nothing was found for `text`."""
    warn_if_cut(page.cut_at)
    if wants_json:
        show_json(page.items)
        return
    for _, group in itertools.groupby(page.items, key=lambda hit: hit.session):
        hits = list(group)
        write(f"{_heading(hits[0])}\n")
        for hit in hits:
            write(f"  {styled(_place(hit), DIM)}  {_highlighted(hit)}\n")
    if not page.items:
        message = f"nothing found for {one_line(text, 60)!r}"
        if not inside_words:
            message += "; --substring also looks inside words"
        warn(message)


def _heading(hit: Hit) -> str:
    session = one_line(hit.name or hit.session)
    if not hit.title:
        return styled(session, BOLD)
    return f"{styled(one_line(hit.title), BOLD)}  {styled(session, DIM)}"


def _place(hit: Hit) -> str:
    place = f"#{hit.sequence} {hit.kind}" if hit.mail is None else f"mail {one_line(hit.mail)}"
    return f"{place}, {when(hit.at)}"


def _highlighted(hit: Hit) -> str:
    parts = []
    position = 0
    for start, end in hit.highlights:
        parts.append(printable(hit.snippet[position:start]))
        parts.append(_emphasised(hit.snippet[start:end]))
        position = end
    parts.append(printable(hit.snippet[position:]))
    return "".join(parts)


def _emphasised(text: str) -> str:
    if sys.stdout.isatty():
        return styled(text, _BOLD_RED)
    return printable(f"«{text}»")
