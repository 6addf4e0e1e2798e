"""`reviewstate status`, whose `--line` must be quick enough for a shell prompt."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Annotated

from reviewstate.attention import queue
from reviewstate.attention.item import Item
from reviewstate.cli.output import UsageError, say, show, show_json
from reviewstate.util.strings import one_line, plural

if TYPE_CHECKING:
    import typer

    from reviewstate.cli.options import Invocation, Json


def status(
    ctx: Invocation,
    since: Annotated[
        str, typer.Option(metavar="D", help="What counts as recent: a date, or such as 7d.")
    ] = "24h",
    everything: Annotated[bool, typer.Option("--all", help="Cut no list and no line.")] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Stay open, and show changes.")] = False,
    line: Annotated[
        bool, typer.Option("--line", help="One short line, empty if nothing needs you.")
    ] = False,
    clear: Annotated[
        str | None, typer.Option(metavar="S", help="Take this session's items off the queue.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show what needs you, who is running, and what was done lately."""
    if watch + line + (clear is not None) > 1:
        raise UsageError("give only one of --watch, --line and --clear.")
    if clear is not None:
        cleared = queue.clear(ctx.obj, clear)
        show(cleared, as_json, f"Cleared {plural(len(cleared), 'item')}.")
        return
    if line:
        with ctx.obj.open_store() as store:
            items = queue.needs_you(store, ctx.obj.config(), quick=True)
        if as_json:
            show_json(items)
        elif items:
            say(_as_line(items))
        return
    from reviewstate.cli import status_screen  # it loads Rich and all the reports

    if watch:
        status_screen.keep_showing(ctx.obj, everything, as_json)
    else:
        status_screen.show_once(ctx.obj, since, everything, as_json)


def _as_line(items: list[Item]) -> str:
    """Count the items by kind. No text of an agent's is in it, since a prompt may expand that."""
    counts = Counter(item.kind for item in items)
    kinds = [f"{count} {kind}" if count > 1 else kind for kind, count in counts.items()]
    verb = "needs" if len(items) == 1 else "need"
    return one_line(f"{len(items)} {verb} you: {', '.join(kinds)}", 60)
