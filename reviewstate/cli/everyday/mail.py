"""`reviewstate mail send`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from reviewstate.cli.inputs import text_argument
from reviewstate.cli.output import show
from reviewstate.mail.send import send
from reviewstate.util import limits
from reviewstate.util.errors import require_choice

if TYPE_CHECKING:
    import typer

    from reviewstate.cli.options import Body, Invocation, Json, Sender


ADDRESS = "An id, a running session's name, an id prefix, or user."


def send_command(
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
    recipients = to or []
    sent = send(ctx.obj, to=recipients, body=body, kind=kind, sender=sender, to_all=to_all)
    ids = "\n".join(each.envelope.id for each in sent)
    if to_all or len(recipients) > 1:
        show(sent, as_json, ids)
    else:
        show(sent[0], as_json, ids)
