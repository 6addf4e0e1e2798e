"""`reviewstate mail read` and `counts`."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING, Annotated

from reviewstate.cli.inputs import either_session
from reviewstate.cli.output import say, show, show_json, warn, warn_if_cut
from reviewstate.mail import mailbox as commands
from reviewstate.mail.mailbox import Letter
from reviewstate.model.records import Envelope
from reviewstate.store.repositories.mail import Counts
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
    with commands.read(ctx.obj, session, peek=peek, limit=limit) as page:
        show_unread(page, as_json)


def counts(
    ctx: Invocation,
    id: SessionArgument = None,
    session: SessionOption = None,
    as_json: Json = False,
) -> None:
    """Count unread mail, read mail, and answers still awaited."""
    session = either_session(id, session)
    show_counts(commands.counts(ctx.obj, session), as_json)


def show_letter(letter: Letter, wants_json: bool) -> None:
    """Print one envelope in full."""
    show(letter.envelope, wants_json, _as_text(letter))


def show_unread(page: Page[Letter], wants_json: bool) -> None:
    """Print unread mail, or say that there is none."""
    if wants_json:
        show_json([letter.envelope for letter in page.items])
    elif page.items:
        say("\n\n".join(_as_text(letter) for letter in page.items))
    elif page.cut_at is None:
        warn("no unread mail")
    warn_if_cut(page.cut_at)


def show_counts(counts: Counts, wants_json: bool) -> None:
    """Print a mailbox's counts."""
    text = f"{counts.unread} unread, {counts.read} read, {counts.awaiting} awaiting an answer"
    show(counts, wants_json, text)


def show_settled(replies: list[Envelope], wants_json: bool) -> None:
    """Print the replies that settled a run."""
    lines = [
        f"{reply.status} reply to {reply.to} for {', '.join(reply.in_reply_to)}"
        for reply in replies
    ]
    show(replies, wants_json, "\n".join(lines) or "Nothing was owed.")


def _as_text(letter: Letter) -> str:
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
