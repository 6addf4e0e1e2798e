"""`reviewstate mail read` and `counts`, which need none of the code that sends mail."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING, Annotated

from reviewstate.cli.inputs import either_session
from reviewstate.cli.output import say, show, show_json, warn, warn_if_cut
from reviewstate.mail import mailbox
from reviewstate.mail.mailbox import Letter
from reviewstate.util.paging import Page
from reviewstate.util.strings import one_line
from reviewstate.util.times import iso

if TYPE_CHECKING:
    import typer

    from reviewstate.cli.options import Invocation, Json, Limit, SessionArgument, SessionOption


def read(
    ctx: Invocation,
    id: SessionArgument = None,
    session: SessionOption = None,
    peek: Annotated[bool, typer.Option("--peek", help="Leave it unread.")] = False,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """Print unread mail in the order it was sent."""
    session = either_session(id, session)
    with mailbox.read(ctx.obj, session, peek=peek, limit=limit) as page:
        _show_unread(page, as_json)


def counts(
    ctx: Invocation,
    id: SessionArgument = None,
    session: SessionOption = None,
    as_json: Json = False,
) -> None:
    """Count unread mail, read mail, and answers still awaited."""
    session = either_session(id, session)
    found = mailbox.counts(ctx.obj, session)
    text = f"{found.unread} unread, {found.read} read, {found.awaiting} awaiting an answer"
    show(found, as_json, text)


def describe_letter(letter: Letter) -> str:
    """Return an envelope in full: a heading, then its quote and its body."""
    envelope = letter.envelope
    kind = envelope.kind
    if envelope.status:
        kind += f" ({envelope.status})"
    sent = iso(envelope.ts)[:19] + "Z"
    heading = f"{kind} from {one_line(letter.sender_name)}, {sent}, id {one_line(envelope.id)}"
    body = envelope.body
    if envelope.quote:
        body = textwrap.indent(envelope.quote + "\n", "> ") + body
    # The body is indented, so that none of it can pass for a heading.
    return f"{heading}\n{textwrap.indent(body, '  ')}"


def _show_unread(page: Page[Letter], wants_json: bool) -> None:
    """Print unread mail, or say that there is none."""
    if wants_json:
        show_json([letter.envelope for letter in page.items])
    elif page.items:
        say("\n\n".join(describe_letter(letter) for letter in page.items))
    elif page.cut_at is None:
        warn("no unread mail")
    warn_if_cut(page.cut_at)
