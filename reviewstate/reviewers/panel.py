"""Taking a change through all of its reviewers."""

import time
from functools import cached_property

from reviewstate.core.config.merged import Config
from reviewstate.core.errors import InputError, ToolError, describe
from reviewstate.core.review.findings import Finding
from reviewstate.core.review.outcome import Outcome
from reviewstate.core.review.policy import REVIEW_SECONDS, policy_of
from reviewstate.core.review.state import Reason
from reviewstate.core.secrets.scan import redact
from reviewstate.core.text.strings import one_line
from reviewstate.reviewers import self_review
from reviewstate.reviewers.cache import CachedReview
from reviewstate.reviewers.job import Job
from reviewstate.reviewers.run import run_reviewer
from reviewstate.reviewers.secret_scan import secrets_in, secrets_note
from reviewstate.reviewers.spec import SELF, Reviewer, reviewer_named
from reviewstate.store.db.database import Store
from reviewstate.system.config_files import PROJECT_FILE


class Panel:
    """The configured reviewers, set to work on one job."""

    def __init__(self, store: Store, config: Config, job: Job) -> None:
        self.store = store
        self.config = config
        self.job = job
        self.policy = policy_of(config)
        self.deadline = time.monotonic() + REVIEW_SECONDS
        self.warning = ""

    def review(self) -> Outcome:
        """Run the reviewers in order, up to the first that does not let the change through."""
        self.config.require("review.reviewers")
        if self.config.privacy.secret_scan == "block-all":
            scanned = Outcome(Reason.SECRETS, findings=tuple(self._secrets))
            if scanned.blocking:
                return scanned
        outcomes = []
        for name in dict.fromkeys(self.config.review.reviewers):
            if name == SELF and self.job.author is None:
                continue
            outcome = self._less_dismissals(self._ask(name))
            if not outcome.passed and not self.policy.tolerates(outcome):
                return outcome.with_warning(self.warning)
            outcomes.append(outcome)
        return _together(outcomes).with_warning(self.warning)

    def has_passed(self) -> bool:
        """Whether the cache holds a pass from every reviewer."""
        try:
            reviewers = [reviewer_named(self.config, name) for name in self.config.review.reviewers]
            results = [self._cached(reviewer).recall() for reviewer in reviewers]
        except (InputError, ToolError, OSError):
            return False
        return bool(results) and all(result == [] for result in results)

    def _ask(self, name: str) -> Outcome:
        if name == SELF:
            detail = "self-review does not count in strict-ci"
            return self._ask_author(Outcome(Reason.REVIEWER_ERROR, SELF, detail=detail), why="")
        try:
            return self._ask_reviewer(reviewer_named(self.config, name))
        except (InputError, ToolError, OSError) as error:
            detail = f"reviewer {name}: {one_line(redact(describe(error)), 800)}"
        failure = Outcome(Reason.REVIEWER_ERROR, name, detail=detail)
        if self.policy.reviewer_error == "self-review":
            return self._ask_author(failure, why=detail)
        return failure

    def _ask_reviewer(self, reviewer: Reviewer) -> Outcome:
        withheld = self._why_withheld(reviewer)
        if withheld is None:
            return self._through_cache(reviewer)
        if withheld.caused_by_project:
            return withheld
        self.warning = withheld.detail
        return self._ask_author(withheld, why=withheld.detail)

    def _why_withheld(self, reviewer: Reviewer) -> Outcome | None:
        if not reviewer.external:
            return None
        if self.config.privacy.external_review == "deny":
            source = self.config.source_of("privacy.external_review")
            return Outcome(
                Reason.REVIEWER_ERROR,
                reviewer.name,
                detail=f"reviewer {reviewer.name} is external, and {source} denies external review",
                caused_by_project=source.endswith(PROJECT_FILE),
            )
        if not self._secrets:
            return None
        note = secrets_note(self._secrets)
        if self.config.privacy.secret_scan == "warn":
            self.warning = f"{note} The change went to {reviewer.name} all the same."
            return None
        detail = f"{note} The change was not sent to {reviewer.name}."
        return Outcome(Reason.SECRETS, findings=tuple(self._secrets), detail=detail)

    def _ask_author(self, otherwise: Outcome, why: str) -> Outcome:
        if self.job.author and self.policy.self_review_counts:
            return self_review.review_by(self.job.author, self.job, why)
        return otherwise._replace(
            findings=tuple(found._replace(severity="critical") for found in otherwise.findings),
            # The project's mode took away a review that the user would have had.
            caused_by_project=self.config.source_of("policy.mode").endswith(PROJECT_FILE),
        )

    def _through_cache(self, reviewer: Reviewer) -> Outcome:
        cached = self._cached(reviewer)
        findings = cached.recall()
        if findings is None:
            with cached.exclusively(self.deadline):
                findings = cached.recall()
                if findings is None:
                    findings = run_reviewer(reviewer, self.job, self.deadline)
                    cached.remember(findings)
                    return Outcome(Reason.FINDINGS, reviewer.name, tuple(findings))
        return Outcome(Reason.FINDINGS, reviewer.name, tuple(findings), cached=True)

    def _less_dismissals(self, outcome: Outcome) -> Outcome:
        """Dismissals apply after the cache, so that undoing one takes effect at once."""
        if outcome.reason != Reason.FINDINGS:
            return outcome
        outcome = outcome._replace(findings=tuple(self._not_dismissed(list(outcome.findings))))
        if outcome.blocking:
            return outcome
        if outcome.reviewer == SELF:
            return outcome._replace(reason=Reason.SELF_REVIEWED)
        return outcome._replace(reason=Reason.PASSED)

    def _cached(self, reviewer: Reviewer) -> CachedReview:
        return CachedReview(self.store, self.config, reviewer, self.job)

    @cached_property
    def _secrets(self) -> list[Finding]:
        return self._not_dismissed(secrets_in(self.job.changes, self.config.privacy.allow_paths))

    def _not_dismissed(self, findings: list[Finding]) -> list[Finding]:
        with self.store.read() as tx:
            return tx.ledger.open(self.job.project, findings)


def _together(outcomes: list[Outcome]) -> Outcome:
    reason = Reason.PASSED
    for outcome in outcomes:
        if outcome.failed:
            return outcome
        if outcome.reason == Reason.SELF_REVIEWED:
            reason = Reason.SELF_REVIEWED
    names = dict.fromkeys(outcome.reviewer for outcome in outcomes)
    return Outcome(
        reason=reason,
        reviewer=", ".join(filter(None, names)),
        findings=tuple(finding for outcome in outcomes for finding in outcome.findings),
        cached=all(outcome.cached for outcome in outcomes),
        detail=" ".join(outcome.detail for outcome in outcomes if outcome.detail),
    )
