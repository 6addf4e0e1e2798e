"""Reviewing what is left of a session's open edits."""

import functools
import os
from collections.abc import Sequence

from reviewstate.config import paths
from reviewstate.config.load import refuse_inside
from reviewstate.gate.decide import ReviewResult
from reviewstate.gate.doubts import doubts
from reviewstate.gate.examined import Examined
from reviewstate.gate.inherited import left_by
from reviewstate.gate.objections import objections
from reviewstate.gate.other_changes import close_passed
from reviewstate.gate.silenced import silenced
from reviewstate.model.files import Pair
from reviewstate.model.gate import Action, GateState, Reason
from reviewstate.model.turns import FileEdit
from reviewstate.reviewers.job import ChangeAuthor, Job
from reviewstate.reviewers.outcome import Notice, Outcome
from reviewstate.reviewers.panel import Panel
from reviewstate.reviewers.policy import policy_of
from reviewstate.reviewers.secret_scan import level_for
from reviewstate.reviewers.tree import in_index, on_disk
from reviewstate.turns import locate
from reviewstate.turns.recorder import Recorder, read_state
from reviewstate.turns.versions import Versions, by_root
from reviewstate.util import clock
from reviewstate.util.strings import list_names
from reviewstate.vcs.git import Git
from reviewstate.vcs.patch import FileChange, identity

_STAGED = "This is about what is staged or committed, which differs from the files on disk."


def review_workspaces(recorder: Recorder, edits: list[FileEdit], answer: str) -> Examined | None:
    """Review each workspace in turn, and return the one that decides the stop."""
    reviewed = []
    for root, own in by_root(edits).items():
        if os.path.isdir(root) and recorder.config_in(root).gate_is_on:
            reviewed.append(_WorkspaceReview(recorder, root, own, answer).run())
            outcome = reviewed[-1].result.outcome
            if not outcome.owes_nothing and outcome.reason != Reason.UNREVIEWED:
                break
    if not reviewed:
        return None
    owing = [each for each in reviewed if not each.result.outcome.owes_nothing]
    deciding = (owing or reviewed)[-1]
    outcome = deciding.result.outcome
    for each in reviewed:
        other = each.result.outcome
        if each is deciding or not other.owes_nothing:
            continue
        now = clock.now()
        with recorder.store.transaction() as tx:
            tx.turns.set_owed(each.edits, None)
            tx.gates.log(other.logged(recorder.session, each.project, Action.ALLOW, now, now))
        outcome = outcome.with_remarks_of(other)
    steady = all(each.steady for each in reviewed)
    return deciding._replace(result=deciding.result._replace(outcome=outcome), steady=steady)


