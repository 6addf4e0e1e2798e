"""What the gate does in each situation, given the config."""

from typing import NamedTuple

from reviewstate.core.config.merged import Config

# Claude Code overrides the ninth block in a row. The gate and mail share this one budget.
BLOCKS_IN_A_ROW = 7
SKIP_REQUEST = "[skip review]"
# Reviews must end before the host gives up on the stop hook and lets the stop through.
STOP_HOOK_SECONDS = 900
REVIEW_SECONDS = 840


class Policy(NamedTuple):
    reviews_all_code: bool
    skip_allowed: bool
    self_review_counts: bool
    reviewer_error: str
    internal_error: str
    block_cap: str

    def on_internal_error(self, changed: bool) -> str:
        return self.internal_error if changed else "allow"


def policy_of(config: Config) -> Policy:
    strict = config.policy.mode == "strict-ci"
    return Policy(
        reviews_all_code=strict or config.policy.review_scope == "all-code",
        skip_allowed=config.policy.allow_skip and not strict,
        self_review_counts=not strict,
        reviewer_error=config.policy.on_reviewer_error,
        internal_error=config.policy.on_internal_error,
        block_cap=config.policy.on_block_cap,
    )
