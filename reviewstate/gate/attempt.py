"""One attempt to stop with a tree that differs from the baseline."""

from reviewstate.core.config.merged import Config
from reviewstate.core.errors import InputError
from reviewstate.core.files.patch import FileChange, identity
from reviewstate.core.files.snapshot import Snapshot
from reviewstate.core.review.policy import policy_of
from reviewstate.core.review.state import Gate
from reviewstate.core.review.verdict import brief, read_verdict
from reviewstate.core.text.strings import one_line
from reviewstate.gate.change import change_between
from reviewstate.gate.elsewhere import LeftBranch, exported_index, left_branch, only_in_git
from reviewstate.gate.neighbours import edited_by_others
from reviewstate.gate.outcome import Judgement, Outcome
from reviewstate.gate.review import Review
from reviewstate.gate.reviewers import SELF
from reviewstate.gate.runner import Job, new_job_id
from reviewstate.gate.scan import level_for
from reviewstate.snapshot.save import save_baseline
from reviewstate.snapshot.take import take_for_review
from reviewstate.store.db.database import Store
from reviewstate.system import paths
from reviewstate.system.fingerprints import locate
from reviewstate.system.git import Git

_LISTED_FILES = 20
_STAGED = "This is about what is staged or committed, which differs from the files on disk."


class Attempt:
    def __init__(
        self, store: Store, config: Config, gate: Gate, present: Snapshot, answer: str
    ) -> None:
        self.store, self.config, self.gate = store, config, gate
        self.present, self.answer = present, answer
        self.project = paths.project_of(gate.root)
        self.snapshot: str | None = None

    def judge(self, baseline: Snapshot, branches: dict[str, str], started: int) -> Judgement:
        store, gate, present = self.store, self.gate, self.present
        others = edited_by_others(store, self.config, gate, present)
        left = [left_branch(store, gate, baseline, present, *tip) for tip in branches.items()]
        # Uncommitted files that went into a branch's commits have left the tree with it.
        gone = {path for branch in left for path in branch.touched}
        stayed = baseline._replace(files={p: f for p, f in baseline.files.items() if p not in gone})
        changes = change_between(store, gate.root, stayed, present, gate.tips, others)
        outcome, judged = self._outcome(changes, gate.root)
        # One self-review is remembered at a time, so no second one can follow it.
        if outcome.owes_nothing and outcome.reason != "self-reviewed":
            seen = others.union(change.path for change in changes)
            outcome, judged = self._staged_outcome(baseline, seen, outcome) or (outcome, judged)
        if left and outcome.owes_nothing:
            self._keep_present()
            outcome = outcome.warning_of(self._unreviewed_branches(left, others))
        steady = self.snapshot is None or self._now().same_as(present)
        return Judgement(self.gate, outcome, started, True, judged, self.snapshot, steady)

    def _outcome(self, changes: list[FileChange], directory: str) -> tuple[Outcome, str | None]:
        """With the identity of the change, if it needs a review."""
        level = level_for(changes, self.config)
        if level is None:
            return Outcome("not-needed" if changes else "unchanged"), None
        job = Job(directory, self.project, changes, identity(changes), level, self.store.path)
        skipped = self.gate.skip and policy_of(self.config).skip_allowed
        review, still_open = self._review(job), job.identity == self.gate.handed_over
        if still_open and not (skipped or self._all_dismissed() or review.has_passed()):
            return Outcome("unreviewed"), None
        self._keep_present()  # before the review, while the files are still the ones it will see
        return Outcome("skipped") if skipped else review.run(), job.identity

    def _staged_outcome(
        self, baseline: Snapshot, seen: set[str], on_disk: Outcome
    ) -> tuple[Outcome, str | None] | None:
        changes = only_in_git(self.store, self.gate, baseline, self.present, seen)
        if level_for(changes, self.config) is None:
            return None
        with exported_index(Git(self.gate.root)) as copy:
            outcome, judged = self._outcome(changes, copy)
        return outcome._replace(where=_STAGED).warning_of(on_disk.warning), judged

    def _unreviewed_branches(self, left: list[LeftBranch], others: set[str]) -> str:
        """Not a block: reviewers need a working tree, and leaving may be what the person asked."""
        names = ", ".join(
            one_line(branch.name)
            for branch in left
            if level_for([c for c in branch.unseen if c.path not in others], self.config)
        )
        return names and (
            f"The agent's commits on {names} were not reviewed, because it left that branch. "
            "To review them, run `reviewstate check --base REV` there."
        )

    def _keep_present(self) -> None:
        self.snapshot = self.snapshot or save_baseline(self.store, self.gate.root, self.present)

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
