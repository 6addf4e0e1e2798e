"""JUnit XML, which the runners of most other languages can write."""

import glob
import os
from xml.etree import ElementTree

from reviewstate.reviewers.tests.results import FAILED, PASSED, SKIPPED, CaseResult, RunnerResults
from reviewstate.reviewers.tests.runners import Finished
from reviewstate.util import files
from reviewstate.vcs.state import TICK_MS


def read(finished: Finished) -> list[RunnerResults]:
    """Read the reports that this run wrote."""
    names = {
        f"{finished.top}/{name}"
        for pattern in finished.reports
        for name in glob.glob(pattern, root_dir=finished.top, recursive=True)
    }
    found = []
    for path in sorted(names):
        if os.stat(path).st_mtime_ns >= finished.began - TICK_MS * 10**6:
            root = ElementTree.fromstring(files.read_bytes(path).lstrip())
            found.append(RunnerResults([_case(each) for each in root.iter("testcase")]))
    return found


def _case(element: ElementTree.Element) -> CaseResult:
    test = ".".join(filter(None, (element.get("classname"), element.get("name"))))
    for problem in (*element.findall("failure"), *element.findall("error")):
        message = (problem.text or "").strip() or problem.get("message", "")
        return CaseResult(test, FAILED, message=message)
    return CaseResult(test, PASSED if element.find("skipped") is None else SKIPPED)
