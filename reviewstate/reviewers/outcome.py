"""What the review of one change came to."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from reviewstate.findings.finding import Finding
from reviewstate.model.gate import (
    ERRORS,
    OWING_NOTHING,
    PASSES,
    Action,
    LoggedReview,
    Reason,
    SuiteReport,
    Weakening,
)
from reviewstate.util.strings import list_names

_LOGGED_FINDINGS = 200


class Notice(NamedTuple):
    """Something that the person is told once in a session, however often `topic` comes up."""

    topic: str
    text: str


class Outcome(NamedTuple):
    """The result of one reviewer, or of all of them together."""

    reason: Reason
    reviewer: str | None = None
    findings: tuple[Finding, ...] = ()
    cached: bool = False
    detail: str = ""
    # For the person, whatever is decided.
    warning: str = ""
    # The project's own config caused this error, so no lenient policy may turn it into a way out.
    caused_by_project: bool = False
    # Where the reviewed change is, if not on disk.
    where: str = ""
    # For the agent: why the findings may come from someone else's work.
    other_causes: str = ""
    # The id under which the agent has just been asked to review its own change.
    asked_job_id: str | None = None
    # The change was kept from an external reviewer.
    withheld: bool = False
    # The reviewer itself failed, so the policy may have the agent review in its place.
    may_be_replaced: bool = False
    # Where several tools object, the outcome of each.
    parts: tuple["Outcome", ...] = ()
    # The changed code files that no reviewer took.
    uncovered: tuple[str, ...] = ()
    # The changed files that are too large or cannot be read. A stop has notices for these.
    unread: tuple[str, ...] = ()
    # The changed files that a tool takes, and that an old error kept it from reading.
    unparsed: tuple[str, ...] = ()
    # The reviewers that take the change, but were not reached, were skipped, or gave up.
    unchecked_by: tuple[str, ...] = ()
    tests: tuple[SuiteReport, ...] = ()
    weakened: tuple[Weakening, ...] = ()
    # The test commands whose old failures may hide new ones.
    inconclusive: tuple[str, ...] = ()
    # The exit-code checks that the project passed as a whole, whatever had changed in it.
    project_checks: tuple[str, ...] = ()
    notices: tuple[Notice, ...] = ()
    # The bytes that verdict reviewers were sent, and those that the cache or a follow-up spared.
    sent: int = 0
    saved: int = 0

    @property
    def owes_nothing(self) -> bool:
        """Whether the change needs nothing more."""
        return self.reason in OWING_NOTHING

    @property
    def passed(self) -> bool:
        """Whether someone reviewed the change and let it through."""
        return self.reason in PASSES

    @property
    def failed(self) -> bool:
        """Whether the review itself went wrong."""
        return self.reason in ERRORS

    @property
    def blocking(self) -> list[Finding]:
        """The findings that must be fixed."""
        return [finding for finding in self.findings if finding.blocks]

    def with_unread_as_uncovered(self) -> "Outcome":
        """Count the unread files as uncovered, where no notice of a stop will name them."""
        return self._replace(uncovered=(*self.uncovered, *self.unread), unread=())

    def with_warning(self, more: str) -> "Outcome":
        """Add to what the person is told."""
        return self._replace(warning=f"{self.warning} {more}".strip())

    def with_remarks_of(self, other: "Outcome") -> "Outcome":
        """Add what the person is to hear of another review in the same stop."""
        return self.with_warning(other.warning)._replace(
            notices=self.notices + other.notices,
            uncovered=tuple(dict.fromkeys(self.uncovered + other.uncovered)),
            unchecked_by=tuple(dict.fromkeys(self.unchecked_by + other.unchecked_by)),
            tests=self.tests + other.tests,
            weakened=tuple(dict.fromkeys(self.weakened + other.weakened)),
        )

    def logged(
        self, session: str | None, project: str | None, action: Action, started: int, now: int
    ) -> LoggedReview:
        """Make the log's entry for this outcome."""
        detail = self.detail or self.warning
        if self.weakened:
            detail = f"{list_weakened(self.weakened)}\n{detail}".strip()
        unchecked = self.uncovered + self.unread
        if self.passed and unchecked:
            detail = f"No reviewer checked {list_names(unchecked)}. {detail}".strip()
        return LoggedReview(
            session=session,
            project=project,
            sent_bytes=self.sent,
            saved_bytes=self.saved,
            unchecked_by=self.unchecked_by,
            unchecked_files=len(unchecked),
            silenced=self.owes_nothing and bool(self.weakened),
            tests=self.tests,
            weakened=self.weakened[:_LOGGED_FINDINGS],
            at=now,
            action=action,
            reason=self.reason,
            reviewer=self.reviewer,
            cached=self.cached,
            duration_ms=max(0, now - started),
            detail=detail,
            findings=tuple(finding.to_json() for finding in self.findings[:_LOGGED_FINDINGS]),
        )


def joined(rejections: Sequence[Outcome]) -> Outcome:
    """Make one rejection of those of several reviewers."""
    if len(rejections) == 1:
        return rejections[0]
    return Outcome(
        reason=Reason.FINDINGS,
        reviewer=", ".join(each.reviewer for each in rejections if each.reviewer),
        findings=tuple(finding for each in rejections for finding in each.findings),
        detail=" ".join(each.detail for each in rejections if each.detail),
        parts=tuple(rejections),
    )


def names_in(reviewer: str | None) -> list[str]:
    """Split the `reviewer` of an outcome or of a logged review, which may name several."""
    return reviewer.split(", ") if reviewer else []


def list_weakened(weakened: Sequence[Weakening], most: int = 8) -> str:
    """List what a change hides. Like failures, such as those of one test's cases, share a line."""
    groups: dict[tuple[str, str, str], list[Weakening]] = {}
    for each in weakened:
        test = re.split(r"\[|: ", each.what)[0]
        groups.setdefault((each.reviewer, test, each.how), []).append(each)
    lines = []
    for first, *others in list(groups.values())[:most]:
        more = f" (and {len(others):,} like it)" if others else ""
        lines.append(f"- {first.reviewer}: {first.what}{more}\n    Hidden how: {first.how}")
    if len(groups) > most:
        lines.append(f"... and {len(groups) - most:,} more.")
    return "\n".join(lines)
