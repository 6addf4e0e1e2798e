"""`reviewstate mail`."""

from typing import Annotated

import typer

from reviewstate.cli.everyday.mail import ADDRESS, send_command
from reviewstate.cli.everyday.mailbox import counts, describe_letter, read
from reviewstate.cli.inputs import either_session, text_argument, text_option
from reviewstate.cli.options import (
    Body,
    Invocation,
    Json,
    Limit,
    Sender,
    SessionArgument,
    SessionOption,
    declared,
)
from reviewstate.cli.output import ExitCode, listing, row_limit, show
from reviewstate.mail import mailbox, send
from reviewstate.util import limits
from reviewstate.util.errors import InputError
from reviewstate.util.times import parse_seconds

app = typer.Typer(name="mail", help="Write to running agents, and read what they send you.")

app.command("send")(declared(send_command))
app.command()(declared(read))
app.command()(declared(counts))


@app.command()
def ask(
    ctx: Invocation,
    body: Body,
    to: Annotated[list[str], typer.Option(metavar="B", help=ADDRESS)],
    sender: Sender = None,
    timeout: Annotated[str, typer.Option(metavar="D", help="How long to wait.")] = "10m",
    as_json: Json = False,
) -> None:
    """Ask a running session or `user`, wait, and print the answer. Exits 1 without one."""
    if len(set(to)) > 1:
        raise InputError("ask takes one --to; send several a request instead")
    body = text_argument(body, limits.MAIL_BODY)
    seconds = parse_seconds(timeout)
    answer = send.ask(ctx.obj, to=to[0], body=body, seconds=seconds, sender=sender)
    with send.showing_answer(ctx.obj, answer):
        show(answer, as_json, answer.body)
    if answer.status != "done":
        raise ExitCode(1)


@app.command("list")
def list_mail(
    ctx: Invocation,
    id: SessionArgument = None,
    session: SessionOption = None,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List mail sent and received, the newest first. Nothing is marked read."""
    page = mailbox.list_mail(ctx.obj, either_session(id, session), row_limit(limit, as_json))
    columns = ["ts", "direction", "with", "kind", "awaits_answer", "body", "id"]
    listing(page, as_json, columns, empty="no mail")


@app.command("show")
def show_envelope(ctx: Invocation, id: str, as_json: Json = False) -> None:
    """Print one envelope in full, without marking it read."""
    letter = mailbox.show(ctx.obj, id)
    show(letter.envelope, as_json, describe_letter(letter))


@app.command()
def reply(
    ctx: Invocation,
    id: Annotated[str, typer.Argument(help="An envelope's id, or up to 50 with commas between.")],
    body: Body,
    sender: Sender = None,
    status: Annotated[str, typer.Option(help="done, stopped or failed.")] = "done",
    as_json: Json = False,
) -> None:
    """Answer mail. You at a terminal answer in the name of whoever it was sent to."""
    body = text_argument(body, limits.MAIL_BODY)
    sent = send.reply(ctx.obj, id.split(","), body=body, status=status, sender=sender)
    show(sent, as_json, sent.id)


@app.command()
def settle(
    ctx: Invocation,
    end: Annotated[str, typer.Option(help="How the run ended: done, stopped or failed.")],
    id: SessionArgument = None,
    session: SessionOption = None,
    answer: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Its final text; - reads stdin.")
    ] = None,
    error: Annotated[str | None, typer.Option(metavar="TEXT", help="What went wrong.")] = None,
    as_json: Json = False,
) -> None:
    """Answer what a run has read, as the hooks do when an agent stops."""
    session = either_session(id, session)
    answer = text_option(answer, limits.MAIL_BODY)
    error = text_option(error, limits.MAIL_BODY)
    replies = send.settle(ctx.obj, session, end, answer=answer, error=error)
    lines = [
        f"{each.status} reply to {each.to} for {', '.join(each.in_reply_to)}" for each in replies
    ]
    show(replies, as_json, "\n".join(lines) or "Nothing was owed.")
