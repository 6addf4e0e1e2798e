"""Taking a change through all of its reviewers."""

import posixpath
import time
from functools import cached_property

from reviewstate.config.load import PROJECT_FILE, Config
from reviewstate.config.settings import REVIEW_SECONDS
from reviewstate.findings.finding import Finding
from reviewstate.model.gate import Reason, SuiteReport, Weakening
from reviewstate.reviewers import verdict
from reviewstate.reviewers.consultation import REVIEWER_ERRORS, Consultation, ReviewerReply
from reviewstate.reviewers.job import Job, ReviewerAnswer
from reviewstate.reviewers.outcome import Notice, Outcome, joined
from reviewstate.reviewers.policy import is_documentation, policy_of
from reviewstate.reviewers.schedule import consult
from reviewstate.reviewers.secret_scan import secrets_in, secrets_note
from reviewstate.reviewers.spec import SELF, Reviewer, builds_of, gives_verdict, reviewer_named
from reviewstate.secrets.scan import redact
from reviewstate.store.database import Store
from reviewstate.util.errors import InputError, describe
from reviewstate.util.strings import list_names, printable

_DETAIL = 2400


class Panel:
    """The configured reviewers, set to work on one job.

    `local_until` is the deadline of a review that leaves out every reviewer that gives a verdict.
    """

    def __init__(
        self, store: Store, config: Config, job: Job, local_until: float | None = None
    ) -> None:
        self.store = store
        self.config = config
        self.job = job
        self.policy = policy_of(config)
        self.is_local = local_until is not None
        self.deadline = local_until or time.monotonic() + REVIEW_SECONDS
        self.warnings: list[str] = []
        self.notices: list[Notice] = []
        self.covered: set[str] = set()
        self.project_checks: list[str] = []
        # The changed files that an old error kept a tool from reading.
        self.unparsed: set[str] = set()
        # The reviewers that have had their say.
        self.heard: set[str] = set()
        self.tests: list[SuiteReport] = []
        self.weakened: list[Weakening] = []
        self.inconclusive: list[str] = []
        self.sent = self.saved = 0

    def review(self) -> Outcome:
        """Run all the tools. If they pass, ask the models in order, until one objects."""
        self.config.require("review.reviewers")
        outcome = self._run_all()
        explanation = self.job.author.explanation if self.job.author else None
        unheard = [name for name in self._names if name not in self.heard]
        return outcome._replace(
            warning=" ".join(dict.fromkeys(self.warnings)),
            notices=(*self.notices, *outcome.notices),
            unchecked_by=tuple(filter(self._has_something_to_check, unheard)),
            unparsed=tuple(sorted(self.unparsed)),
            tests=tuple(self.tests),
            weakened=tuple(each._replace(answer=explanation) for each in self.weakened),
            inconclusive=tuple(self.inconclusive),
            sent=self.sent,
            saved=self.saved,
        )

    def has_passed(self) -> bool:
        """Whether the cache holds a pass from every reviewer that takes the change."""
        try:
            reviewers = [reviewer_named(self.config, name) for name in self._names]
            return all(
                self._consultation(reviewer).has_passed()
                for reviewer in reviewers
                if self._taken_by(reviewer) and not reviewer.lacks_trust
            )
        except REVIEWER_ERRORS:
            return False

    def _run_all(self) -> Outcome:
        if self.config.privacy.secret_scan == "block-all":
            scanned = Outcome(Reason.SECRETS, findings=tuple(self._secrets))
            if scanned.blocking:
                return scanned
        models = list(filter(self._is_model, self._names))
        outcomes = self._ask([name for name in self._names if name not in models])
        if objection := self._objection_among(outcomes):
            return objection
        if self._must_question:  # the answer may be to change the code, so models wait
            names = dict.fromkeys(each.reviewer for each in self.weakened)
            return Outcome(Reason.WEAKENED, ", ".join(names))
        for name in [] if self.is_local else models:
            outcomes |= self._ask([name])
            if objection := self._objection_among(outcomes):
                return objection
        # The others have had their say, before anyone stands in for these.
        withheld = {name: each for name, each in outcomes.items() if each.withheld}
        results = [each for each in outcomes.values() if not each.withheld]
        if withheld:
            outcome = self._stand_in_for(withheld)
            if not outcome.passed:
                return outcome
            results.append(outcome)
        return self._combined(results)

    def _is_model(self, name: str) -> bool:
        try:
            return gives_verdict(self.config, name)
        except InputError:  # asking it will say what is wrong
            return False

    def _objection_among(self, outcomes: dict[str, Outcome]) -> Outcome | None:
        """Return what keeps the change from passing: all findings, or else the first error."""
        rejections = [each for each in outcomes.values() if each.reason == Reason.FINDINGS]
        if rejections:
            errors = (each for each in outcomes.values() if each.failed and not each.withheld)
            self.warnings += [each.detail for each in errors]
            return joined(rejections)
        for name, outcome in outcomes.items():
            if outcome.withheld:
                continue
            if outcome.may_be_replaced and self.policy.reviewer_error == "self-review":
                outcomes[name] = self._ask_author([name], outcome, why=outcome.detail)
            if not (outcomes[name].passed or self.policy.tolerates(outcomes[name])):
                return outcomes[name]
        return None

    @property
    def _must_question(self) -> bool:
        """Whether the change weakens a check, and its agent has yet to be asked why."""
        author = self.job.author
        return bool(self.weakened) and author is not None and author.explanation is None

    def _ask(self, names: list[str]) -> dict[str, Outcome]:
        """Put the change to these reviewers at once. One that it is not for has no outcome."""
        admitted = {name: self._admit(name) for name in names}
        consultations = [each for each in admitted.values() if isinstance(each, Consultation)]
        replies = consult(self.store, consultations)
        outcomes = {}
        for name, each in admitted.items():
            outcome = each if isinstance(each, Outcome) else None
            if isinstance(each, Consultation) and name in replies:
                outcome = self._outcome_of(each.reviewer, replies[name])
            if outcome is not None:
                outcomes[name] = outcome
        return outcomes

    def _admit(self, name: str) -> Consultation | Outcome | None:
        """Prepare to ask a reviewer, or give the outcome that it has without being run."""
        if name == SELF and self.job.author is None:
            return None
        if name == SELF:
            detail = "self-review does not count in strict-ci"
            refusal = Outcome(Reason.REVIEWER_ERROR, SELF, detail=detail)
            return self._ask_author([], refusal, why="")
        try:
            reviewer = reviewer_named(self.config, name)
            if reviewer.external and self._encrypted:
                self._name_encrypted(reviewer)
            if not self._taken_by(reviewer):
                return None
            if reviewer.lacks_trust:
                return self._skip(reviewer)
            return self._why_withheld(reviewer) or self._consultation(reviewer)
        except REVIEWER_ERRORS as error:
            return _failure(name, error)

    def _consultation(self, reviewer: Reviewer) -> Consultation:
        reviewer = reviewer._replace(built_by=builds_of(self.config, reviewer))
        job, files = self._job_for(reviewer), self._taken_by(reviewer)
        return Consultation(self.store, self.config, reviewer, job, files, self.deadline)

    def _has_something_to_check(self, name: str) -> bool:
        if name == SELF:
            return self.job.author is not None
        try:
            return bool(self._taken_by(reviewer_named(self.config, name)))
        except REVIEWER_ERRORS:
            return True

    def _taken_by(self, reviewer: Reviewer) -> list[str]:
        """List its changed files, with its settings: these alone can break a whole project."""
        paths, tree = self._job_for(reviewer).paths, self.job.tree
        own = [path for path in paths if reviewer.takes(path, tree)]
        settings = [path for path in paths if posixpath.basename(path) in reviewer.settings]
        if not reviewer.is_given_files:
            return list(dict.fromkeys([*own, *settings]))
        # Looser settings may hide what keeps another change open.
        flagged = {each.file for each in self.job.open_findings if settings and each.file}
        return own + [path for path in sorted(flagged - set(own)) if reviewer.takes(path, tree)]

    def _job_for(self, reviewer: Reviewer) -> Job:
        """Return the job as a reviewer gets it. Encrypted files do not leave this machine."""
        if reviewer.external:
            return self.job.without(self._encrypted)
        return self.job

    def _name_encrypted(self, reviewer: Reviewer) -> None:
        self.warnings.append(
            f"Not sent to {reviewer.name}, since the repository keeps it encrypted: "
            f"{list_names(sorted(self._encrypted))}."
        )

    def _skip(self, reviewer: Reviewer) -> Outcome | None:
        why = (
            f"{reviewer.name} was not run, because it runs a project's own code and your config "
            f"does not name this one. To allow it, run `reviewstate gate on {reviewer.name}` here"
        )
        if self.job.author is None:  # CI must not go green by skipping
            detail = f"{why}, or use `check --reviewer {reviewer.name}`."
            return Outcome(Reason.REVIEWER_ERROR, reviewer.name, detail=detail)
        self.notices.append(Notice(f"untrusted {reviewer.name}", f"{why}."))
        return None

    def _why_withheld(self, reviewer: Reviewer) -> Outcome | None:
        """Say why the change may not go to this reviewer, or return None if it may."""
        if not reviewer.external:
            return None
        if self.config.privacy.external_review == "deny":
            source = self.config.source_of("privacy.external_review")
            return Outcome(
                Reason.REVIEWER_ERROR,
                reviewer.name,
                detail=f"reviewer {reviewer.name} is external, and {source} denies external review",
                caused_by_project=source.endswith(PROJECT_FILE),
                withheld=True,
            )
        secrets = self._secrets_in_sent_text
        if not secrets:
            return None
        note = secrets_note(secrets)
        if self.config.privacy.secret_scan == "warn":
            self.warnings.append(f"{note} The change went to {reviewer.name} all the same.")
            return None
        detail = f"{note} The change was not sent to {reviewer.name}."
        return Outcome(Reason.SECRETS, findings=tuple(secrets), detail=detail, withheld=True)

    def _stand_in_for(self, withheld: dict[str, Outcome]) -> Outcome:
        first = next(iter(withheld.values()))
        if first.caused_by_project:
            return first
        self.warnings.append(first.detail)
        return self._ask_author(list(withheld), first, why=first.detail)

    def _ask_author(self, in_place_of: list[str], otherwise: Outcome, why: str) -> Outcome:
        """Turn to self-review. Where that cannot count, return `otherwise`, made to block."""
        if self.job.author and self.policy.self_review_counts:
            self.heard.update([SELF, *in_place_of])
            self.covered.update(self.job.paths)
            return self._less_dismissals(verdict.review_by(self.job.author, self.job, why))
        return otherwise._replace(
            findings=tuple(found._replace(severity="critical") for found in otherwise.findings),
            # The project's mode took away a review that the user would have had.
            caused_by_project=self.config.source_of("policy.mode").endswith(PROJECT_FILE),
        )

    def _outcome_of(self, reviewer: Reviewer, reply: ReviewerReply | Exception) -> Outcome | None:
        if isinstance(reply, Exception):
            return _failure(reviewer.name, reply)
        answer, cached = reply
        self._tally(reviewer, answer)
        if not answer.covered and not answer.findings:
            return None
        detail = _withdrawals(reviewer, answer)
        found = Outcome(Reason.FINDINGS, reviewer.name, tuple(answer.findings), cached, detail)
        outcome = self._less_dismissals(found)
        if reviewer.is_project_check and found.blocking and outcome.passed:
            self._note_dismissed_failure(reviewer)
        return outcome

    def _note_dismissed_failure(self, reviewer: Reviewer) -> None:
        self.heard.discard(reviewer.name)
        text = f"{reviewer.name} still fails in the way that was dismissed, which may hide more."
        if self.job.author:
            self.notices.append(Notice(f"dismissed {reviewer.name}", text))
        else:
            self.warnings.append(text)

    def _tally(self, reviewer: Reviewer, answer: ReviewerAnswer) -> None:
        if not (reviewer.preset and reviewer.preset.fixer):  # layout is no check of the code
            self.covered.update(answer.covered)
        self.unparsed.update(answer.unparsed)
        if not answer.gave_up:
            self.heard.add(reviewer.name)
        if answer.tests:
            self.tests.append(answer.tests)
            self.notices += _test_notices(answer.tests)
        self.weakened += answer.weakened
        if reviewer.is_project_check and answer.gave_up:
            self.inconclusive.append(reviewer.name)
        elif reviewer.is_project_check and not answer.findings:
            self.project_checks.append(reviewer.name)
        self.sent += answer.sent
        self.saved += answer.saved
        if answer.warning and reviewer.is_project_check and self.job.author:
            self.notices.append(Notice(topic=answer.warning, text=answer.warning))
        elif answer.warning:
            self.warnings.append(answer.warning)
        if answer.withdrawn:
            text = _withdrawals(reviewer, answer)
            self.notices.append(Notice(topic=text, text=text))

    def _less_dismissals(self, outcome: Outcome) -> Outcome:
        """Drop dismissed findings. This follows the cache, so that undoing one counts at once."""
        if outcome.reason != Reason.FINDINGS:
            return outcome
        outcome = outcome._replace(findings=tuple(self._not_dismissed(list(outcome.findings))))
        if outcome.blocking:
            return outcome
        if outcome.reviewer == SELF:
            return outcome._replace(reason=Reason.SELF_REVIEWED)
        return outcome._replace(reason=Reason.PASSED)

    def _combined(self, outcomes: list[Outcome]) -> Outcome:
        for outcome in outcomes:
            if not outcome.passed:
                return outcome
        code = [each.path for each in self.job.changes if not is_documentation(each, self.config)]
        uncovered = [path for path in dict.fromkeys(code) if path not in self.covered]
        reason = Reason.PASSED
        if code and set(code) == set(uncovered):
            reason = Reason.NOT_COVERED
        elif not outcomes:  # documentation, which came here only for a secret that is dismissed
            reason = Reason.NOT_NEEDED
        elif any(outcome.reason == Reason.SELF_REVIEWED for outcome in outcomes):
            reason = Reason.SELF_REVIEWED
        names = dict.fromkeys(outcome.reviewer for outcome in outcomes)
        return Outcome(
            reason=reason,
            reviewer=", ".join(filter(None, names)) or None,
            findings=tuple(finding for outcome in outcomes for finding in outcome.findings),
            cached=bool(outcomes) and all(outcome.cached for outcome in outcomes),
            detail=" ".join(outcome.detail for outcome in outcomes if outcome.detail),
            uncovered=tuple(uncovered),
            project_checks=tuple(self.project_checks),
        )

    @cached_property
    def _names(self) -> list[str]:
        return list(dict.fromkeys(self.config.review.reviewers))

    @cached_property
    def _encrypted(self) -> set[str]:
        from reviewstate.vcs.encrypted import encrypted_paths

        return encrypted_paths(self.job.tree.root, self.job.paths)

    @cached_property
    def _secrets(self) -> list[Finding]:
        return self._not_dismissed(secrets_in(self.job.changes, self.config.privacy.allow_paths))

    @cached_property
    def _secrets_in_sent_text(self) -> list[Finding]:
        from reviewstate.reviewers.model.sendable import sendable

        sent = sendable(self.job.without(self._encrypted).changes, self.config)
        return self._not_dismissed(secrets_in(sent, self.config.privacy.allow_paths, self.job.tree))

    def _not_dismissed(self, findings: list[Finding]) -> list[Finding]:
        with self.store.read() as tx:
            return tx.ledger.open(self.job.project, findings)


def _failure(name: str, error: Exception) -> Outcome:
    detail = f"reviewer {name}: {printable(redact(describe(error)))[:_DETAIL]}"
    return Outcome(Reason.REVIEWER_ERROR, name, detail=detail, may_be_replaced=True)


def _withdrawals(reviewer: Reviewer, answer: ReviewerAnswer) -> str:
    if not answer.withdrawn:
        return ""
    return f"{reviewer.name} withdrew on the agent's word: {'; '.join(answer.withdrawn)}."


def _test_notices(report: SuiteReport) -> list[Notice]:
    """Name the tests that fail and do not block. The person hears of each set once."""
    texts = []
    if report.still_failing:
        names = list_names(report.still_failing)
        texts.append(f"These failed before the change too, and do not block it: {names}.")
    if report.flaky:
        texts.append(f"These failed once and then passed: {list_names(report.flaky)}.")
    return [Notice(topic=text, text=text) for text in texts]