class _WorkspaceReview:
    def __init__(self, recorder: Recorder, root: str, edits: list[FileEdit], answer: str) -> None:
        self.store = recorder.store
        self.config = recorder.config_in(root)
        self.root = root
        self.edits = edits
        self.answer = answer
        self.project = paths.project_of(root)
        refuse_inside(root, self.store.path, self.config.path)
        self.look = recorder.looks.get(root) or recorder.look(root)[1]
        self.versions = Versions(self.store, Git(root), self.look.snapshot.files)
        with self.store.read() as tx:
            self.state = tx.gates.get(recorder.session) or GateState(recorder.session)
        turn = recorder.turn
        self.is_untouched_this_turn = turn is not None and edits[-1].turn < turn.number
        self.notices: list[Notice] = []
        self.unread: set[str] = set()
        self.has_run = False
        self.objections: dict[str, str] = {}

    def run(self) -> Examined:
        """Review the files, then the index. What is only on other branches stays open."""
        pairs = locate.on_disk(self.versions, self.edits)
        result = self._review(pairs, index=None)
        # One self-review is remembered at a time, so no second one can follow it.
        if result.outcome.owes_nothing and result.outcome.reason != Reason.SELF_REVIEWED:
            result = self._review_index(pairs, result)
        on_other_branches = self._on_other_branches(pairs)
        edits = tuple(edit for edit in self.edits if edit not in on_other_branches)
        outcome = result.outcome._replace(
            notices=(*result.outcome.notices, *self.notices), unread=tuple(sorted(self.unread))
        )
        result = result._replace(outcome=outcome, objections=tuple(self.objections.items()))
        return Examined(result, self.config, self.project, edits, self._is_steady())

    def _review(self, pairs: Sequence[Pair], index: Git | None) -> ReviewResult:
        changes, unread = locate.readable(self.versions, pairs)
        self.unread.update(unread)
        for path in unread:
            text = f"{path} is not reviewed, because it cannot be read or is too large."
            self.notices.append(Notice(f"unread {self.root}/{path}", text))
        level = level_for(changes, self.config)
        if level is None and unread:
            return ReviewResult(Outcome(Reason.NOT_COVERED))
        if level is None:
            return ReviewResult(Outcome(Reason.NOT_NEEDED if changes else Reason.UNCHANGED))
        job = self._job(changes, index, level)
        if self.state.skip and policy_of(self.config).skip_allowed:
            return ReviewResult(Outcome(Reason.SKIPPED), job.identity)
        panel = Panel(self.store, self.config, job)
        if self._is_handed_over(job) and not panel.has_passed():
            return ReviewResult(Outcome(Reason.UNREVIEWED))
        self.has_run = True
        outcome = panel.review()
        if outcome.owes_nothing:
            close_passed(panel, outcome, except_of=self.state.session)
            warning = silenced(self.store, self.state, job)
            outcome = outcome.with_warning(warning)._replace(silenced=bool(warning))
        elif self.is_untouched_this_turn and self._was_left_open(outcome):
            return ReviewResult(Outcome(Reason.UNREVIEWED))
        elif outcome.blocking:
            outcome = outcome._replace(doubts=doubts(self.store, self.edits, job.paths, outcome))
        return ReviewResult(outcome, job.identity)

    def _review_index(self, on_disk: Sequence[Pair], files: ReviewResult) -> ReviewResult:
        """Review the versions that the next commit would hold, where they differ from the disk.

        `files` is the result for the disk. It stands if the index needs no review.
        """
        snapshot, staged = self.look.snapshot, self.look.staged
        dirty = {edit.path for edit in self.edits} & snapshot.files.keys()
        # An earlier commit that the files on disk improve on needs no review.
        improved = {pair.path for pair in on_disk} - staged.keys()
        names = dirty - improved - self.look.unmerged.keys()
        if not names or not paths.is_checkout(self.root):
            return files
        index = self.versions.git.tree(snapshot.commit, sorted(names)) | staged
        own = [edit for edit in self.edits if edit.path in names and edit.path in index]
        pairs = locate.in_files(self.versions, own, {edit.path: index[edit.path] for edit in own})
        result = self._review(pairs, self.versions.git)
        if result.change is None and result.outcome.owes_nothing:
            return files
        outcome = result.outcome._replace(where=_STAGED).with_remarks_of(files.outcome)
        return result._replace(outcome=outcome)

    def _on_other_branches(self, on_disk: Sequence[Pair]) -> list[FileEdit]:
        """Return the edits that are only on other branches, and tell the person of them.

        They do not block: reviewers need a working tree, and the person may have asked to switch.
        """
        absent = locate.lacking(self.versions, self.edits, on_disk)
        found: set[str] = set()
        for name, pairs in locate.on_branches(self.versions, absent).items():
            if level_for(locate.readable(self.versions, pairs).changes, self.config) is None:
                continue
            found.update(pair.path for pair in pairs)
            text = (
                f"The agent's changes on {name} were not reviewed, or did not pass, and it has "
                f"left them there ({list_names([pair.path for pair in pairs])}). They stay open: "
                "see `reviewstate gate show`."
            )
            self.notices.append(Notice(f"left {name} {absent[-1].id}", text))
        return [edit for edit in absent if edit.path in found]

    def _job(self, changes: list[FileChange], index: Git | None, level: str) -> Job:
        change = identity(changes)
        snapshot = self.look.snapshot
        tree = in_index(index, snapshot) if index else on_disk(self.root, snapshot)
        if index is None:
            self.objections = objections(self.store, self.state, self.edits, tree, self.answer)
        asked = self.state.self_review
        author = ChangeAuthor(
            answer=self.answer,
            job_id=asked.job_id if asked and asked.change == change else None,
            session=self.state.session,
            edits=[edit.id for edit in self.edits],
            changes_since=self._changes_since,
            objections=self.objections,
            left_by=functools.partial(left_by, self.store, self.versions, self.edits),
        )
        return Job(
            tree=tree,
            project=self.project,
            changes=changes,
            identity=change,
            level=level,
            database=self.store.path,
            author=author,
            staged=index,
        )

    def _changes_since(self, edit_id: str) -> list[FileChange]:
        later = self.edits[[edit.id for edit in self.edits].index(edit_id) + 1 :]
        return locate.readable(self.versions, locate.on_disk(self.versions, later)).changes

    def _is_handed_over(self, job: Job) -> bool:
        """Whether this very change was handed over, and its findings are not all dismissed."""
        hand_over = self.state.hand_over
        if hand_over is None or hand_over.change != job.identity:
            return False
        if not hand_over.findings:
            return True
        with self.store.read() as tx:
            return not all(tx.ledger.is_dismissed(self.project, f) for f in hand_over.findings)

    def _was_left_open(self, outcome: Outcome) -> bool:
        """Whether the change was handed over, or met only another session's failure.

        A reviewer that has yet to see it may still block.
        """
        edited = self.edits[-1].at
        with self.store.read() as tx:
            last = tx.gates.reviews(self.state.session, 1)
            rejection = tx.gates.last_with_findings(self.state.session)
        since_edit = [each for each in (rejection, *last) if each and each.at >= edited]
        if not outcome.failed and any(outcome.reviewer in each.unchecked_by for each in since_edit):
            return False
        if self.state.hand_over:
            return True
        return any(each.reason == Reason.UNREVIEWED for each in since_edit)

    def _is_steady(self) -> bool:
        """Whether the files stood still while the reviewers ran."""
        if not self.has_run or self.look.is_partial:
            return True
        before = self.look.snapshot
        now = read_state(self.versions.git, self.config, before.files, self.look.at).snapshot
        names = [path for path, file in (before.files | now.files).items() if not file.is_unread]
        return now.agrees_with(before, names)
