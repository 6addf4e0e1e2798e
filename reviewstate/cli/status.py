"""`reviewstate status` and `who`."""

import shutil
import sys
import unicodedata
from collections.abc import Sequence

import typer

from reviewstate.cli import context
from reviewstate.cli.context import Json, Limit
from reviewstate.cli.output import limited, listing, show, styled, when, write
from reviewstate.core.limits import size_text
from reviewstate.core.text.jsontext import Object
from reviewstate.core.text.strings import plural, printable
from reviewstate.history.status import status as gather
from reviewstate.mail import presence

app = typer.Typer()

_ROWS_PER_SECTION = 5


@app.command()
def status(as_json: Json = False) -> None:
    """Show who is running, what waits, and what needs you."""
    with context.open_store() as store:
        found = gather(store, context.config())
    if as_json:
        show(found, True, None)
        return
    _section("Running", _running(found["running"]), "no sessions")
    mail = [f"{box['count']} for {box['name'] or box['address']}" for box in found["unread"]]
    _section("Unread mail", mail, "none")
    _section("Needs you", _needs_person(found), "nothing")
    reviews, pruned = found["reviews"], found["last_prune"]
    gate = ", ".join(reviews["reviewers"]) or "the gate is off"
    _section(
        "Reviews", [], f"{reviews['run']:,} run, {reviews['cached']:,} saved by the cache ({gate})"
    )
    size = size_text(found["database"]["size"])
    _section("Database", [], f"{size}, {f'pruned {when(pruned)}' if pruned else 'never pruned'}")


@app.command()
def who(limit: Limit = None, as_json: Json = False) -> None:
    """List the running sessions."""
    with context.open_store() as store:
        running = presence.who(store)
    if not as_json:
        names = {session.id: session.name for session in running}
        running = [
            s._replace(waiting_on=names.get(s.waiting_on or "") or s.waiting_on) for s in running
        ]
    columns = ["name", "state", "waiting_on", "cwd", "id"]
    listing(
        limited(lambda most: running[:most], limit, as_json),
        as_json,
        columns,
        "no session is running",
    )


def _running(sessions: list[Object]) -> list[str]:
    names = {session["id"]: session["name"] or session["id"] for session in sessions}
    width = min(30, max(map(len, names.values()), default=0))
    return [
        f"{names[s['id']]:<{width}}  {s['state']}  "
        + (
            f"waits on {names.get(s['waiting_on'], s['waiting_on'])}"
            if s["waiting_on"]
            else s["cwd"] or ""
        )
        for s in sorted(sessions, key=lambda session: not session["waiting_on"])
    ]


def _needs_person(found: Object) -> list[str]:
    lines = [f"{s['name'] or s['session']} has an unreviewed change" for s in found["blocked"]]
    if found["hook_failures"]:
        lines.append(
            f"{plural(found['hook_failures'], 'hook failure')} in the last day: see `doctor`"
        )
    return lines + [
        f"{f['fingerprint'][:12]} {f['rule']} {f['file']}: {f['message']}"
        for f in found["findings"]
    ]


def _section(title: str, rows: Sequence[str], otherwise: str) -> None:
    shown = list(rows[:_ROWS_PER_SECTION]) or [otherwise]
    if len(rows) > len(shown):
        shown.append(f"and {len(rows) - len(shown):,} more")
    room = max(20, (shutil.get_terminal_size().columns if sys.stdout.isatty() else 80) - 13)
    for label, row in zip([title, *[""] * len(shown)], shown, strict=False):
        write(f"{styled(label.ljust(12), '1')} {_fit(row, room)}\n")


def _fit(row: str, room: int) -> str:
    text, used = printable(row).replace("\n", " ").replace("\t", " "), 0
    for index, character in enumerate(text):
        used += 2 if unicodedata.east_asian_width(character) in "WF" else 1
        if used >= room:
            return text[:index] + "…"
    return text
