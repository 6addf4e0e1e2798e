"""One page on a period: what needs the person, what was used and done, and what went wrong."""

import math
from collections.abc import Sequence
from datetime import date, timedelta
from typing import BinaryIO, NamedTuple

from reviewstate.config.load import Config
from reviewstate.findings.finding import Finding, from_log
from reviewstate.model.records import USER, Session
from reviewstate.reports import usage
from reviewstate.reports.html.page import write_page
from reviewstate.reports.html.waiting import waiting
from reviewstate.reports.summary import Summary, summarise
from reviewstate.reports.usage import Total, combined
from reviewstate.store.database import Store
from reviewstate.store.repositories.sessions import Selection
from reviewstate.store.transaction import Transaction
from reviewstate.util import clock

_PROJECT_SESSIONS = 200
_LISTED_MAIL = 20

_MOST_BARS = 92
_MOST_LABELS = 10


class Project(NamedTuple):
    """A project, or a plain directory, and its latest sessions."""

    path: str
    session_count: int
    summaries: list[Summary]


def write_overview(store: Store, config: Config, since: int, file: BinaryIO) -> None:
    """Write the overview of the time from `since` until now. It changes nothing in the store."""
    now = clock.now()
    needs = waiting(store, config)
    with store.read() as tx:
        sessions = tx.sessions.selected(Selection(since=since, archived=True))
        responses = list(tx.usage.since(since))
        rules = failed_rules(tx, since)
        mail = tx.mail.read(USER, peek=True)
        senders = filter(None, map(tx.sessions.find, {envelope.sender for envelope in mail}))
        names = {session.id: session.name for session in senders}
    used = {by: usage.grouped(responses, key_of) for by, key_of in usage.GROUPINGS.items()}
    write_page(
        "overview.html",
        file,
        since=since,
        now=now,
        waiting=needs,
        mail=mail[-_LISTED_MAIL:],
        mail_count=len(mail),
        names=names,
        session_count=len(sessions),
        projects=_projects(store, sessions),
        rules=rules,
        chart=chart_of(used["day"], _local_date(since), _local_date(now)),
        used=usage.combined(used["day"]),
        by_day=used["day"],
        by_model=sorted(used["model"], key=lambda total: -total.tokens.total),
        by_project={total.key: total for total in used["project"]},
        by_session={total.key: total for total in used["session"]},
    )


def _projects(store: Store, sessions: list[Session]) -> list[Project]:
    groups: dict[str, list[Session]] = {}
    for session in sessions:
        groups.setdefault(session.project or session.cwd or usage.UNKNOWN, []).append(session)
    projects = []
    for path, own in groups.items():
        summaries = [summarise(store, session) for session in own[:_PROJECT_SESSIONS]]
        projects.append(Project(path, len(own), summaries))
    return projects


def _local_date(at: int) -> date:
    return date.fromtimestamp(at // 1000)


class FailedRule(NamedTuple):
    """A finding counts once for each session, however many turns it came back."""

    rule: str
    findings: int
    sessions: int
    latest: Finding


def failed_rules(tx: Transaction, since: int) -> list[FailedRule]:
    """Rank the rules of the blocking findings from a time on, apart from dismissed ones."""
    dismissed = {(each.project, each.fingerprint) for each in tx.ledger.dismissals()}
    seen: dict[str, set[tuple[str | None, str]]] = {}
    latest: dict[str, Finding] = {}
    for review in tx.gates.with_findings_since(since):
        for finding in map(from_log, review.findings):
            if finding.blocks and (review.project, finding.fingerprint) not in dismissed:
                seen.setdefault(finding.rule, set()).add((review.session, finding.fingerprint))
                latest[finding.rule] = finding
    rules = [
        FailedRule(rule, len(found), len({session for session, _ in found}), latest[rule])
        for rule, found in seen.items()
    ]
    return sorted(rules, key=lambda each: (-each.findings, -each.sessions, each.rule))


class Bar(NamedTuple):
    """The usage of a day, or of several from that day on."""

    total: Total
    # Empty for the bars between those that have room for one.
    label: str


class Chart(NamedTuple):
    """Bars without gaps in time, and the round number of tokens at the top of the axis."""

    bars: list[Bar]
    days_per_bar: int
    top: int


def chart_of(days: Sequence[Total], since: date, today: date) -> Chart | None:
    """Lay out days' totals. A long period starts at its first usage, and has bars of weeks."""
    if not days:
        return None
    by_date = {date.fromisoformat(total.key): total for total in days}
    first = since
    if (today - since).days >= _MOST_BARS:
        first = min(by_date)
    length = (max(today, *by_date) - first).days + 1
    days_per_bar = 1
    if length > _MOST_BARS:
        days_per_bar = 7 * math.ceil(length / 7 / _MOST_BARS)
    groups: list[list[Total]] = [[] for _ in range(0, length, days_per_bar)]
    for day, total in by_date.items():
        groups[(day - first).days // days_per_bar].append(total)
    labelled_every = math.ceil(len(groups) / _MOST_LABELS)
    bars = []
    for position, group in enumerate(groups):
        start = first + timedelta(position * days_per_bar)
        label = ""
        if position % labelled_every == 0:
            label = f"{start:%b} {start.day}"
        bars.append(Bar(combined(group, start.isoformat()), label))
    return Chart(bars, days_per_bar, _round_up(max(bar.total.tokens.total for bar in bars)))


def _round_up(count: int) -> int:
    unit: int = 10 ** (len(str(count)) - 1)
    return next(step * unit for step in (1, 2, 3, 4, 5, 6, 8, 10) if step * unit >= count)
