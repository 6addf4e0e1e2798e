"""`reviewstate mail`."""

import textwrap
from typing import Annotated

import typer

from reviewstate.cli import context
from reviewstate.cli.context import Json, Limit, SessionOption
from reviewstate.cli.output import say_cut, show, warn
from reviewstate.core import limits
from reviewstate.core.errors import require_choice
from reviewstate.core.records import USER, Envelope
from reviewstate.core.text.strings import one_line
from reviewstate.core.times import iso, parse_seconds
from reviewstate.mail import delivery, post
from reviewstate.mail.caller import address_for
from reviewstate.mail.presence import check_debtors
from reviewstate.mail.wake import wake
from reviewstate.store.db.database import Store

app = typer.Typer(name="mail", help="Mail between sessions, and to and from you as `user`.")

Body = Annotated[str, typer.Argument(help="- reads stdin.")]
To = Annotated[
    str, typer.Option(metavar="B", help="An id, a running session's name, an id prefix, or user.")
]
Sender = Annotated[
    str | None, typer.Option("--from", "--session", metavar="A", help="Default: the caller.")
]


def _body(given: str) -> str:
    return context.text_argument(given, limits.MAIL_BODY)


def _letters(store: Store, mail: list[Envelope]) -> str | None:
    """Bodies are indented, so that none can pass for a heading."""
    with store.read() as tx:
        senders = {e.sender: tx.sessions.find(e.sender) for e in mail}
    letters = []
    for envelope in mail:
        sender = senders[envelope.sender]
        name = one_line((sender and sender.name) or envelope.sender)
        kind = f"{envelope.kind} ({envelope.status})" if envelope.status else envelope.kind
        quote = textwrap.indent(envelope.quote + "\n", "> ") if envelope.quote else ""
        heading = f"{kind} from {name}, {iso(envelope.ts)[:19]}Z, id {one_line(envelope.id)}"
        letters.append(f"{heading}\n{textwrap.indent(quote + envelope.body, '  ')}")
    return "\n\n".join(letters) or None


@app.command()
def send(
    body: Body,
    to: To,
    sender: Sender = None,
    kind: Annotated[
        str, typer.Option(help="message, or request, which gets an answer.")
    ] = "message",
    as_json: Json = False,
) -> None:
    """Send mail, and print its id."""
    require_choice("--kind", kind, ("message", "request"))
    text = _body(body)
    with context.open_store() as store:
        mail = post.send(store, context.config(), address_for(store, sender), to, text, kind)
    show(mail, as_json, mail.id)


@app.command()
def ask(
    body: Body,
    to: To,
    sender: Sender = None,
    timeout: Annotated[str, typer.Option(metavar="D", help="How long to wait.")] = "10m",
    as_json: Json = False,
) -> None:
    """Ask a running session, wait, and print its answer. Exits 1 without one."""
    text, seconds = _body(body), parse_seconds(timeout)
    with context.open_store() as store:
        answer = post.ask(store, context.config(), address_for(store, sender), to, text, seconds)
        with delivery.showing(store, [answer], steers=False):
            show(answer, as_json, answer.body)
    raise typer.Exit(0 if answer.status == "done" else 1)


@app.command()
def read(
    session: SessionOption = None,
    peek: Annotated[bool, typer.Option("--peek", help="Leave it unread.")] = False,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """Print unread mail in the order it was sent."""
    with context.open_store() as store:
        address = address_for(store, session)
        check_debtors(store, address)
        with store.read() as tx:
            waiting = tx.mail.read(address, peek=True, limit=limit and limit + 1)
        mail = delivery.take(store, address, limit) if waiting and not peek else waiting[:limit]
        with delivery.showing(store, [] if peek else mail):
            show(mail, as_json, _letters(store, mail))
    if limit and len(waiting) > limit:
        say_cut(limit)
    elif not mail and not as_json:
        warn("no unread mail")


@app.command("show")
def show_envelope(id: str, as_json: Json = False) -> None:
    """Print one envelope in full, without marking it read."""
    with context.open_store() as store:
        with store.read() as tx:
            mail = tx.mail.show(id)
        show(mail, as_json, _letters(store, [mail]))


@app.command()
def reply(
    id: Annotated[str, typer.Argument(help="An envelope's id, or up to 50 with commas between.")],
    body: Body,
    sender: Sender = None,
    status: Annotated[str, typer.Option(help="done, stopped or failed.")] = "done",
    as_json: Json = False,
) -> None:
    """Answer mail. You at a terminal answer in the name of whoever it was sent to."""
    text = _body(body)
    with context.open_store() as store:
        address = address_for(store, sender)
        replier = None if address == USER and sender is None else address
        mail = post.reply(store, context.config(), replier, id.split(","), text, status)
    show(mail, as_json, mail.id)


@app.command()
def counts(session: SessionOption = None, as_json: Json = False) -> None:
    """Count unread mail, read mail, and answers still awaited."""
    with context.open_store() as store:
        address = address_for(store, session)
        check_debtors(store, address)
        with store.read() as tx:
            found = tx.mail.counts(address)
    show(
        found,
        as_json,
        f"{found.unread} unread, {found.read} read, {found.awaiting} awaiting an answer",
    )


@app.command()
def settle(
    end: Annotated[str, typer.Option(help="How the run ended: done, stopped or failed.")],
    session: SessionOption = None,
    answer: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Its final text; - reads stdin.")
    ] = None,
    error: Annotated[str | None, typer.Option(metavar="TEXT", help="What went wrong.")] = None,
    as_json: Json = False,
) -> None:
    """Answer what a run has read, as the hooks do when an agent stops."""
    text, error = answer and _body(answer), error and _body(error)
    with context.open_store() as store:
        address = address_for(store, context.session(store, session))
        with store.transaction() as tx:
            sent = tx.mail.settle(address, end, answer=text, error=error)
        wake(store, context.config(), sent)
    lines = [f"{mail.status} reply to {mail.to} for {', '.join(mail.in_reply_to)}" for mail in sent]
    show(sent, as_json, "\n".join(lines) or "Nothing was owed.")
