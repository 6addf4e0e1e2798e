"""What the gate made of a session's work, in a few words that claim no more than was checked."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from reviewstate.model.gate import (
    CLOSING,
    ERRORS,
    PASSES,
    SILENCED,
    LoggedReview,
    Reason,
    SuiteReport,
    Weakening,
    tests_json,
)
from reviewstate.model.records import optional_iso
from reviewstate.model.turns import FileEdit, Turn
from reviewstate.util.jsontext import Object
from reviewstate.util.strings import list_names

PARTLY_REVIEWED = "partly-reviewed"

_WORDS = {
    Reason.UNCHANGED: "nothing left to review",
    Reason.NOT_NEEDED: "no review needed",
    Reason.NOT_COVERED: "not reviewed: no reviewer covers it",
    Reason.PASSED: "passed",
    Reason.SELF_REVIEWED: "self-reviewed",
    Reason.SKIPPED: "review skipped",
    Reason.FINDINGS: "sent back with findings",
    Reason.SECRETS: "sent back for secrets",
    Reason.SELF_REVIEW: "asked to review itself",
    Reason.WEAKENED: "asked why it weakened a check",
    Reason.REVIEWER_ERROR: "not reviewed: a reviewer failed",
    Reason.INTERNAL_ERROR: "not reviewed: the gate failed",
    Reason.HANDED_OVER: "handed over to you",
    Reason.UNREVIEWED: "not reviewed",
    Reason.WAIVED: "waived",
}
# The closing reasons that leave no code unreviewed.
_COMPLETE = (*PASSES, Reason.NOT_NEEDED, Reason.UNCHANGED)


class GateResult(NamedTuple):
    """The gate's last word on a session."""

    # A decision's reason, `partly-reviewed` or `silenced`.
    result: str
    text: str
    reviewer: str | None = None
    at: int | None = None
    # The tests of the latest review that ran any, and all that the session's changes weakened.
    tests: Sequence[SuiteReport] = ()
    weakened: Sequence[Weakening] = ()

    def to_json(self) -> Object:
        """Return the result as commands print it."""
        return {
            "result": self.result,
            "text": self.text,
            "reviewer": self.reviewer,
            "at": optional_iso(self.at),
            "tests": tests_json(self.tests),
            "weakened": [each._asdict() for each in self.weakened],
        }


def gate_result(
    reviews: Sequence[LoggedReview],
    turns: Sequence[Turn],
    edits: Sequence[FileEdit],
    unrecorded: Sequence[int] = (),
) -> GateResult | None:
    """Sum up a session's decisions, oldest first. None if there was nothing to decide.

    `unrecorded` has the times of the edits that only the transcript shows.
    """
    decided = [review for review in reviews if review.reason != Reason.UNCHANGED]
    if not decided:
        if edits or unrecorded:
            return GateResult(Reason.UNREVIEWED, _WORDS[Reason.UNREVIEWED])
        return None
    last = decided[-1]
    result = GateResult(last.reason, _WORDS[last.reason], last.reviewer, last.at)
    standing = [review for review in decided if review.reason in CLOSING or review is last]
    result = result._replace(
        tests=next((review.tests for review in reversed(decided) if review.tests), ()),
        weakened=[each for review in standing for each in review.weakened],
    )
    if last.reason not in CLOSING:
        is_taken_back = reviews[-1].reason == Reason.UNCHANGED and last.reason not in ERRORS
        if is_taken_back and not any(edit.owed for edit in edits):
            return nothing_left(reviews[-1].at)
        return result
    if last.reason in PASSES:
        result = result._replace(reviewer=_passed_by(reviews))
    if any(review.silenced for review in reviews if review.reason in CLOSING):
        return result._replace(result=SILENCED, text="it weakened its checks")
    gap = _what_went_unchecked(reviews, turns, edits)
    edit_times = [*unrecorded, *(edit.at for edit in edits)]
    if any(at > last.at for at in edit_times):
        gap = "later edits were not reviewed"
    if gap is None:
        return result
    if last.reason in PASSES:
        return result._replace(result=PARTLY_REVIEWED, text=f"partly reviewed: {gap}")
    if last.reason == Reason.NOT_NEEDED:
        return result._replace(result=Reason.UNREVIEWED, text=gap)
    return result


def nothing_left(at: int | None) -> GateResult:
    """Return the result for a change that was taken back."""
    return GateResult(Reason.UNCHANGED, _WORDS[Reason.UNCHANGED], at=at)


def _passed_by(reviews: Sequence[LoggedReview]) -> str | None:
    """Name every reviewer that passed some turn, since each reviews only its own files."""
    names = []
    for review in reviews:
        if review.reviewer and review.reason in PASSES:
            names += review.reviewer.split(", ")
    return ", ".join(dict.fromkeys(names)) or None


def _what_went_unchecked(
    reviews: Sequence[LoggedReview], turns: Sequence[Turn], edits: Sequence[FileEdit]
) -> str | None:
    """Say in a few words what no review covered, or return None if all was covered."""
    # What a turn changes is not in the record until it stops.
    is_mid_turn = bool(turns) and turns[-1].ended_at is None
    if is_mid_turn and turns[-1].started_at > reviews[-1].at:
        return "the latest turn has not stopped"
    if any(edit.owed for edit in edits):
        return "some edits are still open"
    passes = [review for review in reviews if review.reason in PASSES]
    if any(review.unchecked_files for review in passes):
        return "no reviewer took some of the code"
    missing = sorted({name for review in passes for name in review.unchecked_by})
    if missing:
        return f"{list_names(missing)} did not check all of it"
    if any(review.reason in CLOSING and review.reason not in _COMPLETE for review in reviews):
        return "earlier edits were not reviewed"
    if _has_ungated_edits(reviews, turns, edits):
        return "some edits met no review"
    return None


def _has_ungated_edits(
    reviews: Sequence[LoggedReview], turns: Sequence[Turn], edits: Sequence[FileEdit]
) -> bool:
    """Tell whether anything was changed in a project, or in a turn, where the gate was off."""
    projects = {review.project for review in reviews}
    if None not in projects and any(edit.project not in projects for edit in edits):
        return True
    edited = {edit.turn for edit in edits}
    for turn, following in pairwise(turns):
        if turn.number not in edited or turn.ended_at is None:
            continue
        # The next prompt ends a turn that was interrupted, and its stop reviews both.
        if turn.ended_at >= following.started_at:
            continue
        if not any(turn.started_at <= each.at <= following.started_at for each in reviews):
            return True
    return False
