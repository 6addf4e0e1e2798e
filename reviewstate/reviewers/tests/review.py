"""A test command's review: what the change broke, what it hid, and what it proved."""

import shlex

from reviewstate.findings.finding import Finding
from reviewstate.model.gate import SuiteReport
from reviewstate.reviewers.cache import ReviewCache
from reviewstate.reviewers.formats.exit_code import failure_of
from reviewstate.reviewers.job import Job, ReviewerAnswer
from reviewstate.reviewers.local.keys import ToolKeys
from reviewstate.reviewers.spec import Reviewer
from reviewstate.reviewers.tests.checks import CheckEdits
from reviewstate.reviewers.tests.command_line import ends_with_its_tests, scripts_of
from reviewstate.reviewers.tests.failures import SortedFailures, sort_failures
from reviewstate.reviewers.tests.old_checks import OldChecks
from reviewstate.reviewers.tests.results import FAILED, PASSED, SuiteRun
from reviewstate.reviewers.tests.trials import SuiteTrials
from reviewstate.reviewers.tests.wording import LONGEST_FAILURE, finding_for
from reviewstate.secrets.scan import redact
from reviewstate.util import limits

_LONGEST_COMMAND = 200
# All failures together get about this much of the agent's message.
_FAILURES_LENGTH = 3000
_SHORTEST_FAILURE = 200


