"""`reviewstate status` and `who`."""

import sys
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import typer
from rich.cells import cell_len

from reviewstate.cli.layout import fit, flat, padded, screen_width
from reviewstate.cli.options import Invocation, Json, Limit
from reviewstate.cli.output import (
    BOLD,
    listing,
    row_limit,
    show_json,
    styled,
    warn_if_cut,
    when,
    write,
)
from reviewstate.cli.summary import describe_recent
from reviewstate.mail.presence import RunningSession
from reviewstate.model.gate import SILENCED, Weakening
from reviewstate.model.records import USER
from reviewstate.reports.status import Status, gather_status, running_sessions
from reviewstate.reports.summary import Summary
from reviewstate.store.repositories.overview import OverBudgetFinding, UnreadMail
from reviewstate.util.limits import size_text
from reviewstate.util.paging import first
from reviewstate.util.strings import list_names, plural

app = typer.Typer()

_ROWS = 5
_NEEDS_YOU_ROWS = 12
_FINDINGS_PER_SESSION = 3
_TITLE_WIDTH = 12
_DETAIL_INDENT = 12


class _StatusLine(NamedTuple):
    """One line of the status."""

    # Never cut, since it has a name or an id that the person may need to type.
    start: str
    # Cut to fit the terminal.
    rest: str = ""


@app.command()
def status(
    ctx: Invocation,
    since: Annotated[
        str, typer.Option(metavar="D", help="What counts as recent: a date, or such as 7d.")
    ] = "24h",
    everything: Annotated[bool, typer.Option("--all", help="Cut no list and no line.")] = False,
    as_json: Json = False,
) -> None:
    """Show who is running, what was done lately, and what needs you."""
    found = gather_status(ctx.obj, since)
    if as_json:
        show_json(found)
    else:
        _show_status(found, everything)


@app.command()
def who(ctx: Invocation, limit: Limit = None, as_json: Json = False) -> None:
    """List the running sessions."""
    _show_running(running_sessions(ctx.obj), as_json, row_limit(limit, as_json))


def _show_status(status: Status, everything: bool) -> None:
    """Print the status as a few short sections, or with `everything` cut nothing."""
    running = _running(status.running) or [_StatusLine("no sessions")]
    unread = [_unread_row(box) for box in status.unread] or [_StatusLine("none")]
    needs_person = _needs_person(status, everything) or [_StatusLine("nothing")]
    _section("Running", running, everything)
    _section("Unread mail", unread, everything)
    _section("Needs you", needs_person, everything, most=_NEEDS_YOU_ROWS)
    _show_recent(status.recent, everything)
    _section("Reviews", [_StatusLine("", line) for line in _reviews(status)], everything)
    _section("Database", [_StatusLine(_database(status))], everything)


def _show_running(sessions: list[RunningSession], wants_json: bool, limit: int | None) -> None:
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


def _waiting_on_names(sessions: list[RunningSession]) -> list[RunningSession]:
    """Replace the id in each `waiting_on` by that session's name, if it has one."""
    names: dict[str | None, str] = {each.id: each.name for each in sessions if each.name}
    return [
        session._replace(waiting_on=names.get(session.waiting_on, session.waiting_on))
        for session in sessions
    ]


def _running(sessions: list[RunningSession]) -> list[_StatusLine]:
    names = {session.id: session.name or session.id for session in sessions}
    width = min(30, max(map(cell_len, names.values()), default=0))
    waiting_first = sorted(_waiting_on_names(sessions), key=lambda session: not session.waiting_on)
    lines = []
    for session in waiting_first:
        start = f"{padded(names[session.id], width)}  {session.state}  "
        if session.waiting_on:
            lines.append(_StatusLine(f"{start}waits on {session.waiting_on}"))
        else:
            lines.append(_StatusLine(start, session.cwd or ""))
    return lines


def _unread_row(box: UnreadMail) -> _StatusLine:
    if box.address == USER:
        return _StatusLine(f"{box.unread} for {USER}", ": see `mail read`")
    return _StatusLine(f"{box.unread} for {box.name or box.address}")


def _needs_person(status: Status, everything: bool) -> list[_StatusLine]:
    lines = []
    if status.hook_failures:
        failures = plural(status.hook_failures, "hook failure")
        lines.append(_StatusLine(f"{failures} in the last day: see `doctor`"))
    headings = {
        each.session: _StatusLine(each.name or each.session, " has an open change: see `gate show`")
        for each in status.blocked
    }
    for finding in status.findings:
        name = finding.name or finding.session
        headings.setdefault(
            finding.session, _StatusLine(name, " has findings that keep coming back")
        )
    for session, heading in headings.items():
        own = [each for each in status.findings if each.session == session]
        shown = own if everything else own[:_FINDINGS_PER_SESSION]
        lines.append(heading)
        lines += map(_finding_row, shown)
        if len(own) > len(shown):
            lines.append(_StatusLine(f"  and {len(own) - len(shown):,} more"))
    for each in status.recent:
        if each.gate and each.gate.result == SILENCED:
            name = each.session.name or each.session.id
            lines.append(_StatusLine(name, " weakened its checks: see `session show`"))
            lines += _weakened_rows(each.gate.weakened, everything)
    return lines


def _weakened_rows(weakened: Sequence[Weakening], everything: bool) -> list[_StatusLine]:
    shown = weakened if everything else weakened[:_FINDINGS_PER_SESSION]
    lines = [_StatusLine("", f"  {each.what} ({each.how})") for each in shown]
    answers = dict.fromkeys(each.answer for each in shown if each.answer)
    return lines + [_StatusLine("", f"  The agent says: {answer}") for answer in answers]


def _finding_row(finding: OverBudgetFinding) -> _StatusLine:
    text = f"{finding.rule} {finding.file}: {finding.message}"
    if not finding.file:  # a check, whose output follows the first line
        headline, _, _ = finding.message.partition("\n")
        text = f"{finding.rule}: {headline}"
    return _StatusLine(f"  {finding.fingerprint[:12]}", f" {text}")


def _reviews(status: Status) -> list[str]:
    reviewers = "the gate is off here: see `gate on`"
    if status.reviewers:
        reviewers = f"here: {', '.join(status.reviewers)}"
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


def _show_recent(recent: list[Summary], everything: bool) -> None:
    if not recent:
        _section("Recent", [_StatusLine("no sessions: see `status --since 7d`")], everything)
        return
    shown = recent
    if not everything:
        # Sessions that only talked must not push those that changed files off the screen.
        with_work_first = sorted(recent, key=lambda each: not (each.files or each.commits))
        shown = sorted(with_work_first[:_ROWS], key=lambda each: -each.session.updated_at)
    heading = plural(len(recent), "session")
    if len(recent) > len(shown):
        heading += f", {len(shown)} of them here: see `status --all`"
    _section("Recent", [_StatusLine(heading)], everything)
    write("\n" + describe_recent(shown, everything) + "\n\n")


def _section(title: str, rows: Sequence[_StatusLine], everything: bool, most: int = _ROWS) -> None:
    """Print a title beside its rows: at most `most` of them, unless `everything` is wanted."""
    shown = list(rows if everything else rows[:most])
    if len(rows) > len(shown):
        shown.append(_StatusLine(f"and {len(rows) - len(shown):,} more: see `status --all`"))
    text_width = screen_width(everything) - _TITLE_WIDTH - 1
    for row in shown:
        start = flat(row.start)
        text = start + fit(row.rest, text_width - cell_len(start))
        write(f"{styled(title.ljust(_TITLE_WIDTH), BOLD)} {text}\n")
        title = ""
