"""Reviewing a workspace that differs from its session's baseline."""

from reviewstate.core.config.merged import Config
from reviewstate.core.files.patch import FileChange, identity
from reviewstate.core.files.snapshot import Snapshot
from reviewstate.core.review.outcome import Outcome
from reviewstate.core.review.policy import policy_of
from reviewstate.core.review.state import GateState, Reason
from reviewstate.core.text.strings import one_line
from reviewstate.gate.changes.between import change_between
from reviewstate.gate.changes.neighbours import edited_by_others
from reviewstate.gate.changes.off_disk import LeftBranch, left_branch, only_in_git
from reviewstate.gate.decide import Result
from reviewstate.gate.silenced import silenced
from reviewstate.reviewers.job import Author, Job
from reviewstate.reviewers.panel import Panel
from reviewstate.reviewers.secret_scan import level_for
from reviewstate.reviewers.tree import in_index, on_disk
from reviewstate.snapshot.save import save_baseline
from reviewstate.snapshot.take import take_for_review
from reviewstate.store.db.database import Store
from reviewstate.system import paths
from reviewstate.system.git import Git

_STAGED = "This is about what is staged or committed, which differs from the files on disk."


class TreeReview:
    """The review of one stop. `present` is the workspace as the agent left it."""

    def __init__(
        self, store: Store, config: Config, state: GateState, present: Snapshot, answer: str
    ) -> None:
        self.store = store
        self.config = config
        self.state = state
        self.present = present
        self.answer = answer
        self.project = paths.project_of(state.root)
        self.kept: str | None = None

    def run(self, before: Snapshot, branches: dict[str, str]) -> Result:
        """Review the files, then the index, and name the `branches` that hold unreviewed work."""
        store, baseline = self.store, self.state.baseline
        others = edited_by_others(store, self.config, self.state, self.present)
        left = [
            left_branch(store, baseline, before, self.present, tip, name)
            for tip, name in branches.items()
        ]
        # Uncommitted files that went into a branch's commits have left the tree with it.
        gone = {path for branch in left for path in branch.touched}
        stayed = before._replace(files={p: f for p, f in before.files.items() if p not in gone})
        changes = change_between(store, baseline.root, stayed, self.present, baseline.tips, others)
        result = self._review(changes)

        # One self-review is remembered at a time, so no second one can follow it.
        if result.outcome.owes_nothing and result.outcome.reason != Reason.SELF_REVIEWED:
            seen = others.union(change.path for change in changes)
            result = self._review_index(before, seen, result)
        if left and result.outcome.owes_nothing:
            self._keep_present()
            warning = self._unreviewed_branches(left, others)
            result = result._replace(outcome=result.outcome.with_warning(warning))
        if self.kept is None:
            return result
        return result._replace(snapshot=self.kept, steady=self._now().same_as(self.present))

    def _review(self, changes: list[FileChange], index: Git | None = None) -> Result:
        if not changes:
            return Result(Outcome(Reason.UNCHANGED))
        level = level_for(changes, self.config)
        if level is None:
            return Result(Outcome(Reason.NOT_NEEDED))
        job = self._job(changes, index, level)
        if self.state.skip and policy_of(self.config).skip_allowed:
            self._keep_present()
            return Result(Outcome(Reason.SKIPPED), job.identity)
        panel = Panel(self.store, self.config, job)
        if self._is_with_the_person(job) and not panel.has_passed():
            return Result(Outcome(Reason.UNREVIEWED))
        self._keep_present()  # before the review, while the files are still the ones it will see
        outcome = panel.review()
        if outcome.owes_nothing:
            outcome = outcome.with_warning(silenced(self.store, self.state, job))
        return Result(outcome, job.identity)

    def _review_index(self, before: Snapshot, seen: set[str], files: Result) -> Result:
        changes = only_in_git(self.store, self.state.baseline, before, self.present, seen)
        if level_for(changes, self.config) is None:
            return files
        staged = self._review(changes, Git(self.state.root))
        outcome = staged.outcome._replace(where=_STAGED).with_warning(files.outcome.warning)
        return staged._replace(outcome=outcome)

    def _job(self, changes: list[FileChange], index: Git | None, level: str) -> Job:
        change = identity(changes)
        author = Author(self.answer, job_id=None)
        asked = self.state.self_review
        if asked and asked.change == change:
            author = Author(self.answer, asked.job_id)
        tree = in_index(index, self.present) if index else on_disk(self.state.root, self.present)
        return Job(
            tree=tree,
            project=self.project,
            changes=changes,
            identity=change,
            level=level,
            database=self.store.path,
            staged=index,
            author=author,
        )

    def _is_with_the_person(self, job: Job) -> bool:
        """Whether this very change was handed over, and its findings are not all dismissed."""
        hand_over = self.state.hand_over
        if hand_over is None or hand_over.change != job.identity:
            return False
        if not hand_over.findings:
            return True
        with self.store.read() as tx:
            return not all(tx.ledger.is_dismissed(self.project, f) for f in hand_over.findings)

    def _unreviewed_branches(self, left: list[LeftBranch], others: set[str]) -> str:
        """Not a block: reviewers need a working tree, and leaving may be what the person asked."""
        names = []
        for branch in left:
            own = [change for change in branch.unseen if change.path not in others]
            if level_for(own, self.config):
                names.append(one_line(branch.name))
        if not names:
            return ""
        return (
            f"The agent's commits on {', '.join(names)} were not reviewed, because it left that "
            "branch. To review them, run `reviewstate check --base REV` there."
        )

    def _keep_present(self) -> None:
        if self.kept is None:
            self.kept = save_baseline(self.store, self.state.root, self.present)

    def _now(self) -> Snapshot:
        return take_for_review(self.state.root, self.present.files)
