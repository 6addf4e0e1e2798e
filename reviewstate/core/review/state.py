"""What the gate remembers of a session, and the words in which it logs a decision."""

from enum import Enum, StrEnum, auto
from typing import Any, NamedTuple

from reviewstate.core.times import iso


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


class Action(StrEnum):
    """What the host is told at a stop."""

    ALLOW = "allow"
    BLOCK = "block"


class Standing(Enum):
    """Where a session stands with the gate."""

    CLEAN = auto()
    WORKING = auto()
    SENT_BACK = auto()
    HANDED_OVER = auto()


class Baseline(NamedTuple):
    """What a session's change is measured from."""

    root: str
    snapshot: str | None = None
    # The commits that branches pointed at when it was taken: not the agent's work.
    tips: tuple[str, ...] = ()
    # The newest transcript row of any session at that time.
    chat_mark: int = 0
    # The length of HEAD's reflog at that time, after which it lists the agent's commits.
    reflog_mark: int | None = None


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
    baseline: Baseline
    # This session's last transcript entry before the present turn.
    turn_sequence: int = 0
    # When it stopped owing nothing, if it has done nothing since.
    clean_at: int | None = None
    # How many stops in a row were blocked, and how many reviews in a row failed.
    blocks: int = 0
    errors: int = 0
    # The person asked to skip this turn's review.
    skip: bool = False
    hand_over: HandOver | None = None
    self_review: SelfReview | None = None

    @property
    def root(self) -> str:
        """The workspace that is gated."""
        return self.baseline.root

    @property
    def standing(self) -> Standing:
        """Sum the state up in one word."""
        if self.hand_over:
            return Standing.HANDED_OVER
        if self.blocks:
            return Standing.SENT_BACK
        if self.clean_at:
            return Standing.CLEAN
        return Standing.WORKING

    def settled(self, turn_sequence: int) -> "GateState":
        """Return this state with nothing open and nothing counted."""
        return GateState(self.session, self.baseline, turn_sequence)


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
