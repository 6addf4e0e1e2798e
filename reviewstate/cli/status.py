"""`reviewstate status` and `who`."""

import sys

import typer

from reviewstate.cli.everyday.status import status
from reviewstate.cli.layout import fit, flat, screen_width
from reviewstate.cli.options import Invocation, Json, Limit, declared
from reviewstate.cli.output import (
    BOLD,
    listing,
    row_limit,
    styled,
    warn_if_cut,
    write,
)
from reviewstate.cli.status_screen import waiting_on_names
from reviewstate.mail.presence import RunningSession
from reviewstate.reports.status import running_sessions
from reviewstate.util.paging import first
from reviewstate.util.strings import list_names

app = typer.Typer()

_DETAIL_INDENT = 12

app.command()(declared(status))


@app.command()
def who(ctx: Invocation, limit: Limit = None, as_json: Json = False) -> None:
    """List the running sessions."""
    _show_running(running_sessions(ctx.obj), as_json, row_limit(limit, as_json))


def _show_running(sessions: list[RunningSession], wants_json: bool, limit: int | None) -> None:
    """Print the running sessions. A table names whom each waits on, where JSON has the id."""
    if not wants_json:
        sessions = waiting_on_names(sessions)
    page = first(sessions, limit)
    if page.items and not wants_json and sys.stdout.isatty():
        warn_if_cut(page.cut_at)
        write("\n\n".join(map(_describe_running, page.items)) + "\n")
        return
    columns = ["name", "state", "waiting_on", "cwd", "branch", "task", "files", "id"]
    listing(page, wants_json, columns, empty="no session is running")


def _describe_running(session: RunningSession) -> str:
    """Describe a running session in a block of lines, since a table would be too wide."""
    details = {
        "state": session.state,
        "waits on": session.waiting_on,
        "in": session.cwd,
        "branch": session.branch,
        "task": session.task,
        "files": list_names(session.files),
    }
    text_width = screen_width() - _DETAIL_INDENT
    lines = [styled(flat(session.name or session.id), BOLD)]
    for label, text in details.items():
        if text:
            lines.append(f"  {label}".ljust(_DETAIL_INDENT) + fit(text, text_width))
    lines.append("  id".ljust(_DETAIL_INDENT) + flat(session.id))
    return "\n".join(lines)
