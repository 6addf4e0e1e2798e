"""A change may not edit its own judge: the tests as they were also run on the code as it is."""

import re
from typing import NamedTuple

from reviewstate.model.gate import Weakening
from reviewstate.reviewers.tests.checks import CheckEdits
from reviewstate.reviewers.tests.results import (
    DESELECTED,
    FAILED,
    PASSED,
    SKIPPED,
    ChosenTests,
    SuiteRun,
)
from reviewstate.reviewers.tests.trials import SuiteTrials
from reviewstate.reviewers.tests.wording import finding_for, headline_of
from reviewstate.util.strings import list_names

_IS_GONE = re.compile(
    r"ImportError|ModuleNotFoundError|NameError"
    r"|AttributeError: (?!'NoneType')(.* has no|.* does not have the) attribute"
    r"|is not a (function|constructor)|Cannot find module|does not provide an export"
    r"|error\[E0(412|422|425|432|433|599|609)\]|cannot find symbol"
)
# Only in the line that failed, or in its error.
_PRIVATE_NAME = re.compile(r"(?m)^(>|E ).*(\.|')_[A-Za-z]\w*")


class OldChecksResult(NamedTuple):
    """What the old checks say of a change."""

    weakened: tuple[Weakening, ...] = ()
    removed: tuple[str, ...] = ()
    not_compared: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()
    # The tests that the change has added.
    added: tuple[str, ...] = ()
    # Why the old checks could not be run.
    doubt: str = ""


