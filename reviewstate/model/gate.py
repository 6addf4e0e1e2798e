"""What the gate remembers of a session, and the words in which it logs a decision."""

from enum import StrEnum
from typing import Any, NamedTuple

from reviewstate.util.times import iso


class Reason(StrEnum):
    """Why the gate decided as it did. `docs/sql.md` explains each."""

    UNCHANGED = "unchanged"
    NOT_NEEDED = "not-needed"
    NOT_COVERED = "not-covered"
    PASSED = "passed"
    SELF_REVIEWED = "self-reviewed"
    SKIPPED = "skipped"
    FINDINGS = "findings"
    SECRETS = "secrets"
    SELF_REVIEW = "self-review"
    REVIEWER_ERROR = "reviewer-error"
    INTERNAL_ERROR = "internal-error"
    HANDED_OVER = "handed-over"
    UNREVIEWED = "unreviewed"
    WAIVED = "waived"


PASSES = (Reason.PASSED, Reason.SELF_REVIEWED)
ERRORS = (Reason.REVIEWER_ERROR, Reason.INTERNAL_ERROR)
OWING_NOTHING = (*PASSES, Reason.UNCHANGED, Reason.NOT_NEEDED, Reason.NOT_COVERED, Reason.SKIPPED)
# After one of these, the change is no longer open.
CLOSING = (*OWING_NOTHING, Reason.WAIVED)


class Action(StrEnum):
    """What the host is told at a stop."""

    ALLOW = "allow"
    BLOCK = "block"


class HandOver(NamedTuple):
    """A change that went to the person, and the fingerprints that were blocking it."""

    change: str
    findings: tuple[str, ...] = ()


class SelfReview(NamedTuple):
    """The verdict that the agent was asked for, and the change that it is to cover."""

    job_id: str
    change: str | None


class GateState(NamedTuple):
    """All that the gate remembers of one session."""

    session: str
    # How many stops in a row were blocked, and how many reviews in a row failed.
    blocks: int = 0
    errors: int = 0
    # The person asked to skip this turn's review.
    skip: bool = False
    hand_over: HandOver | None = None
    self_review: SelfReview | None = None
    # How many findings blocked at the last stop that was sent back.
    blocking: int = 0
    # The agent's answers to the findings that it left untouched: fingerprints and texts.
    objections: tuple[tuple[str, str], ...] = ()


class LoggedReview(NamedTuple):
    """One decision, as `v_reviews` shows it."""

    session: str | None
    at: int
    action: Action
    reason: Reason
    reviewer: str | None = None
    cached: bool = False
    duration_ms: int = 0
    detail: str = ""
    findings: tuple[dict[str, Any], ...] = ()
    project: str | None = None
    sent_bytes: int = 0
    saved_bytes: int = 0
    # The reviewers that had something to check and did not; how many code files none checked.
    unchecked_by: tuple[str, ...] = ()
    unchecked_files: int = 0
    # Findings that had blocked the change were only suppressed or switched off.
    silenced: bool = False

    def to_json(self) -> dict[str, Any]:
        """Return the decision as commands print it."""
        return {
            "session": self.session,
            "at": iso(self.at),
            "action": self.action,
            "reason": self.reason,
            "reviewer": self.reviewer,
            "cached": self.cached,
            "duration_ms": self.duration_ms,
            "detail": self.detail,
            "findings": list(self.findings),
        }
