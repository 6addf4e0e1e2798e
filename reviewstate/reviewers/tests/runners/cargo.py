"""`cargo test`, whose results stable Rust gives only as text."""

import re
import shlex

from reviewstate.reviewers.tests.results import FAILED, PASSED, SKIPPED, CaseResult, RunnerResults
from reviewstate.reviewers.tests.runners import Finished

_TARGET = re.compile(r"(?m)^running \d+ tests?$")
_RESULT = re.compile(r"(?m)^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)")
_OUTPUT = re.compile(r"(?ms)^---- (.+?) stdout ----\n(.*?)(?=^---- |^failures:$)")
_TOTALS = re.compile(r"(?m)^test result: \w+\. (\d+) passed; (\d+) failed")
_STATUSES = {"ok": PASSED, "FAILED": FAILED, "ignored": SKIPPED}


def read(finished: Finished) -> list[RunnerResults]:
    """Read each target's results."""
    # Without `--no-fail-fast`, the first target that fails ends the run.
    has_gone_on = re.search(r"(?m)^error: \d+ targets? failed", finished.output)
    found = []
    for text in _TARGET.split(finished.output)[1:]:
        # What a failing test printed comes after this line, and can look like a result.
        listing = text.partition("\nfailures:\n")[0]
        outputs = dict(_OUTPUT.findall(text))
        cases = [_case(name, word, outputs) for name, word in _RESULT.findall(listing)]
        totals = _TOTALS.findall(text)
        has_run = [case for case in cases if case.status != SKIPPED]
        if totals and sum(map(int, totals[-1])) != len(has_run):  # as with `-q`
            return []
        has_failed = any(case.status == FAILED for case in cases)
        found.append(RunnerResults(cases, bool(totals) and (bool(has_gone_on) or not has_failed)))
    return found


def _case(name: str, word: str, outputs: dict[str, str]) -> CaseResult:
    # A doctest's name holds its line, which any edit above it changes.
    case = CaseResult(re.sub(r" \(line \d+\)", "", name), _STATUSES[word])
    if case.status != FAILED:
        return case
    message = re.sub(r"(?m)^note: run with `RUST_BACKTRACE.*", "", outputs.get(name, ""))
    rerun = f"cargo test -- --exact {shlex.quote(name)}" if case.id == name else "cargo test --doc"
    return case._replace(message=message, rerun=rerun)