class SuiteReview:
    """One test command's review of one job. `files` are the changed files that it takes."""

    def __init__(
        self, cache: ReviewCache, reviewer: Reviewer, job: Job, files: list[str], deadline: float
    ) -> None:
        self.reviewer = reviewer
        self.job = job
        self.files = files
        self.keys = ToolKeys(reviewer, job, files)
        # A green run is a pass of its tree, whichever change led there.
        self.key = self.keys.of_tree(job.tree)
        self.trials = SuiteTrials(cache, reviewer, job, self.keys, deadline)

    def context_of(self, path: str) -> object:
        """Return None, since no file passes by itself."""
        return None

    def adopt(self, answer: ReviewerAnswer) -> ReviewerAnswer | None:
        """Take a cached green run. What the change hides or adds is worked out anew."""
        run = self.trials.recall(self.key)
        if run is None or not run.is_green:
            return None
        return self._answer(SortedFailures(run))

    def run(self) -> ReviewerAnswer:
        """Run the tests, and find the cause of each failure."""
        # Whoever asks for proof wants the whole picture, and only an agent's stop is in a hurry.
        if not self.job.wants_proof and (known := self._still_broken()):
            return self._answer(known, partial=True)
        run = self.trials.with_change()
        if run.is_green:
            failures = SortedFailures(run)
        elif self.reviewer.must_pass:
            broke = tuple(run.cases[test] for test in run.having(FAILED))
            failures = SortedFailures(run, broke, breaks_command=run.fails_as_a_whole)
        else:
            failures = sort_failures(self.trials, run)
        # As the earlier side of a later change, a flake must not excuse that test.
        steady = {
            test: case
            for test, case in failures.run.cases.items()
            if test not in failures.flaky or case.status == PASSED
        }
        self.trials.remember(self.key, failures.run._replace(cases=steady))
        answer = self._answer(failures)
        broken = {case.id: case for case in failures.broke if case.id in failures.failing_alone}
        if broken or self.trials.recall(self._broken_key):
            self.trials.remember(self._broken_key, failures.run._replace(cases=broken))
        return answer

    @property
    def _broken_key(self) -> str:
        """Under this are the tests that were last found broken, against the same earlier tree."""
        return f"{self.keys.of_tree(self.keys.before)} broken"

    def _still_broken(self) -> SortedFailures | None:
        """Run the tests that the last review found broken. If one still fails, that is enough."""
        known = self.trials.recall(self._broken_key)
        if known is None or not known.cases:
            return None
        findings = [finding_for(self.reviewer.name, case) for case in known.cases.values()]
        with self.trials.cache.store.read() as tx:
            if tx.ledger.open(self.job.project, findings) != findings:  # one is dismissed
                return None
        run = self.trials.with_change(known.selecting(known.cases))
        broke = tuple(run.cases[test] for test in run.having(FAILED) if test in known.cases)
        return SortedFailures(run, broke) if broke else None

    def _answer(self, failures: SortedFailures, partial: bool = False) -> ReviewerAnswer:
        run = failures.run
        report = SuiteReport(
            self.reviewer.name,
            passed=len(run.having(PASSED)),
            broke=[case.id for case in failures.broke],
            fixed=self._fixed(run),
            still_failing=failures.still_failing,
            flaky=failures.flaky,
            partial=partial,
        )
        answer = ReviewerAnswer(self._findings(failures), self.files)
        if failures.doubt and answer.findings:
            answer = answer._replace(
                warning=f"{self.reviewer.name} could not be run on the code as it was, since "
                f"{failures.doubt}. So a failure that was there before blocks too."
            )
        if not answer.findings:
            answer, report = self._with_old_checks(answer, report, run)
            if why := self._why_inconclusive(failures):
                answer = answer._replace(gave_up=True, warning=f"{answer.warning} {why}".strip())
        is_green = not (failures.still_failing or failures.flaky)
        has_results = bool(run.cases or failures.flaky)
        return answer._replace(
            tests=report if has_results else None,
            may_be_cached=is_green,
            has_run=self.trials.count > 0,
        )

    def _with_old_checks(
        self, answer: ReviewerAnswer, report: SuiteReport, run: SuiteRun
    ) -> tuple[ReviewerAnswer, SuiteReport]:
        known = {case.file for case in run.cases.values()}
        scripts = scripts_of(self.reviewer.command, self.job.tree)
        edits = CheckEdits(self.job.changes, known, scripts)
        old = OldChecks(self.trials, edits, run).compare()
        report = report._replace(
            added=old.added, removed=old.removed, not_compared=old.not_compared, dropped=old.dropped
        )
        if self.job.wants_proof:
            report = report._replace(proving=self._proving(edits, run, old.added))
        if old.doubt:
            warning = (
                f"The change edits the checks of {self.reviewer.name}, and those could not be run "
                f"as they were, since {old.doubt}."
            )
            answer = answer._replace(gave_up=True, warning=warning)
        return answer._replace(weakened=old.weakened), report

    def _proving(self, edits: CheckEdits, run: SuiteRun, added: tuple[str, ...]) -> list[str]:
        """List the added tests that pass, and that fail without the rest of the change."""
        passing = [test for test in added if run.status_of(test) == PASSED]
        if not passing or not edits.code:
            return []
        tree = edits.new_checks_on_old_code(self.job.tree)
        without = self.trials.in_copy(tree, run.selecting(passing), with_builds=False)
        if without.doubt:
            return []
        could_not_run = without.left_tests_out or (without.code != 0 and not without.cases)
        statuses = (FAILED, None) if could_not_run else (FAILED,)
        return [test for test in passing if without.status_of(test) in statuses]

    def _fixed(self, run: SuiteRun) -> list[str]:
        earlier = self.trials.remembered_earlier
        failed = earlier.having(FAILED) if earlier else []
        return [test for test in failed if run.status_of(test) == PASSED]

    def _findings(self, failures: SortedFailures) -> list[Finding]:
        name, run = self.reviewer.name, failures.run
        if failures.breaks_command:
            command = redact(shlex.join(self.reviewer.command))
            subject = f"`{command}`" if len(command) <= _LONGEST_COMMAND else "It"
            what = f"exited with {run.code}"
            if run.code == 0:
                what = "passed no test" if run.is_complete else "ended before its last test"
            return [failure_of(f"{subject} {what}.", run.output)._replace(rule=name)]
        share = _FAILURES_LENGTH // max(1, len(failures.broke))
        length = max(_SHORTEST_FAILURE, min(share, LONGEST_FAILURE))
        broke = failures.broke[: limits.FINDINGS_PER_TURN]
        return [finding_for(name, case, length) for case in broke]

    def _why_inconclusive(self, failures: SortedFailures) -> str:
        """Say why an old failure may hide a new one, or "" if none can."""
        name = self.reviewer.name
        if failures.failed_as_a_whole_before:
            return f"{name} fails just as it did before the change, which may hide a new failure."
        if not failures.still_failing:
            return ""
        is_last = self.reviewer.reports or ends_with_its_tests(self.reviewer.command, self.job.tree)
        stops_early = failures.run.left_tests_out or "-failfast" in " ".join(self.reviewer.command)
        if stops_early or not is_last:
            return f"An old failure kept {name} from running everything, and may hide a new one."
        return ""
