"""A reviewer that answers with a verdict."""

from collections.abc import Sequence

from reviewstate.core.errors import InputError, ToolError
from reviewstate.core.review.findings import Finding
from reviewstate.core.review.verdict import Verdict, read_verdict
from reviewstate.reviewers.formats.report import failure
from reviewstate.system.run import Result


def read(result: Result, answer: str, job_id: str, still_open: Sequence[Finding]) -> Verdict:
    """Return the verdict in `answer`, or raise if the reviewer failed."""
    try:
        verdict = read_verdict(answer, job_id, still_open)
    except InputError as error:
        raise failure(result, error) from None
    standing = [each for each in still_open if each.id not in verdict.resolved]
    if result.code and not any(finding.blocks for finding in (*verdict.findings, *standing)):
        raise ToolError(f"it said pass, but failed ({result.complaint})")
    return verdict
