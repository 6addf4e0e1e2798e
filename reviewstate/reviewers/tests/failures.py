"""Which failures a change caused: each is run again, and then without the change.

A test can behave differently alone and in its suite. So a run of the failures alone may convict,
and never excuses.
"""

from typing import NamedTuple

from reviewstate.reviewers.formats.exit_code import gist
from reviewstate.reviewers.tests.results import FAILED, PASSED, CaseResult, SuiteRun
from reviewstate.reviewers.tests.trials import SuiteTrials


class SortedFailures(NamedTuple):
    """The failures of a run, by their cause."""

    # The run that counts, which is the second if a flake spoiled the first.
    run: SuiteRun
    broke: tuple[CaseResult, ...] = ()
    still_failing: tuple[str, ...] = ()
    flaky: tuple[str, ...] = ()
    # Those of `broke` that also fail alone.
    failing_alone: tuple[str, ...] = ()
    # The command fails in a way that no test explains, and did not before; or did so before too.
    breaks_command: bool = False
    failed_as_a_whole_before: bool = False
    # Why the earlier tree is no evidence.
    doubt: str = ""


def sort_failures(trials: SuiteTrials, first: SuiteRun) -> SortedFailures:
    """Find the cause of each failure of a whole run."""
    if first.fails_as_a_whole:
        return _of_the_command(trials, first)
    failing = {test: first.cases[test] for test in first.having(FAILED)}
    earlier = trials.remembered_earlier
    new = [test for test in failing if earlier is None or earlier.status_of(test) != FAILED]

    failing_alone = []
    if new and (selection := first.selecting(new)):
        alone = trials.with_change(selection)
        failing_alone = [test for test in new if alone.status_of(test) == FAILED]
    run, flaky = first, []
    if len(failing_alone) < len(new):
        second = trials.with_change()
        flaky = [test for test in new if _has_passed(test, first, second)]
        if flaky and not second.fails_as_a_whole:
            run = second
            # What the first run did not get to has had no earlier chance to pass.
            unseen = [test for test in second.having(FAILED) if test not in first.cases]
            flaky += [test for test in second.having(FAILED) if first.status_of(test) == PASSED]
            failing |= {test: second.cases[test] for test in unseen}
        elif flaky:
            return _of_the_command(trials, second)._replace(flaky=tuple(flaky))
    suspects = [case for test, case in failing.items() if test not in flaky]

    old, doubt = _old_failures(trials, first, suspects, failing_alone)
    return SortedFailures(
        run=run,
        broke=tuple(case for case in suspects if case.id not in old),
        still_failing=tuple(old),
        flaky=tuple(flaky),
        failing_alone=tuple(test for test in failing_alone if test not in old),
        doubt=doubt,
    )


def _has_passed(test: str, first: SuiteRun, second: SuiteRun) -> bool:
    if first.cases[test].is_load:  # a file that loads has no result of its own
        return second.is_green
    return second.status_of(test) == PASSED


def _old_failures(
    trials: SuiteTrials, run: SuiteRun, suspects: list[CaseResult], failing_alone: list[str]
) -> tuple[list[str], str]:
    """List the suspects that fail in a whole run of the earlier tree, and any doubt about it."""
    if not suspects:
        return [], ""
    if len(failing_alone) == len(suspects):
        # This is much the cheaper, and enough if they all pass there or are new.
        alone = trials.without_change(run.selecting(failing_alone))
        if all(alone.status_of(test) != FAILED for test in failing_alone):
            return [], alone.doubt
    earlier = trials.without_change()
    if earlier.doubt:
        return [], earlier.doubt
    both = [case for case in suspects if earlier.status_of(case.id) == FAILED]
    differing = [case for case in both if not _is_same_failure(case, earlier)]
    if earlier.in_copy and differing:
        # It may fail there only because that is a copy. Then a copy of the change fails so too.
        selection = run.selecting(case.id for case in differing if case.id in run.cases)
        control = trials.in_copy(trials.job.tree, selection, with_builds=False)
        untrue = [case for case in differing if not _is_same_failure(case, control)]
        if untrue:
            doubt = "some tests fail in another way in a copy of the project"
            return [case.id for case in both if case not in untrue], doubt
    return [case.id for case in both], ""


def _is_same_failure(case: CaseResult, run: SuiteRun) -> bool:
    other = run.cases.get(case.id)
    return (
        other is not None and other.status == FAILED and gist(other.message) == gist(case.message)
    )


def _of_the_command(trials: SuiteTrials, first: SuiteRun) -> SortedFailures:
    """Compare a failure that no test explains with the earlier tree's, as a whole."""
    earlier = trials.remembered_earlier
    if earlier is None or not _fails_alike(first, earlier):
        # A failure that has been seen twice on this very tree needs no third run.
        seen = trials.recall(f"{trials.keys.of_tree(trials.job.tree)} failed")
        second = seen if seen and _fails_alike(first, seen) else trials.with_change()
        if second.is_green:
            return SortedFailures(second, flaky=(trials.reviewer.name,))
        trials.remember(f"{trials.keys.of_tree(trials.job.tree)} failed", second)
        earlier = trials.without_change()
    if _fails_alike(first, earlier) and not earlier.doubt:
        return SortedFailures(first, failed_as_a_whole_before=True)
    return SortedFailures(first, breaks_command=True, doubt=earlier.doubt)


def _fails_alike(run: SuiteRun, other: SuiteRun) -> bool:
    return other.fails_as_a_whole and (run.code, gist(run.output)) == (
        other.code,
        gist(other.output),
    )
