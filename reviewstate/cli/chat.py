"""`reviewstate chat`."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Annotated

import typer

from reviewstate.cli.everyday.chat import append
from reviewstate.cli.inputs import either_session
from reviewstate.cli.options import (
    Invocation,
    Json,
    Limit,
    SessionArgument,
    SessionOption,
    declared,
)
from reviewstate.cli.output import DIM, json_text, styled, warn_if_cut, write
from reviewstate.model.records import TOOL_CALL, TOOL_RESULT, Entry
from reviewstate.reports import conversation
from reviewstate.util import jsontext
from reviewstate.util.strings import one_line, plural, printable
from reviewstate.util.times import iso

app = typer.Typer(name="chat", help="Read a session's conversation, or add to it.")

_COLOURS = {"user": "1;34", "agent": "1;32", "system": "1;33"}
_ARROWS: dict[str | None, str] = {TOOL_CALL: "→", TOOL_RESULT: "←"}
_FOLDED_WIDTH = 74


app.command()(declared(append))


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
    with closing(conversation.entries(ctx.obj, session, after=after, follow=follow)) as transcript:
        entries = _at_most(transcript, limit, endless=follow)
        if not as_json:
            entries = conversation.with_decisions_and_mail(
                ctx.obj, session, entries, after=after, to_the_end=limit is None
            )
        if as_json and follow:
            _show_json_lines(entries)
        elif as_json:
            _show_json_array(entries)
        elif markdown:
            _show_markdown(entries, unfold=tools)
        else:
            _show_text(entries, unfold=tools)


def _at_most(entries: Iterator[Entry], limit: int | None, *, endless: bool) -> Iterator[Entry]:
    """Yield up to `limit` entries, then warn if there are more.

    If they are `endless`, as with `--follow`, asking for one more could wait for ever.
    """
    for count, entry in enumerate(entries, 1):
        yield entry
        if count == limit:
            if not endless and next(entries, None):
                warn_if_cut(limit)
            return


def _show_json_lines(entries: Iterable[Entry]) -> None:
    """Print each entry as a line of JSON."""
    for entry in entries:
        write(json_text(entry.to_json()) + "\n")


def _show_json_array(entries: Iterable[Entry]) -> None:
    """Print one JSON array, without holding its entries in memory."""
    is_empty = True
    for entry in entries:
        separator = "[" if is_empty else ",\n "
        write(separator + json_text(entry.to_json()))
        is_empty = False
    write("[]\n" if is_empty else "]\n")


def _show_text(entries: Iterable[Entry], *, unfold: bool) -> None:
    """Print entries for a terminal. `unfold` shows tool calls and their output in full."""
    for entry in entries:
        if entry.kind == "event":
            arrow = _ARROWS.get(entry.event_type, "·")
            text = _event(entry, unfold).replace("\n", "\n    ")
            write(styled(f"  {arrow} {text}", DIM) + "\n")
            continue
        heading = styled(_speaker(entry), _COLOURS[entry.kind]) + styled(f"  {_stamp(entry)}", DIM)
        if entry.sequence != 1:
            heading = "\n" + heading
        body = printable("\n".join([entry.text, *_notes(entry)]))
        write(f"{heading}\n{textwrap.indent(body, '  ')}\n")


def _show_markdown(entries: Iterable[Entry], *, unfold: bool) -> None:
    """Print entries as Markdown. `unfold` shows tool calls and their output in full."""
    # The Markdown parser is slow to load, and only this format needs it.
    from reviewstate.util.markdown import fenced, quoted

    for entry in entries:
        if entry.kind == "event":
            write(fenced(printable(_event(entry, unfold))) + "\n\n")
            continue
        speaker = _escape_markdown(_speaker(entry))
        body = quoted(printable("\n\n".join([entry.text, *_notes(entry)])))
        write(f"**{speaker}** · {_stamp(entry)}\n\n{body}\n\n")


def _escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&!#]", r"\\\g<0>", text)


def _speaker(entry: Entry) -> str:
    if entry.role in (None, entry.kind, "assistant"):
        return one_line(entry.kind)
    return one_line(f"{entry.kind} ({entry.role})")


def _stamp(entry: Entry) -> str:
    time = f"{iso(entry.at)[:16].replace('T', ' ')} UTC"
    if not entry.sequence:  # a decision of the gate, or mail
        return time
    return f"#{entry.sequence} {time}"


def _event(entry: Entry, unfold: bool) -> str:
    if entry.event_type == TOOL_RESULT:
        return _tool_output(entry, unfold)
    text = entry.text or jsontext.dump(entry.event)
    if unfold:
        return text.rstrip("\n")
    return one_line(text, _FOLDED_WIDTH)


def _tool_output(entry: Entry, unfold: bool) -> str:
    if unfold:
        return entry.text.rstrip("\n")
    lines = plural(len(entry.text.splitlines()), "line")
    if entry.event and entry.event.get("error"):
        return f"(failed, {lines} of output)"
    return f"({lines} of output)"


def _notes(entry: Entry) -> list[str]:
    handoff = entry.handoff or {}
    handoff_parts = [str(handoff[key]) for key in ("kind", "role", "reason") if handoff.get(key)]
    notes = {
        "module": entry.module,
        "decision": entry.decision,
        "attached": ", ".join(entry.attachments or ()),
        "handoff": ", ".join(handoff_parts),
    }
    return [f"({name}: {one_line(value)})" for name, value in notes.items() if value]
