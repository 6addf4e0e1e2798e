"""The text of `reviewstate status`."""

import sys
from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len

from reviewstate.attention.item import Item, command
from reviewstate.attention.open_changes import describe_finding
from reviewstate.attention.queue import blind_spots
from reviewstate.attention.watch import watch
from reviewstate.cli.layout import fit, flat, padded, screen_width
from reviewstate.cli.output import (
    BOLD,
    show_json,
    styled,
    when,
    write,
)
from reviewstate.cli.summary import describe_recent
from reviewstate.context import Context
from reviewstate.mail.presence import RunningSession, who
from reviewstate.model.records import USER, as_json
from reviewstate.reports.status import Status, gather_status
from reviewstate.reports.summary import Summary
from reviewstate.store.repositories.overview import UnreadMail
from reviewstate.util import clock
from reviewstate.util.limits import size_text
from reviewstate.util.strings import plural
from reviewstate.util.times import ago

_ROWS = 5
_ITEMS = 8
_DETAILS = 3
_TITLE_WIDTH = 12
_CLEAR_SCREEN = "\x1b[H\x1b[2J"


class _StatusLine(NamedTuple):
    """One line of the status."""

    # Never cut, since it has a name or an id that the person may need to type.
    start: str
    # Cut to fit the terminal.
    rest: str = ""


def show_once(context: Context, since: str, everything: bool, wants_json: bool) -> None:
    """Print the status as a few short sections, or with `everything` cut nothing."""
    status = gather_status(context, since)
    if wants_json:
        show_json(status)
        return
    _show_queue(status.needs_you, _other_troubles(status, everything), everything)
    _show_blind_spots(status.cannot_see)
    _show_running(status.running, everything)
    unread = [_unread_row(box) for box in status.unread] or [_StatusLine("none")]
    _section("Unread mail", unread, everything)
    _show_recent(status.recent, everything)
    _section("Reviews", [_StatusLine("", line) for line in _reviews(status)], everything)
    _section("Database", [_StatusLine(_database(status))], everything)


def keep_showing(context: Context, everything: bool, wants_json: bool) -> None:
    """Show the queue until Ctrl-C: redrawn at a terminal, and elsewhere printed when it changes."""
    shown = None
    for items in watch(context):
        redraws = sys.stdout.isatty() and not wants_json
        if as_json(items) == shown and not redraws:
            continue
        shown = as_json(items)
        if wants_json:
            show_json({"needs_you": shown})
            continue
        with context.open_store() as store:
            running = who(store)
            cannot_see = blind_spots(store)
        write(_CLEAR_SCREEN if redraws else "\n")
        _show_queue(items, [], everything)
        _show_blind_spots(cannot_see)
        _show_running(running, everything)


def _show_queue(items: list[Item], others: list[_StatusLine], everything: bool) -> None:
    shown = items if everything else items[:_ITEMS]
    lines = [line for item in shown for line in _item_lines(item, everything)]
    if len(items) > len(shown):
        lines.append(_StatusLine(f"and {len(items) - len(shown):,} more: see `status --all`"))
    lines += others
    _section("Needs you", lines or [_StatusLine("nothing")], everything, most=len(lines) + 1)


def _item_lines(item: Item, everything: bool) -> list[_StatusLine]:
    heading = _StatusLine(f"{item.name}  {item.kind}, {ago(item.since, clock.now())}")
    details = _details(item.details, everything)
    return [heading, _StatusLine("  ", item.text), *details, _StatusLine(f"  $ {item.command}")]


def _details(details: Sequence[str], everything: bool) -> list[_StatusLine]:
    shown = details if everything else details[:_DETAILS]
    lines = [_StatusLine("  ", detail) for detail in shown]
    if len(details) > len(shown):
        lines.append(_StatusLine(f"  and {len(details) - len(shown):,} more"))
    return lines


def _other_troubles(status: Status, everything: bool) -> list[_StatusLine]:
    """List what is worth a look although no agent waits for it."""
    lines = []
    if status.hook_failures:
        failures = plural(status.hook_failures, "hook failure")
        lines.append(_StatusLine(f"{failures} in the last day: see `doctor`"))
    with_open_change = {each.session for each in status.blocked}
    by_session: dict[str, list[str]] = {}
    for finding in status.findings:
        if finding.session not in with_open_change:
            name = finding.name or finding.session
            by_session.setdefault(name, []).append(describe_finding(finding))
    for name, findings in by_session.items():
        lines.append(_StatusLine(name, " has findings that keep coming back"))
        lines += _details(findings, everything)
        lines.append(_StatusLine(f"  $ {command('ledger', 'show', name)}"))
    return lines


def _show_blind_spots(spots: list[str]) -> None:
    _section("Cannot see", [_StatusLine(spot) for spot in spots], everything=True)


def _show_running(running: list[RunningSession], everything: bool) -> None:
    _section("Running", _running(running) or [_StatusLine("no sessions")], everything)


def waiting_on_names(sessions: list[RunningSession]) -> list[RunningSession]:
    """Replace the id in each `waiting_on` by that session's name, if it has one."""
    names: dict[str | None, str] = {each.id: each.name for each in sessions if each.name}
    return [
        session._replace(waiting_on=names.get(session.waiting_on, session.waiting_on))
        for session in sessions
    ]


def _running(sessions: list[RunningSession]) -> list[_StatusLine]:
    names = {session.id: session.name or session.id for session in sessions}
    width = min(30, max(map(cell_len, names.values()), default=0))
    waiting_first = sorted(waiting_on_names(sessions), key=lambda session: not session.waiting_on)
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
    return f"{size}, never pruned: see `prune --help`"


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