class OldChecks:
    """Compares a run of the change, `now`, with the checks that it has edited."""

    def __init__(self, trials: SuiteTrials, edits: CheckEdits, now: SuiteRun) -> None:
        self.trials = trials
        self.edits = edits
        self.now = now
        self.reviewer = trials.reviewer.name
        self.tree = edits.old_checks_on_new_code(trials.job.tree)
        # If only files of tests have changed, the rest would run as they just did.
        self.selection = None
        if now.can_narrow and not edits.support and not edits.inline:
            self.selection = ChosenTests([change.path for change in edits.tests if change.old])

    def compare(self) -> OldChecksResult:
        """Run the old checks if need be, and say what the change hides from them."""
        earlier = self.trials.remembered_earlier
        if not self.edits.paths:
            return OldChecksResult(self._skipped_by_code(earlier), added=self._added(earlier))
        if self.edits.only_adds_tests:
            if self.now.cases and not self.now.can_narrow:
                earlier = self.trials.without_change()
            return OldChecksResult(self._skipped_by_code(earlier), added=self._added(earlier))

        old = self.trials.in_copy(self.tree, self.selection, with_builds=True)
        if old.doubt:
            return OldChecksResult(doubt=old.doubt)
        if not old.having(FAILED) and not old.code and old.is_complete:
            removed = [test for test in old.having(PASSED) if self.now.status_of(test) != PASSED]
            return OldChecksResult(removed=tuple(removed), added=self._added(old))
        if self.selection and not old.cases and old.is_complete:  # those files had no tests
            return OldChecksResult(added=self._added(old))
        # A copy of the earlier tree, so that what fails only in a copy counts for nothing.
        before = self.trials.earlier_in_copy(self.selection)
        if before.doubt:
            return OldChecksResult(doubt=before.doubt)
        if not before.cases:
            return self._of_the_command(old, before)
        return self._of_each_test(old, before)._replace(added=self._added(before))

    def _of_each_test(self, old: SuiteRun, before: SuiteRun) -> OldChecksResult:
        open_findings = {each.fingerprint for each in self.trials.job.open_findings}
        names_passing = {_name_of(test) for test in self.now.having(PASSED)}
        failing, not_compared, removed = [], [], []
        for test, case in before.cases.items():
            is_open = finding_for(self.reviewer, case).fingerprint in open_findings
            if self.now.status_of(test) == FAILED or not (case.status == PASSED or is_open):
                continue
            status = old.status_of(test)
            could_not_run = status is None and (old.left_tests_out or not old.cases)
            if status == PASSED and self.now.status_of(test) != PASSED:
                removed.append(test)
            elif could_not_run or (status == FAILED and _is_no_evidence(old.cases[test].message)):
                if _name_of(test) in names_passing:
                    not_compared.append(test)
                else:
                    failing.append(test)
            elif status == FAILED:
                failing.append(test)
        weakened = tuple(
            Weakening(self.reviewer, f"{test}: {self._failure(test, old)}", self._how(test))
            for test in self._failing_again(old, failing)
        )
        dropped = tuple(
            test
            for test in before.having(FAILED)
            if self.now.status_of(test) not in (PASSED, FAILED)
            and test not in (*failing, *removed)
            and not before.cases[test].is_load
        )
        return OldChecksResult(weakened, tuple(removed), tuple(not_compared), dropped)

    def _failing_again(self, old: SuiteRun, tests: list[str]) -> list[str]:
        """Leave out the flakes, which are no reason to question anyone."""
        if not any(test in old.cases for test in tests):
            return tests
        again = self.trials.in_copy(self.tree, self.selection, with_builds=True, again=True)
        return [test for test in tests if again.status_of(test) != PASSED]

    def _of_the_command(self, old: SuiteRun, before: SuiteRun) -> OldChecksResult:
        """Compare a command that has no result for each test."""
        is_open = any(each.rule == self.reviewer for each in self.trials.job.open_findings)
        if not self.now.is_green or not (before.is_green or is_open):
            return OldChecksResult()
        if _IS_GONE.search(old.output):
            return OldChecksResult(not_compared=(self.reviewer,))
        what = f"the command fails: {headline_of(old.output, from_end=True)}"
        how = f"it passes only with the change to {list_names(self.edits.paths)}"
        return OldChecksResult((Weakening(self.reviewer, what, how),))

    def _skipped_by_code(self, earlier: SuiteRun | None) -> tuple[Weakening, ...]:
        """Find the tests that a change to the code alone has switched off."""
        if earlier is None:
            return ()
        skipped = [test for test in self.now.having(SKIPPED) if earlier.status_of(test) == PASSED]
        return tuple(
            Weakening(self.reviewer, f"{test}: it passed before", "it is skipped now")
            for test in skipped
        )

    def _added(self, earlier: SuiteRun | None) -> tuple[str, ...]:
        """List the tests that an earlier run lacks. That may have had only the changed files."""
        touched = {change.path for change in self.edits.tests}
        cases = [case for case in self.now.cases.values() if not case.is_load]
        if earlier is None or (earlier.in_copy and self.selection):
            cases = [case for case in cases if case.file in touched]
        elif earlier.left_tests_out:
            return ()
        known = earlier.cases if earlier else {}
        return tuple(
            case.id for case in cases if case.id not in known and case.status != DESELECTED
        )

    def _failure(self, test: str, old: SuiteRun) -> str:
        if test in old.cases:
            return headline_of(old.cases[test].message)
        load_errors = [old.cases[each] for each in old.having(FAILED) if old.cases[each].is_load]
        return headline_of(load_errors[0].message if load_errors else old.output)

    def _how(self, test: str) -> str:
        status = self.now.status_of(test)
        if status in (SKIPPED, DESELECTED):
            return f"it is {status} now"
        if status == PASSED:
            own = [path for path in self.edits.paths if path == self.now.cases[test].file]
            return f"it passes only with the change to {list_names(own or self.edits.paths)}"
        return "it is not run now: removed, renamed or left out"


def _is_no_evidence(message: str) -> bool:
    """Tell whether a test fails only because something that it used is gone, or is private."""
    return bool(_IS_GONE.search(message) or _PRIVATE_NAME.search(message))


def _name_of(test: str) -> str:
    """Return a test's own name, without its file, class, package or parameters."""
    if " > " in test:
        return test.rpartition(" > ")[2]
    return re.split(r"::|\.", re.sub(r"\[.*", "", test))[-1]
