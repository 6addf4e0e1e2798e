"""Telling the person of findings that went away without being fixed."""

from itertools import takewhile

from reviewstate.core.review.findings import Finding, from_log
from reviewstate.core.review.silencing import how_silenced
from reviewstate.core.review.state import CLOSING, GateState
from reviewstate.core.text.strings import one_line
from reviewstate.reviewers.job import Job
from reviewstate.store.db.database import Store

_RECENT_REVIEWS = 50
_LISTED = 5


def silenced(store: Store, state: GateState, job: Job) -> str:
    """Say which of the findings that blocked this change are only suppressed or switched off."""
    lines = []
    for finding in _blocked_earlier(store, state, job.project):
        how = how_silenced(finding, job.changes, job.tree.text(finding.file))
        if how:
            lines.append(one_line(f"{finding.place} {finding.rule}: {how}".strip(), 400))
    if not lines:
        return ""
    listed = [f"- {line}" for line in lines[:_LISTED]]
    if len(lines) > _LISTED:
        listed.append(f"... and {len(lines) - _LISTED:,} more.")
    return "\n".join(["These findings went away without a fix:", *listed])


def _blocked_earlier(store: Store, state: GateState, project: str) -> list[Finding]:
    with store.read() as tx:
        reviews = tx.gates.reviews(state.session, _RECENT_REVIEWS)
        since = takewhile(lambda review: review.reason not in CLOSING, reviews)
        logged = {each["fingerprint"]: each for review in since for each in review.findings}
        findings = list(map(from_log, logged.values()))
        return [finding for finding in tx.ledger.open(project, findings) if finding.blocks]
