"""The quick half of a stop: from a judgement to a decision that no loop can outlast."""

from typing import NamedTuple

from reviewstate.core.config.merged import Config
from reviewstate.core.review.policy import policy_of
from reviewstate.core.review.state import Gate
from reviewstate.core.text.strings import MARK, one_line, plural
from reviewstate.gate.baseline import settled
from reviewstate.gate.outcome import Judgement, Outcome, to_agent, to_person, waive_command
from reviewstate.store.db.transaction import Transaction
from reviewstate.system import clock, paths

_ERRORS_IN_A_ROW = 2


class Decision(NamedTuple):
    block: str | None = None
    notice: str | None = None


def conclude(tx: Transaction, config: Config, judgement: Judgement, may_block: bool) -> Decision:
    stored = tx.gates.get(judgement.gate.session)
    if stored and stored.baseline != judgement.baseline:  # waived while the review ran
        judgement = Judgement(stored, Outcome("waived"), judgement.started)._replace(
            snapshot=judgement.snapshot
        )
    gate, outcome, decision = _decide(tx, config, judgement, may_block)
    tx.gates.save(gate)
    tx.snapshots.release(judgement.snapshot, judgement.gate.baseline)
    action = "block" if decision.block else "allow"
    tx.gates.log(outcome.as_review(gate.session, action, judgement.started))
    notices = filter(None, (decision.notice, outcome.warning and f"{MARK} {outcome.warning}"))
    return decision._replace(notice="\n".join(notices) or None)


def mark_unclean(tx: Transaction, session: str) -> None:
    """The agent goes on after all, so what changes next is not the person's doing."""
    if (gate := tx.gates.get(session)) and gate.clean_at:
        tx.gates.save(gate._replace(clean_at=None))


def _decide(
    tx: Transaction, config: Config, judgement: Judgement, may_block: bool
) -> tuple[Gate, Outcome, Decision]:
    gate, outcome = judgement.gate._replace(clean_at=None), judgement.outcome
    if outcome.owes_nothing:
        clean_at = clock.now() if judgement.steady else None
        return _let_through(tx, judgement)._replace(clean_at=clean_at), outcome, Decision()
    if outcome.reason == "waived":
        return gate, outcome, Decision()
    if outcome.reason == "unreviewed":
        waive = waive_command(gate.session)
        notice = f"{MARK} An unreviewed change is still open. To accept it: {waive}"
        return gate, outcome, Decision(notice=notice)
    if outcome.failed and _is_tolerated(config, judgement):
        notice = f"{MARK} The change was not reviewed: {one_line(outcome.detail, 900)}"
        return gate, outcome, Decision(notice=notice)
    gate = gate._replace(errors=gate.errors + 1 if outcome.failed else 0)
    if why := _why_give_up(tx, config, gate, outcome, may_block):
        return _hand_over(tx, config, judgement._replace(gate=gate), why)
    return gate._replace(blocks=gate.blocks + 1), outcome, Decision(to_agent(outcome))


def _let_through(tx: Transaction, judgement: Judgement) -> Gate:
    gate = judgement.gate
    if judgement.snapshot:
        gate = gate._replace(baseline=judgement.snapshot, chat_mark=tx.chat.mark())
    return settled(tx, gate)


def _is_tolerated(config: Config, judgement: Judgement) -> bool:
    policy = policy_of(config)
    if judgement.outcome.reason == "internal-error":
        return policy.on_internal_error(judgement.changed) == "allow"
    return policy.reviewer_error == "allow" and not judgement.outcome.binding


def _why_give_up(
    tx: Transaction, config: Config, gate: Gate, outcome: Outcome, may_block: bool
) -> str | None:
    """Counts the ledger turn, and says why blocking again would be of no use."""
    if outcome.blocking:
        project, budget = paths.project_of(gate.root), config.review.escalate_after_turns
        idle = config.retention.ledger
        tallies = tx.ledger.count_turn(gate.session, project, outcome.findings, budget, idle)
        over = {tally.fingerprint for tally in tallies if tally.over_budget}
        if all(finding.fingerprint in over for finding in outcome.blocking):
            return f"the same findings came back for {plural(budget, 'turn')}"
    if gate.errors >= _ERRORS_IN_A_ROW:
        return "the review failed twice in a row"
    # Being asked for a verdict is no failure, so it gets one block beyond the cap.
    cap = config.review.block_cap + (outcome.reason == "self-review")
    if gate.blocks >= cap or not may_block:
        return "it was sent back as often in a row as is allowed"
    return None


def _hand_over(
    tx: Transaction, config: Config, judgement: Judgement, why: str
) -> tuple[Gate, Outcome, Decision]:
    gate, outcome = judgement.gate, judgement.outcome
    may_waive = policy_of(config).block_cap == "allow" and not outcome.binding
    waived = may_waive and judgement.snapshot is not None
    decision = Decision(notice=to_person(outcome, gate.session, why, waived))
    outcome = outcome._replace(
        reason="waived" if waived else "handed-over", detail=f"{why}. {outcome.detail}".strip()
    )
    if waived:
        return _let_through(tx, judgement), outcome, decision
    tx.sessions.update(gate.session, state="blocked")
    fingerprints = tuple(finding.fingerprint for finding in outcome.blocking)
    gate = gate._replace(handed_over=judgement.identity or "unknown", open_findings=fingerprints)
    return gate, outcome, decision
