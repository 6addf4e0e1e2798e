"""pytest's printed summary, for where the probe is not loaded, as under a PYTHONPATH of its own."""

import re
import shlex

from reviewstate.reviewers.tests.results import FAILED, PASSED, CaseResult, RunnerResults
from reviewstate.reviewers.tests.runners import Finished

_HEADING = re.compile(r"(?m)^=+ short test summary info =+$")
_RESULT = re.compile(
    r"(?m)^(PASSED|FAILED|ERROR) (\S+?\.py(?:::[^\s\[]+(?:\[.*?\])?)?)(?: - (.*))?$"
)


def read(finished: Finished) -> list[RunnerResults]:
    """Read the summary of each run."""
    found = []
    for summary in _HEADING.split(finished.output)[1:]:
        cases: dict[str, CaseResult] = {}
        for word, test, message in _RESULT.findall(summary):
            if word == "PASSED":
                cases.setdefault(test, CaseResult(test, PASSED))
            else:
                rerun = f"{finished.launcher('pytest')} {shlex.quote(test)}"
                cases[test] = CaseResult(test, FAILED, "", message, rerun, "::" not in test)
        # If the command has its own `-r`, the passes are only counted.
        counted = re.search(r"\b(\d+) passed", summary)
        if counted and all(case.status != PASSED for case in cases.values()):
            return []
        was_stopped = re.search(r"(?m)^!+ (stopping after|Interrupted)", summary)
        found.append(RunnerResults(list(cases.values()), is_complete=not was_stopped))
    return found
