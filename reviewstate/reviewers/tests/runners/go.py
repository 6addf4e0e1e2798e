"""`go test`, which prints each result under `GOFLAGS=-v`."""

import re
import shlex
from collections import defaultdict

from reviewstate.reviewers.tests.results import FAILED, PASSED, SKIPPED, CaseResult, RunnerResults
from reviewstate.reviewers.tests.runners import Finished

_PACKAGE_END = re.compile(r"(?m)^(ok  |FAIL)\t(\S+)(?:\t| (\[\w+ failed\])).*\n?")
_RESULT = re.compile(r"\s*--- (PASS|FAIL|SKIP): (\S+) \(")
_SPEAKER = re.compile(r"=== (?:RUN|CONT|NAME|PAUSE) +(\S*)")
_STATUSES = {"PASS": PASSED, "FAIL": FAILED, "SKIP": SKIPPED}


def read(finished: Finished) -> list[RunnerResults]:
    """Read each package's results, which come before the line that names it."""
    found = []
    start = 0
    for end in _PACKAGE_END.finditer(finished.output):
        verdict, package, build_failure = end.groups()
        text, start = finished.output[start : end.start()], end.end()
        cases = _cases(package, text)
        if verdict == "FAIL" and all(case.status != FAILED for case in cases):
            message = _compiler_errors(package, finished.output) if build_failure else text[-4000:]
            cases.append(CaseResult(package, FAILED, "", message, f"go test {package}", True))
        # A panic ends its package, and `-failfast` does so without a word.
        is_cut_short = verdict == "FAIL" and not re.search(r"(?m)^FAIL$", text)
        found.append(RunnerResults(cases, is_complete=not is_cut_short))
    return found


def _cases(package: str, text: str) -> list[CaseResult]:
    statuses = {}
    said: defaultdict[str, list[str]] = defaultdict(list)
    speaker = ""
    for line in text.split("\n"):
        if started := _SPEAKER.match(line):
            speaker = started[1]
        elif result := _RESULT.match(line):
            speaker = result[2]
            statuses[speaker] = _STATUSES[result[1]]
        elif line not in ("PASS", "FAIL"):
            said[speaker].append(line)
    # A test fails along with its subtests, and adds nothing to them.
    parents = {name.rpartition("/")[0] for name, status in statuses.items() if status == FAILED}
    cases = []
    for name, status in statuses.items():
        case = CaseResult(f"{package}.{name}", status)
        if status == FAILED and name in parents:
            continue
        if status == FAILED:
            pattern = "/".join(f"^{re.escape(part)}$" for part in name.split("/"))
            rerun = f"go test {package} -run {shlex.quote(pattern)}"
            case = case._replace(message="\n".join(said[name]), rerun=rerun)
        cases.append(case)
    return cases


def _compiler_errors(package: str, output: str) -> str:
    """Find a package's own errors, or else those of the package that it needs."""
    for heading in (re.escape(package), r"\S+"):
        if found := re.search(rf"(?m)^# {heading}\b.*\n((?:(?:\S+\.go:|\t).*\n)+)", output):
            return found[1]
    return "It could not be built."
