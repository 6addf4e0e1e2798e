"""Printing the hits of a search."""

import sys

from reviewstate.cli.output import BOLD, DIM, show_json, styled, warn, warn_if_cut, when, write
from reviewstate.commands.page import Page
from reviewstate.core.text.strings import one_line, printable
from reviewstate.history.search import Hit

_BOLD_RED = "1;31"


def show_hits(page: Page[Hit], wants_json: bool, *, text: str, inside_words: bool) -> None:
    """Print each hit under a heading, or say that nothing was found for `text`."""
    warn_if_cut(page.cut_at)
    if wants_json:
        show_json(page.items)
        return
    for hit in page.items:
        write(f"{_heading(hit)}\n  {_highlighted(hit)}\n")
    if not page.items:
        message = f"nothing found for {one_line(text, 60)!r}"
        if not inside_words:
            message += "; --substring also looks inside words"
        warn(message)


def _heading(hit: Hit) -> str:
    place = f"#{hit.sequence} {hit.kind}" if hit.mail is None else f"mail {one_line(hit.mail)}"
    session = one_line(hit.name or hit.session)
    return styled(session, BOLD) + styled(f"  {place}  {when(hit.at)}", DIM)


def _highlighted(hit: Hit) -> str:
    parts = []
    position = 0
    for start, end in hit.highlights:
        parts.append(printable(hit.snippet[position:start]))
        parts.append(_marked(hit.snippet[start:end]))
        position = end
    parts.append(printable(hit.snippet[position:]))
    return "".join(parts)


def _marked(text: str) -> str:
    if sys.stdout.isatty():
        return styled(text, _BOLD_RED)
    return printable(f"«{text}»")
