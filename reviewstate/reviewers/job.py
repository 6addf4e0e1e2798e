"""A change that is ready for review."""

import contextlib
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from reviewstate.findings.finding import Finding
from reviewstate.model.gate import SelfReview, SuiteReport, Weakening
from reviewstate.model.turns import FileEdit
from reviewstate.reviewers.tree import Tree
from reviewstate.turns import locate
from reviewstate.turns.versions import Versions
from reviewstate.util.run import scratch_directory
from reviewstate.vcs.directory import Directory
from reviewstate.vcs.git import Git
from reviewstate.vcs.patch import FileChange, identity
from reviewstate.vcs.snapshots import take_for_review


class ChangeAuthor(NamedTuple):
    """The agent that made the change, which can be asked to review it."""

    answer: str
    session: str
    # The verdict that it was last asked for, which may have been on another change.
    asked: SelfReview | None
    # The edits that make up the change, oldest first, and where their contents are.
    edits: list[FileEdit]
    versions: Versions
    # What it answered to the findings that it left untouched, by their fingerprints.
    objections: dict[str, str]
    # What it said of the checks that its change weakens. None until it has been asked.
    explanation: str | None
    # The files that are kept from this reviewer.
    hidden: frozenset[str] = frozenset()

    def changes_since(self, edit_id: str) -> list[FileChange]:
        """Return what the edits after this one have changed."""
        position = [edit.id for edit in self.edits].index(edit_id)
        later = [edit for edit in self.edits[position + 1 :] if edit.path not in self.hidden]
        return locate.readable(self.versions, locate.on_disk(self.versions, later)).changes


class Job(NamedTuple):
    """What the reviewers are asked about."""

    # The files with the change made.
    tree: Tree
    project: str
    changes: list[FileChange]
    identity: str
    level: str
    # The store, which reviewers are kept out of.
    database: str
    # `check` has none.
    author: ChangeAuthor | None = None
    # The git whose index `tree` is, if that is not the files on disk.
    staged: Git | None = None
    use_cache: bool = True
    # When work on the change began. What git ignores and is newer may have been built from it.
    began: int = 0
    # What blocks the project's open changes, whichever session made them.
    open_findings: Sequence[Finding] = ()
    # It is worth the wait to learn which of the added tests fail without the change.
    wants_proof: bool = False

    @property
    def paths(self) -> list[str]:
        """The changed paths, each once."""
        return list(dict.fromkeys(change.path for change in self.changes))

    def without(self, paths: Collection[str]) -> "Job":
        """Return this job as if these files had not changed."""
        if not paths:
            return self
        changes = [change for change in self.changes if change.path not in paths]
        author = self.author
        if author is not None:
            author = author._replace(hidden=frozenset(paths))
        return self._replace(changes=changes, identity=identity(changes), author=author)

    def is_current(self, whole_tree: bool) -> bool:
        """Tell whether the changed files on disk, or all, are still as the job found them."""
        root, snapshot = self.tree.root, self.tree.workspace.snapshot
        if whole_tree or any(path not in snapshot.files for path in self.paths):
            now = take_for_review(root, snapshot.files, filtered=self.author is not None)
            if whole_tree:
                return now.same_as(snapshot)
            return now.agrees_with(snapshot, self.paths)
        directory = Directory(root)
        for path in self.paths:
            known = snapshot.files[path]
            if known.object_id is None and directory.file(path, known).version != known.version:
                return False
        return True

    @contextlib.contextmanager
    def directory(self) -> Iterator[str]:
        """Yield a place where a model can read the changed files, and no ignored one is added."""
        if self.staged is None or self.tree.replaced.keys().isdisjoint(self.paths):
            yield self.tree.root
            return
        with scratch_directory() as copy:
            self.staged.export_index(copy)
            yield copy


class ReviewerAnswer(NamedTuple):
    """What one reviewer made of a job."""

    findings: list[Finding]
    # The changed files that it checked.
    covered: list[str]
    # For the person: why it could do less than it should.
    warning: str = ""
    # The bytes that a verdict reviewer was sent, and those that it was spared.
    sent: int = 0
    saved: int = 0
    # The findings that it gave up on the agent's word. Such an answer serves nobody else.
    withdrawn: tuple[str, ...] = ()
    # An old error kept it from checking all that it should.
    gave_up: bool = False
    # The changed files that such an error kept it from reading.
    unparsed: tuple[str, ...] = ()
    tests: SuiteReport | None = None
    weakened: tuple[Weakening, ...] = ()
    may_be_cached: bool = True
    # Something had to be run, although the answer's pass came from the cache.
    has_run: bool = False

    @property
    def blocks(self) -> bool:
        """Whether any of its findings must be fixed."""
        return any(finding.blocks for finding in self.findings)
