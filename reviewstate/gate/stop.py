"""A stop in two halves: `examine` is slow and holds no lock, `conclude` is one transaction."""

from typing import NamedTuple

from reviewstate.config import paths
from reviewstate.gate import lifecycle, messages
from reviewstate.gate.decide import Examined, Move, ReviewResult, StopFacts, decide
from reviewstate.model.gate import Action, GateState, Reason
from reviewstate.reviewers.outcome import Outcome
from reviewstate.reviewers.policy import policy_of
from reviewstate.store import failures
from reviewstate.store.transaction import Transaction
from reviewstate.turns.recorder import Recorder
from reviewstate.util import clock
from reviewstate.util.errors import StoreError, describe
from reviewstate.util.strings import one_line


class StopVerdict(NamedTuple):
    """Why the agent may not stop, and what the person is told. Either may be missing."""

    block: str | None
    notice: str | None


def examine(recorder: Recorder, answer: str, unrecorded: Exception | None) -> Examined:
    """Have the session's open edits reviewed. `unrecorded` is why the latest may be missing."""
    started = clock.now()
    configs = map(recorder.config_in, (recorder.root, *recorder.baselines))
    config = next((each for each in configs if each.gate_is_on), recorder.config)
    project = paths.project_of(recorder.root)
    examined = Examined(ReviewResult(Outcome(Reason.UNCHANGED)), config, project)
    try:
        if unrecorded:
            raise unrecorded
        with recorder.store.read() as tx:
            edits = tx.turns.open_edits(recorder.session)
        if edits:  # most stops have none, and need not load the reviewers
            from reviewstate.gate.workspace_review import review_workspaces

            examined = review_workspaces(recorder, edits, answer) or examined
    except StoreError:
        raise
    except Exception as error:
        failures.record(recorder.store.path, "review", recorder.session, error)
        outcome = Outcome(Reason.INTERNAL_ERROR, detail=one_line(describe(error), 800))
        result = ReviewResult(
            outcome, may_have_changed=not recorder.activity(has_stopped=True).wrote_nothing
        )
        examined = Examined(result, config, project, unchanged_during_review=unrecorded is None)
    return examined._replace(started=started)


def conclude(tx: Transaction, session: str, examined: Examined, may_block: bool) -> StopVerdict:
    """Count the turn, decide, and store the new state and the log's entry."""
    state = tx.gates.get(session) or GateState(session)
    result, policy = examined.result, policy_of(examined.config)
    if examined.edits and not tx.turns.open_edits(session):  # while the review ran
        result = ReviewResult(Outcome(Reason.WAIVED))
    outcome = result.outcome
    moment = StopFacts(over_budget=_count_turn(tx, session, examined, outcome), may_block=may_block)
    state, decision = decide(state, result, moment, policy)

    entry = outcome._replace(reason=decision.reason)
    if decision.limit:
        why = messages.explain(decision.limit, policy)
        entry = entry._replace(detail=f"{why}. {outcome.detail}".strip())
    lifecycle.record_stop(
        tx,
        state,
        examined.edits,
        entry.logged(session, examined.project, decision.action, examined.started, clock.now()),
        is_closed=decision.move in (Move.LET_THROUGH, Move.WAIVE),
        is_rejected=bool(outcome.blocking),
    )

    notices = [*outcome.notices, *messages.uncovered(outcome)]
    news = [each.text for each in notices if tx.notices.is_new(session, each.topic)]
    notice = messages.to_person(decision, outcome, state, policy, news) or None
    if decision.action == Action.BLOCK:
        return StopVerdict(messages.to_agent(outcome), notice)
    return StopVerdict(None, notice)


def _count_turn(tx: Transaction, session: str, examined: Examined, outcome: Outcome) -> bool:
    """Count a stop's findings in the ledger, and say whether all that block are over budget."""
    if not outcome.findings:
        return False
    counted = tx.ledger.count_turn(
        session,
        examined.project,
        outcome.findings,
        budget=examined.config.review.escalate_after_turns,
        idle=examined.config.retention.ledger,
    )
    over = {each.fingerprint for each in counted if each.over_budget}
    blocking = {finding.fingerprint for finding in outcome.blocking}
    return bool(blocking) and blocking <= over
