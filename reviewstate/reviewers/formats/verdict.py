"""A reviewer that answers with a verdict."""

from reviewstate.core.errors import InputError, ToolError
from reviewstate.core.review.findings import Finding
from reviewstate.core.review.verdict import read_verdict
from reviewstate.reviewers.formats.report import failure
from reviewstate.system.run import Result


def read(result: Result, answer: str, job_id: str) -> list[Finding]:
    """Return the findings of the verdict in `answer`, or raise if the reviewer failed."""
    try:
        findings = read_verdict(answer, job_id)
    except InputError as error:
        raise failure(result, error) from None
    if result.code and not any(finding.blocks for finding in findings):
        raise ToolError(f"it said pass, but failed ({result.complaint})")
    return findings
