"""jest and vitest, which write the same JSON report when `node_probe.cjs` asks them to."""

import glob
import json
import shlex
from collections.abc import Iterator

from reviewstate.reviewers.tests.results import FAILED, PASSED, SKIPPED, CaseResult, RunnerResults
from reviewstate.reviewers.tests.runners import Finished
from reviewstate.reviewers.tests.runners.probed import js_pattern, without_foreign_frames
from reviewstate.util.jsontext import Object


def read(finished: Finished) -> list[RunnerResults]:
    """Read one report for each time that either of them ran."""
    found = []
    for runner in ("jest", "vitest"):
        command = finished.launcher(runner) + (" run" if runner == "vitest" else "")
        for path in sorted(glob.glob(f"{glob.escape(finished.results)}/*.{runner}")):
            with open(path, encoding="utf-8") as file:
                report = json.load(file)
            files = report["testResults"]
            cases = [case for each in files for case in _cases(each, command, finished)]
            # After a bail, vitest leaves the other tests pending, and jest the other files out.
            has_all_files = runner == "vitest" or len(files) == report["numTotalTestSuites"]
            has_pending = runner == "vitest" and any(
                test["status"] == "pending" for each in files for test in each["assertionResults"]
            )
            found.append(RunnerResults(cases, has_all_files and not has_pending, can_narrow=True))
    return found


def _cases(result: Object, command: str, finished: Finished) -> Iterator[CaseResult]:
    file = finished.path_of(result["name"])
    rerun = f"{command} {shlex.quote(file)}"
    tests = result["assertionResults"]
    if result["status"] == FAILED and all(test["status"] != FAILED for test in tests):
        yield CaseResult(file, FAILED, file, without_foreign_frames(result["message"]), rerun, True)
    for test in tests:
        titles = [*filter(None, test["ancestorTitles"]), test["title"]]
        status = test["status"] if test["status"] in (PASSED, FAILED) else SKIPPED
        case = CaseResult(" > ".join([file, *titles]), status, file)
        if status == FAILED:
            case = case._replace(
                message=without_foreign_frames("\n".join(test["failureMessages"])),
                rerun=f"{rerun} -t {shlex.quote(js_pattern(' '.join(titles)))}",
            )
        yield case
