"""The changes and the findings that the gate has left to the person."""

import shlex
from collections.abc import Iterator

from reviewstate.attention.item import Item, command
from reviewstate.config.load import Config
from reviewstate.findings.finding import Finding, from_log
from reviewstate.gate.abandoned import record_hand_overs
from reviewstate.gate.open_changes import is_settled, open_changes_anywhere
from reviewstate.model.attention import Need
from reviewstate.store.database import Store
from reviewstate.store.repositories.overview import BlockedSession, OverBudgetFinding
from reviewstate.store.transaction import Transaction
from reviewstate.util import clock, times
from reviewstate.util.strings import list_names, one_line, plural


def open_change_items(store: Store, config: Config) -> Iterator[Item]:
    """Yield an item for each session whose change no agent is going to finish."""
    blocked, findings = needing_the_person(store, config)
    for each in blocked:
        with store.read() as tx:
            item = _item(tx, each.session, [one for one in findings if one.session == each.session])
        if item:
            yield item


def describe_finding(finding: OverBudgetFinding) -> str:
    """Write a finding on one line, after the fingerprint that dismisses it."""
    text = f"{finding.rule} {finding.file}: {finding.message}"
    if not finding.file:  # a check, whose output follows the first line
        headline, _, _ = finding.message.partition("\n")
        text = f"{finding.rule}: {headline}"
    return f"{finding.fingerprint[:12]} {one_line(text, 400)}"


def _item(tx: Transaction, session_id: str, findings: list[OverBudgetFinding]) -> Item | None:
    session = tx.sessions.show(session_id)
    state = tx.gates.get(session_id)
    hand_over = state.hand_over if state else None
    edits = tx.turns.open_edits(session_id)
    if not hand_over and session.state != "blocked" and tx.presence.running(session_id):
        return None  # it was interrupted, and its next stop reviews the change
    files = list_names(sorted({edit.path for edit in edits}), 3)
    text = "It is blocked."
    remedy = command("session", "show", session.name or session.id)
    if edits:
        verdict = f"has {plural(len(findings), 'finding')}" if findings else "is not reviewed"
        text = f"Its open change to {files} {verdict}."
        remedy = f"cd {shlex.quote(edits[-1].project)} && {command('gate', 'show')}"
    return Item(
        session,
        Need.OPEN_CHANGE,
        since=edits[-1].at if edits else session.updated_at,
        text=text,
        command=remedy,
        key=edits[-1].id if edits else "",
        details=list(map(describe_finding, findings)),
    )


def needing_the_person(
    store: Store, config: Config
) -> tuple[list[BlockedSession], list[OverBudgetFinding]]:
    """List the sessions and the findings that wait for the person, advisory findings last.

    A session with an open change is among them, even if that was never handed over.
    """
    record_hand_overs(store, config.path)
    blocked, findings = _recorded_as_waiting(store, config)
    changes = list(open_changes_anywhere(store, with_git=False))

    # An open change knows which of the findings that once blocked it still stand.
    unfinished = [change for change in changes if not change.is_finished]
    still_open = {change.session for change in unfinished}
    findings = [each for each in findings if each.session not in still_open or _is_advisory(each)]
    for change in unfinished:
        session = BlockedSession(change.session, change.name)
        blocked.append(session)
        findings += [_of_session(session, finding) for finding in change.findings]

    finished = {change.session for change in changes if change.is_finished}
    settled = {session for session in finished if is_settled(store, session)}
    blocked = [each for each in blocked if each.session not in settled]
    findings = [each for each in findings if each.session not in settled]

    distinct = {(finding.session, finding.fingerprint): finding for finding in findings}
    return list(dict.fromkeys(blocked)), sorted(distinct.values(), key=_is_advisory)


def _recorded_as_waiting(
    store: Store, config: Config
) -> tuple[list[BlockedSession], list[OverBudgetFinding]]:
    """List the blocked sessions, and the findings that are over budget or were handed over."""
    idle = times.parse_duration(config.retention.ledger)
    since = 0 if idle is None else clock.now() - idle
    with store.read() as tx:
        findings = tx.overview.over_budget(since)
        blocked = []
        for session in tx.overview.blocked():
            handed_over = _handed_over(tx, session)
            if handed_over is None:  # it waits for another reason than findings
                blocked.append(session)
            elif handed_over:
                blocked.append(session)
                findings += handed_over
    return blocked, findings


def _is_advisory(finding: OverBudgetFinding) -> bool:
    return finding.severity in ("minor", "advisory")


def _handed_over(tx: Transaction, blocked: BlockedSession) -> list[OverBudgetFinding] | None:
    """List the findings that were handed over and not dismissed, or None if none ever was."""
    gate = tx.gates.get(blocked.session)
    if gate is None or gate.hand_over is None:
        return None
    fingerprints = gate.hand_over.findings
    last = tx.gates.last_with_findings(blocked.session)
    if not fingerprints or last is None:
        return None
    findings = tx.ledger.open(last.project or "", map(from_log, last.findings))
    return [_of_session(blocked, each) for each in findings if each.fingerprint in fingerprints]


def _of_session(blocked: BlockedSession, finding: Finding) -> OverBudgetFinding:
    return OverBudgetFinding(
        session=blocked.session,
        name=blocked.name,
        fingerprint=finding.fingerprint,
        rule=finding.rule,
        file=finding.file,
        message=finding.message,
        severity=finding.severity,
    )
