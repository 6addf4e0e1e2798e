"""`reviewstate mail send`, `read` and `counts`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from reviewstate.cli.inputs import either_session, text_argument
from reviewstate.cli.output import show
from reviewstate.cli.render import mail as render
from reviewstate.commands import mail as commands
from reviewstate.core import limits
from reviewstate.core.errors import require_choice

if TYPE_CHECKING:
    import typer

    from reviewstate.cli.options import (
        Body,
        Invocation,
        Json,
        Limit,
        Sender,
        SessionArgument,
        SessionOption,
    )


ADDRESS = "An id, a running session's name, an id prefix, or user."


def send(
    ctx: Invocation,
    body: Body,
    to: Annotated[
        list[str] | None, typer.Option(metavar="B", help=f"{ADDRESS} Repeatable.")
    ] = None,
    to_all: Annotated[
        bool, typer.Option("--all", help="To every other running session in this project.")
    ] = False,
    sender: Sender = None,
    kind: Annotated[
        str, typer.Option(help="message, or request, which gets an answer.")
    ] = "message",
    as_json: Json = False,
) -> None:
    """Send mail, and print the id of each envelope."""
    require_choice("--kind", kind, ("message", "request"))
    body = text_argument(body, limits.MAIL_BODY)
    sent = commands.send(ctx.obj, to=to or [], body=body, kind=kind, sender=sender, to_all=to_all)
    ids = "\n".join(each.envelope.id for each in sent)
    show(sent if to_all or len(to or []) > 1 else sent[0], as_json, ids)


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
        render.show_unread(page, as_json)


def counts(
    ctx: Invocation,
    id: SessionArgument = None,
    session: SessionOption = None,
    as_json: Json = False,
) -> None:
    """Count unread mail, read mail, and answers still awaited."""
    session = either_session(id, session)
    render.show_counts(commands.counts(ctx.obj, session), as_json)
