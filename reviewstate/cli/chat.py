"""`reviewstate chat`."""

from contextlib import closing
from typing import Annotated

import typer

from reviewstate.cli.inputs import object_option, text_argument
from reviewstate.cli.options import (
    Invocation,
    Json,
    Limit,
    SessionArgument,
    SessionOption,
    either_session,
)
from reviewstate.cli.output import (
    show,
)
from reviewstate.cli.render import conversation
from reviewstate.commands import chat as commands
from reviewstate.core import limits

app = typer.Typer(name="chat", help="Append to and read a session's transcript.")


@app.command()
def append(
    ctx: Invocation,
    text: Annotated[str | None, typer.Argument(help="- reads stdin.")] = None,
    session: SessionOption = None,
    kind: Annotated[str, typer.Option(help="user, agent, event or system.")] = "user",
    role: Annotated[str | None, typer.Option(help="Who speaks.")] = None,
    module: Annotated[str | None, typer.Option(help="The module it is about.")] = None,
    event: Annotated[str | None, typer.Option(metavar="JSON", help="Structured data.")] = None,
    handoff: Annotated[
        str | None, typer.Option(metavar="JSON", help="Who continues, and why.")
    ] = None,
    attach: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="An attachment. Repeatable.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Add an entry, and print its sequence number."""
    if text is None and not (event or handoff or attach):
        raise typer.BadParameter("give the entry's text, or - for stdin.", param_hint="TEXT")
    entry = commands.append(
        ctx.obj,
        session,
        text_argument(text or "", limits.ENTRY),
        kind=kind,
        role=role,
        module=module,
        event=object_option(event, "--event"),
        handoff=object_option(handoff, "--handoff"),
        attachments=attach or (),
    )
    show(entry, as_json, str(entry.sequence))


@app.command("show")
def show_entries(
    ctx: Invocation,
    id: SessionArgument = None,
    session: SessionOption = None,
    after: Annotated[int, typer.Option(metavar="N", help="Start after this sequence number.")] = 0,
    follow: Annotated[
        bool, typer.Option("--follow", help="Keep printing; with --json, one per line.")
    ] = False,
    tools: Annotated[
        bool, typer.Option("--tools", help="Show tool calls and output in full.")
    ] = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print Markdown.")] = False,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """Print the conversation."""
    session = either_session(id, session)
    with closing(commands.entries(ctx.obj, session, after=after, follow=follow)) as transcript:
        entries = conversation.at_most(transcript, limit, endless=follow)
        if not as_json:
            entries = commands.with_decisions(
                ctx.obj, session, entries, after=after, to_the_end=limit is None
            )
        if as_json and follow:
            conversation.show_json_lines(entries)
        elif as_json:
            conversation.show_json_array(entries)
        elif markdown:
            conversation.show_markdown(entries, unfold=tools)
        else:
            conversation.show_text(entries, unfold=tools)
