"""The gate's one decision, as a pure function. `docs/gate.md` has it as a table."""

from enum import Enum, auto
from typing import NamedTuple

from reviewstate.config.load import Config
from reviewstate.model.gate import Action, GateState, HandOver, Reason, SelfReview
from reviewstate.model.turns import FileEdit
from reviewstate.reviewers.outcome import Outcome
from reviewstate.reviewers.policy import Policy

_ERRORS_IN_A_ROW = 2


class ReviewResult(NamedTuple):
    """What examining a stop found."""

    outcome: Outcome
    # The identity of the change that was reviewed.
    change: str | None = None
    # False only when the turn is known to have changed nothing.
    may_have_changed: bool = True
    objections: tuple[tuple[str, str], ...] = ()


class Examined(NamedTuple):
    """What the slow half of a stop hands to the quick half: the review of one workspace."""

    result: ReviewResult
    config: Config
    project: str
    # The open edits that the result is about.
    edits: tuple[FileEdit, ...] = ()
    # All of the turn's work is in the record, and no file changed during the review.
    unchanged_during_review: bool = True
    started: int = 0


class StopFacts(NamedTuple):
    """What is known only inside the transaction that ends the stop."""

    # Every blocking finding has used up its turns in the ledger.
    over_budget: bool
    # The host would still honour a block.
    may_block: bool


class Move(Enum):
    """What happens to the change."""

    LET_THROUGH = auto()
    # The agent stops, and the change is still owed a review.
    LEAVE_OPEN = auto()
    SEND_BACK = auto()
    HAND_OVER = auto()
    WAIVE = auto()


class Limit(Enum):
    """Why sending the agent back again would be of no use."""

    TURNS = auto()
    ERRORS = auto()
    BLOCKS = auto()


class Decision(NamedTuple):
    """A move, the reason to log, and for a hand-over or a waiver the limit that was reached."""

    move: Move
    reason: Reason
    limit: Limit | None = None

    @property
    def action(self) -> Action:
        """What the host is told."""
        if self.move == Move.SEND_BACK:
            return Action.BLOCK
        return Action.ALLOW


def decide(
    state: GateState, result: ReviewResult, moment: StopFacts, policy: Policy
) -> tuple[GateState, Decision]:
    """Return the session's next state, and what to do about its stop."""
    outcome = result.outcome
    if outcome.asked_job_id:
        state = state._replace(self_review=SelfReview(outcome.asked_job_id, result.change))

    if outcome.owes_nothing:
        return GateState(state.session), Decision(Move.LET_THROUGH, outcome.reason)
    if result.objections:
        state = state._replace(objections=result.objections)
    if _may_stay_open(result, policy):
        return state, Decision(Move.LEAVE_OPEN, outcome.reason)

    state = state._replace(errors=state.errors + 1 if outcome.failed else 0)
    limit = _limit_reached(state, outcome, moment, policy)
    if limit is None:
        state = state._replace(blocks=state.blocks + 1, blocking=len(outcome.blocking))
        return state, Decision(Move.SEND_BACK, outcome.reason)
    if _may_waive(result, policy):
        return GateState(state.session), Decision(Move.WAIVE, Reason.WAIVED, limit)

    fingerprints = tuple(finding.fingerprint for finding in outcome.blocking)
    state = state._replace(hand_over=HandOver(result.change or "unknown", fingerprints))
    return state, Decision(Move.HAND_OVER, Reason.HANDED_OVER, limit)


def _may_stay_open(result: ReviewResult, policy: Policy) -> bool:
    match result.outcome.reason:
        case Reason.WAIVED | Reason.UNREVIEWED:
            return True
        case Reason.INTERNAL_ERROR:
            return policy.on_internal_error(result.may_have_changed) == "allow"
    return policy.tolerates(result.outcome)


def _limit_reached(
    state: GateState, outcome: Outcome, moment: StopFacts, policy: Policy
) -> Limit | None:
    is_progressing = state.blocks > 0 and 0 < len(outcome.blocking) < state.blocking
    if moment.over_budget and (policy.turns_are_hard or not is_progressing):
        return Limit.TURNS
    if state.errors >= _ERRORS_IN_A_ROW:
        return Limit.ERRORS
    most_blocks = policy.most_blocks
    if outcome.reason in (Reason.SELF_REVIEW, Reason.WEAKENED):  # a question is no failure
        most_blocks += 1
    if state.blocks >= most_blocks and (policy.blocks_are_hard or not is_progressing):
        return Limit.BLOCKS
    if not moment.may_block:
        return Limit.BLOCKS
    return None


def _may_waive(result: ReviewResult, policy: Policy) -> bool:
    if result.outcome.caused_by_project or result.change is None:
        return False
    return policy.block_cap == "allow"
