"""The sessions that need the person, with what there is to decide."""

from typing import NamedTuple

from reviewstate.attention.open_changes import needing_the_person
from reviewstate.config.load import Config
from reviewstate.findings.finding import Finding
from reviewstate.gate.open_changes import OpenChange, open_changes_anywhere
from reviewstate.model.gate import OWING_NOTHING
from reviewstate.model.turns import ON_DISK
from reviewstate.reports.html import diffs
from reviewstate.reports.html.diffs import Diff, LineBudget, ShownFile
from reviewstate.reports.summary import Summary, summarise
from reviewstate.secrets.paths import may_hold_secrets
from reviewstate.store.database import Store
from reviewstate.store.repositories.overview import OverBudgetFinding
from reviewstate.store.repositories.sessions import Selection

_WAITING_STATES = ("blocked", "awaiting-approval")


class WaitingChange(NamedTuple):
    """An open change in one workspace."""

    root: str
    # The branches and stashes that hold some of it.
    kept_in: list[str]
    diff: Diff


class Waiting(NamedTuple):
    """A session that waits."""

    summary: Summary
    changes: list[WaitingChange]
    findings: list[Finding]
    # What the agent said to them, by fingerprint.
    objections: dict[str, str]
    # What the gate said last, such as why a reviewer failed.
    detail: str


def waiting(store: Store, config: Config) -> list[Waiting]:
    """List what needs the person in any project, however old it is, the latest first."""
    blocked, over_budget = needing_the_person(store, config)
    changes = list(open_changes_anywhere(store))
    # `needing_the_person` runs no git, so these know better what is left of each change.
    examined = {change.session for change in changes}
    over_budget = [finding for finding in over_budget if finding.session not in examined]
    changes = [change for change in changes if not change.is_finished]
    ids = {each.session for each in blocked} - examined
    ids.update(change.session for change in changes)
    ids.update(finding.session for finding in over_budget)
    with store.read() as tx:
        for state in _WAITING_STATES:
            ids.update(session.id for session in tx.sessions.selected(Selection(state=state)))
        sessions = [tx.sessions.find(session_id) for session_id in ids]
    summaries = [summarise(store, session) for session in sessions if session]
    summaries.sort(key=lambda summary: summary.session.updated_at, reverse=True)
    budget = LineBudget()
    return [_waiting(store, summary, changes, over_budget, budget) for summary in summaries]


def _waiting(
    store: Store,
    summary: Summary,
    changes: list[OpenChange],
    over_budget: list[OverBudgetFinding],
    budget: LineBudget,
) -> Waiting:
    session_id = summary.session.id
    findings = {
        each.fingerprint: _as_finding(each) for each in over_budget if each.session == session_id
    }
    shown = []
    objections: dict[str, str] = {}
    for change in changes:
        if change.session == session_id:
            shown.append(_shown(change, budget))
            findings |= {finding.fingerprint: finding for finding in change.findings}
            objections |= change.objections
    with store.read() as tx:
        reviews = tx.gates.reviews(session_id, 1)
    detail = ""
    if reviews and reviews[0].reason not in OWING_NOTHING:
        detail = reviews[0].detail
    return Waiting(summary, shown, list(findings.values()), objections, detail)


def _as_finding(each: OverBudgetFinding) -> Finding:
    return Finding(each.rule, each.file, message=each.message, fingerprint=each.fingerprint)


def _shown(change: OpenChange, budget: LineBudget) -> WaitingChange:
    flagged = {finding.file for finding in change.findings}
    # The files with findings come first, so that they are not the ones to be left out.
    files = budget.fit(sorted(change.described(), key=lambda file: file.path not in flagged))
    described = {file.path for file in files}
    for path in change.files:
        if may_hold_secrets(path):
            files.append(ShownFile(path, note=diffs.SECRET_FILE))
        elif path not in described:
            files.append(ShownFile(path, note=diffs.UNREADABLE))
    kept_in = [place for place in change.places if place != ON_DISK]
    return WaitingChange(change.versions.root, kept_in, diffs.diff_of(files))
