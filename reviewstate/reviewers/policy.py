"""What the config asks of a review: how deep it is, and what each kind of failure leads to."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, NamedTuple

from reviewstate.config.load import Config
from reviewstate.config.settings import ErrorResponse, ReviewerErrorResponse
from reviewstate.model.gate import Reason
from reviewstate.reviewers.outcome import Outcome

if TYPE_CHECKING:  # a stop with nothing new needs the policy, and no diff
    from reviewstate.vcs.patch import FileChange


class Policy(NamedTuple):
    """The settings that decisions depend on, with the mode applied."""

    reviews_all_code: bool
    skip_allowed: bool
    self_review_counts: bool
    reviewer_error: ReviewerErrorResponse
    internal_error: ErrorResponse
    block_cap: ErrorResponse
    most_blocks: int
    turn_budget: int
    # A limit that someone has set holds even while the agent makes progress.
    blocks_are_hard: bool
    turns_are_hard: bool

    def on_internal_error(self, changed: bool) -> ErrorResponse:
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


def matches(path: str, patterns: Sequence[str]) -> bool:
    """Whether a glob matches the path or any tail of it, in any letter case; `*` crosses `/`."""
    lower = path.lower()
    return any(_matches(lower, pattern.lower()) for pattern in patterns)


def _matches(path: str, pattern: str) -> bool:
    # Compiling a glob is slow, and most are ruled out by their plain parts.
    is_simple = "?" not in pattern and "[" not in pattern
    if is_simple and not all(part in path for part in pattern.split("*")):
        return False
    return fnmatchcase(path, pattern) or fnmatchcase(path, f"*/{pattern}")


def is_sensitive(path: str, patterns: Sequence[str]) -> bool:
    """Whether a glob or a word matches: `auth` finds `AuthService.ts`, but not `author.py`."""
    words = re.findall(r"[a-z0-9]+", f"{path} {re.sub(r'(?=[A-Z][a-z])', ' ', path)}".lower())
    return not {p.lower() for p in patterns}.isdisjoint(words) or matches(path, patterns)


def is_documentation(change: "FileChange", config: Config) -> bool:
    """Whether a changed file is prose that no tool reads."""
    return (
        change.is_plain_text
        and matches(change.path, config.review.doc_paths)
        and not matches(change.path, config.review.code_paths)
    )


def level_of(changes: Sequence["FileChange"], config: Config) -> str | None:
    """Return the level of review that a change needs, or None if it needs none."""
    code = [change for change in changes if not is_documentation(change, config)]
    if not code:
        return None
    lines = sum(change.changed_lines for change in code)

    review = config.review
    if lines >= review.deep_lines or len(code) >= review.deep_files:
        return "deep"
    if any(is_sensitive(change.path, review.sensitive_paths) for change in code):
        return "deep"
    if lines >= review.significant_lines or len(code) >= review.significant_files:
        return "single"
    if policy_of(config).reviews_all_code:
        return "single"
    return None
