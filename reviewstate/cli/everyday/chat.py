"""`reviewstate chat append`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from reviewstate.cli.inputs import object_option, text_argument
from reviewstate.cli.output import UsageError, show
from reviewstate.records import chat
from reviewstate.util import limits

if TYPE_CHECKING:
    import typer

    from reviewstate.cli.options import Invocation, Json, SessionOption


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
        raise UsageError("give the entry's TEXT, or - for stdin.")
    entry = chat.append(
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
