"""One page on a period: what needs the person, what was used and done, and what went wrong."""

from datetime import date
from typing import BinaryIO, NamedTuple

from reviewstate.attention.queue import needs_you
from reviewstate.config.load import Config
from reviewstate.findings.finding import Finding, from_log
from reviewstate.model.attention import Need
from reviewstate.model.records import USER, Session
from reviewstate.reports import usage
from reviewstate.reports.html.chart import chart_of
from reviewstate.reports.html.page import write_page
from reviewstate.reports.html.waiting import waiting
from reviewstate.reports.summary import Summary, summarise
from reviewstate.store.database import Store
from reviewstate.store.repositories.sessions import Selection
from reviewstate.store.transaction import Transaction
from reviewstate.util import clock

_PROJECT_SESSIONS = 200
_LISTED_MAIL = 20


class Project(NamedTuple):
    """A project, or a plain directory, and its latest sessions."""

    path: str
    session_count: int
    summaries: list[Summary]


class FailedRule(NamedTuple):
    """A rule that blocked changes, and how often.

    A finding counts once for each session, however many turns it came back.
    """

    rule: str
    findings: int
    sessions: int
    latest: Finding


def write_overview(store: Store, config: Config, since: int, file: BinaryIO) -> None:
    """Write the overview of the time from `since` until now."""
    now = clock.now()
    needs = waiting(store, config)
    with store.read() as tx:
        sessions = tx.sessions.selected(Selection(since=since, archived=True))
        responses = list(tx.usage.since(since))
        rules = failed_rules(tx, since)
        mail = tx.mail.read(USER, peek=True)
        addresses = {envelope.sender for envelope in mail}
        senders = [tx.sessions.find(address) for address in addresses]
        names = {session.id: session.name for session in senders if session}
    used = usage.by_each_grouping(responses)
    # Open changes, drafts and unread mail have fuller sections of their own.
    unread = {envelope.id for envelope in mail}
    halted = [
        item
        for item in needs_you(store, config)
        if item.kind not in (Need.OPEN_CHANGE, Need.APPROVAL) and item.key not in unread
    ]
    write_page(
        "overview.html",
        file,
        since=since,
        now=now,
        halted=halted,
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
    rules = []
    for rule, found in seen.items():
        sessions = {session for session, _ in found}
        rules.append(FailedRule(rule, len(found), len(sessions), latest[rule]))
    return sorted(rules, key=lambda each: (-each.findings, -each.sessions, each.rule))


def _projects(store: Store, sessions: list[Session]) -> list[Project]:
    groups: dict[str, list[Session]] = {}
    for session in sessions:
        path = session.project or session.cwd or usage.UNKNOWN
        groups.setdefault(path, []).append(session)
    projects = []
    for path, own in groups.items():
        summaries = [summarise(store, session) for session in own[:_PROJECT_SESSIONS]]
        projects.append(Project(path, len(own), summaries))
    return projects


def _local_date(at: int) -> date:
    return date.fromtimestamp(at // 1000)
