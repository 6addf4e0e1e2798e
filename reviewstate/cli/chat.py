"""`reviewstate chat`."""

from contextlib import closing
from typing import Annotated

import typer

from reviewstate.cli.everyday import chat as everyday
from reviewstate.cli.inputs import either_session
from reviewstate.cli.options import (
    Invocation,
    Json,
    Limit,
    SessionArgument,
    SessionOption,
    declared,
)
from reviewstate.cli.render import conversation
from reviewstate.commands import chat as commands

app = typer.Typer(name="chat", help="Append to and read a session's transcript.")
app.command()(declared(everyday.append))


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
            entries = commands.with_asides(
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
