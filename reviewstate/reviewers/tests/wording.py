"""Putting a test's failure into few words."""

import re

from reviewstate.findings.finding import Finding, fingerprint
from reviewstate.reviewers.tests.results import CaseResult
from reviewstate.util.strings import cut, one_line

LONGEST_FAILURE = 700
# From the line that says the most, to one that is better than nothing.
_TELLING_LINES = (
    r"(?m)^E +(\S.*)",
    r"(?m)^\s*(\w*(?:Error|Exception)\b.*)",
    r"(?m)^\s*((?:error|assertion|panic)\b.*|\S+\.go:\d+.*)",
    r"(\S.*)",
)


def finding_for(reviewer: str, case: CaseResult, length: int = LONGEST_FAILURE) -> Finding:
    """Make the finding for a failing test. It is the same one however the test fails."""
    verb = "cannot be loaded" if case.is_load else "fails"
    failure = cut(re.sub(r"\n\s*\n", "\n", case.message).rstrip(), length, " …")
    lines = [
        f"{one_line(case.id, 250)} {verb}:",
        failure,
        f"To run it: {one_line(case.rerun, 350)}",
    ]
    finding = Finding(reviewer, "", message="\n".join(filter(None, lines)))
    return finding._replace(fingerprint=fingerprint(Finding(reviewer, "", message=case.id)))


def headline_of(message: str, from_end: bool = False) -> str:
    """Pick the one line of a failure that says the most."""
    for pattern in _TELLING_LINES:
        if found := re.findall(pattern, message):
            return one_line(found[-1] if from_end else found[0], 160)
    return "it printed nothing"
