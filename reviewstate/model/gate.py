"""What the gate remembers of a session, and the words in which it logs a decision."""

from collections.abc import Sequence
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
    WEAKENED = "weakened"
    REVIEWER_ERROR = "reviewer-error"
    INTERNAL_ERROR = "internal-error"
    HANDED_OVER = "handed-over"
    UNREVIEWED = "unreviewed"
    WAIVED = "waived"


PASSES = (Reason.PASSED, Reason.SELF_REVIEWED)
ERRORS = (Reason.REVIEWER_ERROR, Reason.INTERNAL_ERROR)
OWING_NOTHING = (*PASSES, Reason.UNCHANGED, Reason.NOT_NEEDED, Reason.NOT_COVERED, Reason.SKIPPED)
# The result of a change that passed, and has weakened its checks.
SILENCED = "silenced"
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


class SuiteReport(NamedTuple):
    """What a change did to the tests of one command. Tests have their runner's own ids."""

    reviewer: str
    passed: int = 0
    broke: Sequence[str] = ()
    fixed: Sequence[str] = ()
    still_failing: Sequence[str] = ()
    flaky: Sequence[str] = ()
    added: Sequence[str] = ()
    # The added tests that fail without the change. Only `check` finds that out.
    proving: Sequence[str] | None = None
    # Tests that are gone, and would still pass.
    removed: Sequence[str] = ()
    # Tests whose old form cannot run on the new code, because something that it used is gone.
    not_compared: Sequence[str] = ()
    # Tests that failed before the change, and that it has skipped or removed.
    dropped: Sequence[str] = ()
    # Only the tests that had broken were run, so `passed` says nothing of the others.
    partial: bool = False


# The fields of a `SuiteReport` that list tests, each with what a person is told that they are.
TEST_GROUPS = {
    "broke": "Broken by the change",
    "fixed": "Fixed",
    "still_failing": "Failing before the change too",
    "flaky": "Flaky",
    "added": "Added",
    "proving": "Added, and failing without the change",
    "removed": "Not run now, and would still pass",
    "not_compared": "Not compared, since something that they used is gone",
    "dropped": "Failing before the change, and not run now",
}


def tests_json(reports: Sequence[SuiteReport]) -> dict[str, Any] | None:
    """Sum up the reports of all test commands as commands print them, or None if there is none."""
    if not reports:
        return None
    total: dict[str, Any] = {"passed": sum(report.passed for report in reports)}
    total["partial"] = any(report.partial for report in reports)
    for name in TEST_GROUPS:
        total[name] = [test for report in reports for test in getattr(report, name) or ()]
    if all(report.proving is None for report in reports):
        total["proving"] = None
    return total


class Weakening(NamedTuple):
    """Something that the checks as they were find in the new code, and that the change hides."""

    reviewer: str
    what: str
    how: str
    # What the agent said when it was asked.
    answer: str | None = None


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
    # The change has weakened its checks. Release 0.1 did not say which, other than in `detail`.
    silenced: bool = False
    tests: tuple[SuiteReport, ...] = ()
    weakened: tuple[Weakening, ...] = ()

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
