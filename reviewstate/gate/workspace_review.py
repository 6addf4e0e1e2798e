"""The review at a stop: of what is left of a session's open edits, in each of its workspaces."""

import os
from collections.abc import Sequence

from reviewstate.config import paths
from reviewstate.config.load import refuse_inside
from reviewstate.gate import lifecycle
from reviewstate.gate.decide import Examined, ReviewResult
from reviewstate.gate.objections import EXPLANATION, objections
from reviewstate.gate.open_changes import began_at
from reviewstate.gate.other_sessions import other_causes
from reviewstate.gate.recheck import close_passed
from reviewstate.gate.review import Change, review
from reviewstate.model.files import Pair
from reviewstate.model.gate import GateState, Reason
from reviewstate.model.turns import FileEdit
from reviewstate.reviewers.job import ChangeAuthor
from reviewstate.reviewers.outcome import Notice, Outcome, names_in
from reviewstate.reviewers.policy import policy_of
from reviewstate.reviewers.secret_scan import level_for
from reviewstate.reviewers.tree import in_index, on_disk
from reviewstate.turns import locate
from reviewstate.turns.recorder import Recorder
from reviewstate.turns.versions import Versions, by_root
from reviewstate.util.strings import list_names
from reviewstate.vcs.git import Git
from reviewstate.vcs.state import read_state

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
        lifecycle.record_pass(recorder.store, each.edits, each.project, other)
        outcome = outcome.with_remarks_of(other)
    return deciding._replace(
        result=deciding.result._replace(outcome=outcome),
        unchanged_during_review=all(each.unchanged_during_review for each in reviewed),
    )


class _WorkspaceReview:
    """The review of a session's open `edits` in one workspace. `answer` is the agent's last."""

    def __init__(self, recorder: Recorder, root: str, edits: list[FileEdit], answer: str) -> None:
        self.store = recorder.store
        self.config = recorder.config_in(root)
        self.root = root
        self.edits = edits
        self.answer = answer
        self.project = paths.project_of(root)
        refuse_inside(root, self.store.path, self.config.path)
        self.workspace = recorder.states.get(root) or recorder.read_workspace(root)[1]
        self.versions = Versions(self.store, Git(root), self.workspace.snapshot.files)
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
        return Examined(result, self.config, self.project, edits, self._stood_still())

    def _review(self, pairs: Sequence[Pair], index: Git | None) -> ReviewResult:
        """Review these files: as they are on disk, or in the index of the git that is given."""
        reviewed = review(self.store, self.config, self._change(pairs, index))
        outcome = reviewed.outcome
        self.unread.update(outcome.unread)
        for path in outcome.unread:
            text = f"{path} is not reviewed, because it cannot be read or is too large."
            self.notices.append(Notice(f"unread {self.root}/{path}", text))
        if reviewed.panel is None:
            return reviewed.result
        self.has_run = True
        if outcome.owes_nothing:
            close_passed(reviewed.panel, outcome, except_of=self.state.session)
        elif self.is_untouched_this_turn and self._was_left_open(outcome):
            return ReviewResult(Outcome(Reason.UNREVIEWED))
        elif outcome.blocking:
            causes = other_causes(self.store, self.edits, reviewed.panel.job.paths, outcome)
            outcome = outcome._replace(other_causes=causes)
        return ReviewResult(outcome, reviewed.identity)

    def _review_index(self, on_disk: Sequence[Pair], files: ReviewResult) -> ReviewResult:
        """Review the versions that the next commit would hold, where they differ from the disk.

        `files` is the result for the disk. It stands if the index needs no review.
        """
        snapshot, staged = self.workspace.snapshot, self.workspace.staged
        dirty = {edit.path for edit in self.edits} & snapshot.files.keys()
        # An earlier commit that the files on disk improve on needs no review.
        improved = {pair.path for pair in on_disk} - staged.keys()
        names = dirty - improved - self.workspace.unmerged.keys()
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

    def _change(self, pairs: Sequence[Pair], index: Git | None) -> Change:
        snapshot = self.workspace.snapshot
        if index is None:
            tree = on_disk(self.root, snapshot)
            self.objections = objections(self.store, self.state, self.edits, tree, self.answer)
        else:
            tree = in_index(index, snapshot)
        author = ChangeAuthor(
            answer=self.answer,
            session=self.state.session,
            asked=self.state.self_review,
            edits=self.edits,
            versions=self.versions,
            objections=self.objections,
            explanation=self.objections.get(EXPLANATION),
        )
        return Change(
            self.project,
            pairs,
            self.versions,
            tree,
            began_at(self.store, self.edits),
            staged=index,
            author=author,
            skip=self.state.skip and policy_of(self.config).skip_allowed,
            handed_over=self._handed_over(),
        )

    def _handed_over(self) -> str | None:
        """Name the change that waits for the person, unless its findings are all dismissed."""
        hand_over = self.state.hand_over
        if hand_over is None:
            return None
        with self.store.read() as tx:
            dismissed = [tx.ledger.is_dismissed(self.project, each) for each in hand_over.findings]
        if dismissed and all(dismissed):
            return None
        return hand_over.change

    def _was_left_open(self, outcome: Outcome) -> bool:
        """Tell whether an earlier stop already left this change open, so that it need not block.

        A reviewer that has yet to see the change may still block.
        """
        edited = self.edits[-1].at
        with self.store.read() as tx:
            last = tx.gates.reviews(self.state.session, 1)
            rejection = tx.gates.last_with_findings(self.state.session)
        since_edit = [each for each in (rejection, *last) if each and each.at >= edited]
        unheard = {name for each in since_edit for name in each.unchecked_by}
        if not outcome.failed and unheard.intersection(names_in(outcome.reviewer)):
            return False
        if self.state.hand_over:
            return True
        return any(each.reason == Reason.UNREVIEWED for each in since_edit)

    def _stood_still(self) -> bool:
        """Whether the files stood still while the reviewers ran."""
        if not self.has_run or self.workspace.is_partial:
            return True
        before = self.workspace.snapshot
        now = read_state(self.versions.git, self.config, before.files, self.workspace.at).snapshot
        names = [path for path, file in (before.files | now.files).items() if not file.is_unread]
        return now.agrees_with(before, names)
