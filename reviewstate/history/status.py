"""The state of everything, on one screen."""

import os
from typing import NamedTuple

from reviewstate.core import times
from reviewstate.core.config.merged import Config
from reviewstate.core.records import as_json, optional_iso
from reviewstate.core.review.findings import Finding, from_log
from reviewstate.core.review.state import Reason
from reviewstate.core.text.jsontext import Object
from reviewstate.history.at_work import at_work
from reviewstate.mail.presence import RunningSession
from reviewstate.store.db.database import Store
from reviewstate.store.db.transaction import Transaction
from reviewstate.store.repositories.overview import BlockedSession, OverBudgetFinding, UnreadMail
from reviewstate.system import clock, failures

_RECENT_REVIEWS = 50


class Status(NamedTuple):
    """Who is running, what waits, and what needs the person."""

    running: list[RunningSession]
    unread: list[UnreadMail]
    blocked: list[BlockedSession]
    findings: list[OverBudgetFinding]
    reviews_run: int
    reviews_cached: int
    reviewers: list[str]
    database: str
    database_size: int
    pruned_at: int | None
    # In the last day.
    hook_failures: int

    def to_json(self) -> Object:
        """Return the status as `status` prints it."""
        return {
            "running": as_json(self.running),
            "unread": [
                {"address": box.address, "name": box.name, "count": box.unread}
                for box in self.unread
            ],
            "blocked": [{"session": each.session, "name": each.name} for each in self.blocked],
            "findings": [_finding_json(finding) for finding in self.findings],
            "reviews": {
                "run": self.reviews_run,
                "cached": self.reviews_cached,
                "reviewers": self.reviewers,
            },
            "database": {"path": self.database, "size": self.database_size},
            "last_prune": optional_iso(self.pruned_at),
            "hook_failures": self.hook_failures,
        }


def _finding_json(finding: OverBudgetFinding) -> Object:
    return {
        "session": finding.session,
        "name": finding.name,
        "fingerprint": finding.fingerprint,
        "rule": finding.rule,
        "file": finding.file,
        "message": finding.message,
    }


def gather_status(store: Store, config: Config) -> Status:
    """Read the status from the database and the failure log."""
    running = at_work(store, config)
    blocked, findings = _needing_the_person(store, config)
    with store.read() as tx:
        unread = tx.overview.unread()
        reviews_run, reviews_cached = tx.overview.reviews()
        pruned_at = tx.overview.pruned_at()
    database_files = [path for path in (store.path, store.path + "-wal") if os.path.exists(path)]
    return Status(
        running=running,
        unread=unread,
        blocked=blocked,
        findings=findings,
        reviews_run=reviews_run,
        reviews_cached=reviews_cached,
        reviewers=list(config.review.reviewers),
        database=store.path,
        database_size=sum(os.path.getsize(path) for path in database_files),
        pruned_at=pruned_at,
        hook_failures=len(failures.since(store.path, clock.now() - times.DAY)),
    )


def _needing_the_person(
    store: Store, config: Config
) -> tuple[list[BlockedSession], list[OverBudgetFinding]]:
    """Open changes outlast their session's ledger, and need not have been handed over."""
    idle = times.parse_duration(config.retention.ledger)
    since = 0 if idle is None else clock.now() - idle
    with store.read() as tx:
        blocked = tx.overview.blocked()
        findings = tx.overview.over_budget(since)
        findings += [each for session in blocked for each in _handed_over(tx, session)]
        projects = tx.turns.projects_with_open_edits()
    for project in projects:
        from reviewstate.gate.open_changes import open_changes

        for change in open_changes(store, project, with_git=False):
            if change.is_finished:
                continue
            session = BlockedSession(change.session, change.name)
            blocked.append(session)
            findings += [_of_session(session, finding) for finding in change.findings]
    distinct = {(finding.session, finding.fingerprint): finding for finding in findings}
    return list(dict.fromkeys(blocked)), list(distinct.values())


def _handed_over(tx: Transaction, blocked: BlockedSession) -> list[OverBudgetFinding]:
    gate = tx.gates.get(blocked.session)
    reviews = tx.gates.reviews(blocked.session, _RECENT_REVIEWS)
    last = next((review for review in reviews if review.reason == Reason.HANDED_OVER), None)
    if gate is None or gate.hand_over is None or last is None:
        return []
    project = tx.sessions.show(blocked.session).project or ""
    project = next((edit.project for edit in tx.turns.open_edits(blocked.session)), project)
    findings = tx.ledger.open(project, map(from_log, last.findings))
    return [_of_session(blocked, f) for f in findings if f.fingerprint in gate.hand_over.findings]


def _of_session(blocked: BlockedSession, finding: Finding) -> OverBudgetFinding:
    return OverBudgetFinding(
        session=blocked.session,
        name=blocked.name,
        fingerprint=finding.fingerprint,
        rule=finding.rule,
        file=finding.file,
        message=finding.message,
    )
