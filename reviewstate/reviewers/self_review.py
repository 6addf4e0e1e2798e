"""The agent as the reviewer of its own change."""

from reviewstate.core.errors import InputError
from reviewstate.core.review.outcome import Outcome
from reviewstate.core.review.state import Reason
from reviewstate.core.review.verdict import brief, new_job_id, read_verdict
from reviewstate.core.text.strings import one_line
from reviewstate.reviewers.job import Author, Job
from reviewstate.reviewers.spec import SELF
from reviewstate.system.fingerprints import locate

_LISTED_FILES = 20


def review_by(author: Author, job: Job, why: str) -> Outcome:
    """Read the verdict that the agent was asked for, or ask for one. `why` opens the request."""
    if author.job_id is None:
        job_id = new_job_id()
        request = _request(job, job_id, why)
        return Outcome(Reason.SELF_REVIEW, SELF, detail=request, asked_job_id=job_id)
    try:
        findings = locate(read_verdict(author.answer, author.job_id).findings, job.tree.root)
    except InputError as error:
        detail = f"self-review: {error}.\n\n{_request(job, author.job_id, why)}"
        return Outcome(Reason.REVIEWER_ERROR, SELF, detail=detail)
    return Outcome(Reason.FINDINGS, SELF, tuple(findings), detail=why)


def _request(job: Job, job_id: str, why: str) -> str:
    names = [one_line(path, 100) for path in job.paths[:_LISTED_FILES]]
    if len(job.paths) > len(names):
        names.append(f"and {len(job.paths) - len(names):,} more")
    opening = f"Review your own change before you finish. The files: {', '.join(names)}."
    return f"{why}\n\n{opening}\n\n{brief(job.level, job_id)}".strip()
