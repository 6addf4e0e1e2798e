"""Printing the status screen and the running sessions."""

import shutil
import sys
import unicodedata
from collections.abc import Sequence

from reviewstate.cli.output import BOLD, listing, styled, warn_if_cut, when, write
from reviewstate.commands.page import first
from reviewstate.core.limits import size_text
from reviewstate.core.text.strings import list_names, one_line, plural, printable
from reviewstate.history.status import Status
from reviewstate.mail.presence import RunningSession

_ROWS = 5
_FINDINGS_PER_SESSION = 3
_TITLE_WIDTH = 12
_DETAIL_INDENT = 12


def show_status(status: Status, everything: bool) -> None:
    """Print the status as a few short sections, or with `everything` cut nothing."""
    unread = [f"{box.unread} for {box.name or box.address}" for box in status.unread]
    _section("Running", _running(status.running) or ["no sessions"], everything)
    _section("Unread mail", unread or ["none"], everything)
    _section("Needs you", _needs_person(status, everything) or ["nothing"], everything, 12)
    _section("Reviews", _reviews(status), everything)
    _section("Database", [_database(status)], everything)


def show_running(sessions: list[RunningSession], wants_json: bool, limit: int | None) -> None:
    """Print the running sessions. A table names whom each waits on, where JSON has the id."""
    if not wants_json:
        sessions = _waiting_on_names(sessions)
    page = first(sessions, limit)
    if page.items and not wants_json and sys.stdout.isatty():
        warn_if_cut(page.cut_at)
        write("\n\n".join(map(_describe_running, page.items)) + "\n")
        return
    columns = ["name", "state", "waiting_on", "cwd", "branch", "task", "files", "id"]
    listing(page, wants_json, columns, empty="no session is running")


def _describe_running(session: RunningSession) -> str:
    """A terminal has no room for all of this on one line."""
    details = {
        "state": session.state,
        "waits on": session.waiting_on,
        "in": session.cwd,
        "branch": session.branch,
        "task": session.task,
        "files": list_names(session.files),
        "id": session.id,
    }
    room = max(shutil.get_terminal_size().columns - _DETAIL_INDENT, _DETAIL_INDENT)
    lines = [styled(one_line(session.name or session.id, room), BOLD)]
    for label, text in details.items():
        if text:
            lines.append(f"  {label}".ljust(_DETAIL_INDENT) + one_line(printable(text), room))
    return "\n".join(lines)


def _waiting_on_names(sessions: list[RunningSession]) -> list[RunningSession]:
    names: dict[str | None, str] = {each.id: each.name for each in sessions if each.name}
    return [
        session._replace(waiting_on=names.get(session.waiting_on, session.waiting_on))
        for session in sessions
    ]


def _running(sessions: list[RunningSession]) -> list[str]:
    names = {session.id: session.name or session.id for session in sessions}
    width = min(30, max(map(len, names.values()), default=0))
    waiting_first = sorted(_waiting_on_names(sessions), key=lambda session: not session.waiting_on)
    lines = []
    for session in waiting_first:
        detail = session.cwd or ""
        if session.waiting_on:
            detail = f"waits on {session.waiting_on}"
        lines.append(f"{names[session.id]:<{width}}  {session.state}  {detail}")
    return lines


def _needs_person(status: Status, everything: bool) -> list[str]:
    lines = []
    if status.hook_failures:
        failures = plural(status.hook_failures, "hook failure")
        lines.append(f"{failures} in the last day: see `doctor`")
    names = {each.session: each.name or each.session for each in status.blocked}
    headings = {session: f"{name} has an unreviewed change" for session, name in names.items()}
    for finding in status.findings:
        name = finding.name or finding.session
        headings.setdefault(finding.session, f"{name} has findings that keep coming back")
    for session, heading in headings.items():
        own = [each for each in status.findings if each.session == session]
        shown = own if everything else own[:_FINDINGS_PER_SESSION]
        lines.append(f"{heading}: see `gate show`" if session in names else heading)
        lines += [f"  {f.fingerprint[:12]} {f.rule} {f.file}: {f.message}" for f in shown]
        if len(own) > len(shown):
            lines.append(f"  and {len(own) - len(shown):,} more")
    return lines


def _reviews(status: Status) -> list[str]:
    reviewers = ", ".join(status.reviewers) or "the gate is off here"
    lines = [
        f"{status.reviews_run:,} run, {status.reviews_cached:,} saved by the cache ({reviewers})"
    ]
    savings = status.savings
    if savings.sent_bytes:
        lines.append(
            f"{size_text(savings.sent_bytes)} sent; the cache saved "
            f"{size_text(savings.saved_by_cache)}, follow-ups "
            f"{size_text(savings.saved_by_follow_ups)}"
        )
    return lines


def _database(status: Status) -> str:
    size = size_text(status.database_size)
    if status.pruned_at:
        return f"{size}, pruned {when(status.pruned_at)}"
    return f"{size}, never pruned"


def _section(title: str, rows: Sequence[str], everything: bool, most: int = _ROWS) -> None:
    shown = list(rows if everything else rows[:most])
    if len(rows) > len(shown):
        shown.append(f"and {len(rows) - len(shown):,} more: see `status --all`")
    columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else 80
    room = sys.maxsize if everything else max(20, columns - _TITLE_WIDTH - 1)
    for row in shown:
        write(f"{styled(title.ljust(_TITLE_WIDTH), BOLD)} {_fit(row, room)}\n")
        title = ""


def _fit(row: str, room: int) -> str:
    text = printable(row).replace("\n", " ").replace("\t", " ")
    used = 0
    for index, character in enumerate(text):
        used += 2 if unicodedata.east_asian_width(character) in "WF" else 1
        if used >= room:
            return text[:index] + "…"
    return text
