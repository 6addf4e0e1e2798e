"""Counting how many turns each finding has come back."""

from typing import Any

from reviewstate.config import paths
from reviewstate.context import Context
from reviewstate.findings.finding import locate
from reviewstate.findings.readers import read_findings
from reviewstate.store.repositories.ledger import CountedFinding, Dismissal
from reviewstate.util.paging import Page, first


def record(
    context: Context,
    session: str | None,
    report: Any,
    *,
    escalate_after: int | None = None,
    idle: str | None = None,
) -> list[CountedFinding]:
    """Count one turn of the findings in `report`: a list, SARIF or DiffGate's JSON."""
    findings = read_findings(report)
    config = context.config()
    budget = escalate_after or config.review.escalate_after_turns
    idle = idle or config.retention.ledger
    with context.open_store() as store:
        name = context.session(store, session)
        with store.read() as tx:
            root, start = tx.ledger.workspace(name)
        located = locate(findings, root, start)
        project = paths.project_of(root)
        with store.transaction() as tx:
            return tx.ledger.count_turn(name, project, located, budget, idle)


def list_findings(context: Context, session: str | None, limit: int | None) -> Page[CountedFinding]:
    """List a session's findings, most turns first."""
    idle = context.config().retention.ledger
    with context.open_store() as store:
        name = context.session(store, session)
        with store.read() as tx:
            # The `--idle` that the ledger was recorded with may be longer than the config's.
            if tx.ledger.has_time_left(tx.sessions.show(name).id):
                idle = "never"
            return first(tx.ledger.show(name, idle=idle), limit)


def list_dismissals(context: Context, limit: int | None) -> Page[Dismissal]:
    """List the dismissed findings of every project."""
    with context.open_store() as store, store.read() as tx:
        return first(tx.ledger.dismissals(), limit)


def clear(context: Context, session: str | None) -> int:
    """Restart a session's ledger, and return how many findings it held."""
    with context.open_store() as store:
        name = context.session(store, session)
        with store.transaction() as tx:
            return tx.ledger.clear(name)


def dismiss(
    context: Context,
    fingerprint: str,
    reason: str,
    *,
    undo: bool = False,
    session: str | None = None,
) -> Dismissal:
    """Dismiss a finding in the project of `session`, else in that of the working directory."""
    from reviewstate.caller import require_person  # not needed by `ledger record`

    with context.open_store() as store:
        require_person(store, "dismiss a finding")
        if session:
            session = context.session(store, session)
        with store.transaction() as tx:
            project = None
            if session:
                project = tx.sessions.show(session).project
            return tx.ledger.dismiss(fingerprint, reason, undo=undo, project=project)
