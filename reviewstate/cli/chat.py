"""`reviewstate chat`."""

import json
from collections.abc import Iterable, Iterator
from typing import Annotated

import typer

from reviewstate.cli import context
from reviewstate.cli.context import Json, Limit, SessionOption
from reviewstate.cli.output import escape_controls, say_cut, show, write
from reviewstate.core import limits
from reviewstate.core.records import Entry
from reviewstate.core.records import as_json as to_json
from reviewstate.core.text import jsontext

app = typer.Typer(name="chat", help="Append to and read a session's transcript.")


def _object(given: str | None, flag: str) -> jsontext.Object | None:
    if given is None:
        return None
    return jsontext.parse_object(context.text_argument(given, limits.VALUE), flag)


@app.command()
def append(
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
    body = context.text_argument(text or "", limits.ENTRY)
    data, turn = _object(event, "--event"), _object(handoff, "--handoff")
    with context.open_store() as store:
        name = context.session(store, session)
        with store.transaction() as tx:
            entry = tx.chat.append(
                name,
                body,
                kind=kind,
                role=role,
                module=module,
                event=data,
                handoff=turn,
                attachments=attach or (),
            )
            hops = tx.presence.run(tx.sessions.show(name).id).hops
        if hops and kind == "user":
            from reviewstate.mail.caller import reset_hops_for_person

            reset_hops_for_person(store, name)
    show(entry, as_json, str(entry.sequence))


@app.command("show")
def show_entries(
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
    from reviewstate.cli.conversation import as_markdown, as_text
    from reviewstate.history import transcript

    with context.open_store() as store:
        read = transcript.follow if follow else transcript.entries
        entries = _at_most(read(store, context.session_id(store, session), after), limit, follow)
        if as_json:
            _write_json(entries, follow)
            return
        for entry in entries:
            write((as_markdown if markdown else as_text)(entry, tools))


def _at_most(entries: Iterator[Entry], limit: int | None, following: bool) -> Iterator[Entry]:
    for count, entry in enumerate(entries, 1):
        yield entry
        if count == limit:
            if not following and next(entries, None):
                say_cut(count)
            return


def _write_json(entries: Iterable[Entry], one_per_line: bool) -> None:
    opening = "["
    for entry in entries:
        text = escape_controls(json.dumps(to_json(entry), ensure_ascii=False))
        write(f"{text}\n" if one_per_line else f"{opening}{text}")
        opening = ",\n "
    if not one_per_line:
        write("[]\n" if opening == "[" else "]\n")
