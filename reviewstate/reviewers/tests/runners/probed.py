"""pytest, unittest and `node --test`, whose probes write a line of JSON for each result."""

import glob
import json
import re
import shlex

from reviewstate.reviewers.tests.results import FAILED, PASSED, CaseResult, RunnerResults
from reviewstate.reviewers.tests.runners import Finished
from reviewstate.util.jsontext import Object


def read(finished: Finished) -> list[RunnerResults]:
    """Read one file for each time that a runner started."""
    found = []
    for path in sorted(glob.glob(f"{glob.escape(finished.results)}/*.jsonl")):
        with open(path, encoding="utf-8") as file:
            records = [json.loads(line) for line in file if line.endswith("\n")]
        if not records:
            continue
        is_node = records[0]["runner"] == "node"
        cases = [_case(record, finished) for record in records if "id" in record]
        last = records[-1]
        found.append(
            RunnerResults(
                cases if is_node else _worst_of_each(cases),
                is_complete=last.get("complete", False),
                can_narrow=not is_node,
                modules=last.get("modules", ()),
            )
        )
    return found


def _worst_of_each(cases: list[CaseResult]) -> list[CaseResult]:
    """Give each test one result. Its set-up, its subtests and its teardown report apart."""
    worst: dict[str, CaseResult] = {}
    for case in cases:
        known = worst.get(case.id)
        if known is None or (known.status != FAILED and case.status != PASSED):
            worst[case.id] = case
    return list(worst.values())


def _case(record: Object, finished: Finished) -> CaseResult:
    case = CaseResult(
        id=record["id"].replace(f"{finished.top}/", ""),
        status=record["status"],
        file=finished.path_of(record["file"]),
        is_load=record.get("is_load", False),
    )
    if case.status != FAILED:
        return case
    message = record["message"]
    if record["runner"] == "pytest":
        _, separator, inner = case.id.partition("::")
        rerun = f"{finished.launcher('pytest')} {shlex.quote(case.file + separator + inner)}"
        return case._replace(message=_from_the_failing_line(message), rerun=rerun)
    if record["runner"] == "unittest":
        name = case.id.removeprefix("unittest.loader._FailedTest.")
        # The last frame and the error, which may have several lines.
        message = message[max(0, message.rfind('  File "')) :]
        rerun = f"{finished.launcher('unittest')} {shlex.quote(name)}"
        return case._replace(message=message, rerun=rerun, file="" if case.is_load else case.file)
    pattern = (
        "" if case.is_load else f"--test-name-pattern={shlex.quote(js_pattern(record['name']))} "
    )
    rerun = f"node --test {pattern}{shlex.quote(case.file)}"
    return case._replace(message=without_foreign_frames(message), rerun=rerun)


def js_pattern(name: str) -> str:
    """Make the JavaScript regular expression that matches one test's name."""
    return "^" + re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", name) + "$"


def without_foreign_frames(stack: str) -> str:
    """Drop the lines of a JavaScript stack that are in Node or in a package."""
    return re.sub(r"(?m)^\s+at .*(node:|node_modules|<anonymous>\)).*\n?", "", stack)


def _from_the_failing_line(report: str) -> str:
    """Keep the end of pytest's report: the line that failed, the error, and its place."""
    starts = [found.start() for found in re.finditer(r"(?m)^> ", report)]
    if starts:
        return report[starts[-1] :]
    # A short traceback has each frame's place and line, and then the error.
    found = re.search(r"(?m)^.*\n.*\nE ", report)
    return report[found.start() :] if found else report
