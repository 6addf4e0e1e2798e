"""What the gate does in each situation, given the config."""

from typing import NamedTuple

from reviewstate.core.config.merged import Config
from reviewstate.core.config.settings import Response, ReviewerErrorResponse
from reviewstate.core.review.outcome import Outcome
from reviewstate.core.review.state import Reason

# Reviews must end before the host gives up on the stop hook and lets the stop through.
STOP_HOOK_SECONDS = 900
REVIEW_SECONDS = 840


class Policy(NamedTuple):
    """The settings that decisions depend on, with the mode applied."""

    reviews_all_code: bool
    skip_allowed: bool
    self_review_counts: bool
    reviewer_error: ReviewerErrorResponse
    internal_error: Response
    block_cap: Response
    most_blocks: int
    turn_budget: int
    # A limit that someone has set holds even while the agent makes progress.
    blocks_are_hard: bool
    turns_are_hard: bool

    def on_internal_error(self, changed: bool) -> Response:
        """Say what an error of our own leads to. A turn that changed nothing is let go."""
        if not changed:
            return "allow"
        return self.internal_error

    def tolerates(self, outcome: Outcome) -> bool:
        """Whether this is a reviewer's error that need not hold the agent up."""
        if outcome.reason != Reason.REVIEWER_ERROR or outcome.caused_by_project:
            return False
        return self.reviewer_error == "allow"


def policy_of(config: Config) -> Policy:
    """Work out the policy that a config amounts to."""
    strict = config.policy.mode == "strict-ci"
    return Policy(
        reviews_all_code=strict or config.policy.review_scope == "all-code",
        skip_allowed=config.policy.allow_skip and not strict,
        self_review_counts=not strict,
        reviewer_error=config.policy.on_reviewer_error,
        internal_error=config.policy.on_internal_error,
        block_cap=config.policy.on_block_cap,
        most_blocks=config.review.block_cap,
        turn_budget=config.review.escalate_after_turns,
        blocks_are_hard=config.source_of("review.block_cap") != "default",
        turns_are_hard=config.source_of("review.escalate_after_turns") != "default",
    )
