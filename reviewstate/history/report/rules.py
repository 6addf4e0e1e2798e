"""The rules that agents fail most."""

from typing import NamedTuple

from reviewstate.core.review.findings import Finding, from_log
from reviewstate.store.db.transaction import Transaction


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
