"""One attempt to stop with a tree that differs from the baseline."""

from reviewstate.core.config import Config
from reviewstate.core.decisions import Gate
from reviewstate.core.errors import InputError
from reviewstate.core.patch import identity
from reviewstate.core.policy import policy_of
from reviewstate.core.snapshot import Snapshot
from reviewstate.core.text import one_line
from reviewstate.core.verdict import brief, read_verdict
from reviewstate.gate.change import change_between
from reviewstate.gate.neighbours import edited_by_others
from reviewstate.gate.outcome import Judgement, Outcome
from reviewstate.gate.review import Review
from reviewstate.gate.reviewers import SELF
from reviewstate.gate.runner import Job, new_job_id
from reviewstate.gate.scan import level_for
from reviewstate.snapshot.keep import keep_baseline
from reviewstate.snapshot.take import take_for_review
from reviewstate.store.database import Store
from reviewstate.system import paths
from reviewstate.system.locate import locate

_LISTED_FILES = 20


class Attempt:
    def __init__(
        self, store: Store, config: Config, gate: Gate, present: Snapshot, answer: str
    ) -> None:
        self.store, self.config, self.gate = store, config, gate
        self.present, self.answer = present, answer
        self.project = paths.project_of(gate.root)

    def judge(self, baseline: Snapshot, started: int) -> Judgement:
        gate, policy = self.gate, policy_of(self.config)
        others = edited_by_others(self.store, self.config, gate, self.present)
        changes = change_between(self.store, gate.root, baseline, self.present, gate.tips, others)
        level = level_for(changes, self.config)
        if level is None:
            return Judgement(gate, Outcome("not-needed" if changes else "unchanged"), started)
        job = Job(gate.root, self.project, changes, identity(changes), level)
        skipped = gate.skip and policy.skip_allowed
        review, still_open = self._review(job), not skipped and job.identity == gate.handed_over
        if still_open and not (self._all_dismissed() or review.has_passed()):
            return Judgement(gate, Outcome("unreviewed"), started)
        # Stored before the review, while the files are still the ones it will see.
        snapshot = keep_baseline(self.store, gate.root, self.present)
        outcome = Outcome("skipped") if skipped else review.run()
        steady = self._now().same_as(self.present)
        return Judgement(self.gate, outcome, started, True, job.identity, snapshot, steady)

    def _review(self, job: Job) -> Review:
        def still_there() -> bool:
            return self._now().agrees_with(self.present, [change.path for change in job.changes])

        return Review(
            self.store, self.config, job, still_there, lambda why: self._ask_self(job, why)
        )

    def _now(self) -> Snapshot:
        return take_for_review(self.gate.root, self.present.files)

    def _all_dismissed(self) -> bool:
        with self.store.read() as tx:
            dismissed = [tx.ledger.is_dismissed(self.project, f) for f in self.gate.open_findings]
        return bool(dismissed) and all(dismissed)

    def _ask_self(self, job: Job, cause: Outcome) -> Outcome:
        """Read the verdict that the agent was asked for on this very change, or ask for one."""
        job_id = self.gate.self_job
        if job_id is None or self.gate.self_change != job.identity:
            job_id = new_job_id()
            self.gate = self.gate._replace(self_job=job_id, self_change=job.identity)
            request = _request(job, job_id, cause)
            return Outcome("self-review", SELF, detail=request)
        try:
            findings = locate(read_verdict(self.answer, job_id), job.directory)
        except InputError as error:
            detail = f"self-review: {error}.\n\n{_request(job, job_id, cause)}"
            return Outcome("reviewer-error", SELF, detail=detail)
        return Outcome("findings", SELF, tuple(findings), detail=cause.detail)


def _request(job: Job, job_id: str, cause: Outcome) -> str:
    names = [one_line(change.path, 100) for change in job.changes[:_LISTED_FILES]]
    if len(job.changes) > len(names):
        names.append(f"and {len(job.changes) - len(names):,} more")
    opening = f"Review your own change before you finish. The files: {', '.join(names)}."
    return "\n\n".join(filter(None, (cause.detail, opening, brief(job.level, job_id))))
