"""One page on a period: what needs the person, what was used and done, and what went wrong."""

from datetime import date
from typing import BinaryIO, NamedTuple

from reviewstate.core.config.merged import Config
from reviewstate.core.records import USER, Session
from reviewstate.history import usage
from reviewstate.history.report.chart import chart_of
from reviewstate.history.report.page import write_page
from reviewstate.history.report.rules import failed_rules
from reviewstate.history.report.waiting import waiting
from reviewstate.history.summary import Summary, summarise
from reviewstate.store.db.database import Store
from reviewstate.store.repositories.sessions import Selection
from reviewstate.system import clock

_PROJECT_SESSIONS = 200
_LISTED_MAIL = 20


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
