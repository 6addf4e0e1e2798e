"""The agent's work that is not on disk: on a branch that it has left, or only in git."""

from collections.abc import Collection
from typing import NamedTuple

from reviewstate.core.files.patch import FileChange
from reviewstate.core.files.snapshot import GITLINK, Snapshot
from reviewstate.core.review.state import Baseline
from reviewstate.gate.changes.between import change_between
from reviewstate.gate.changes.commits import foundation
from reviewstate.store.db.database import Store
from reviewstate.system.git import Git


class LeftBranch(NamedTuple):
    """A branch with commits of the agent's that are not in the tree."""

    name: str
    # The paths that the agent's commits there touch, and those changes that the tree never had.
    touched: set[str]
    unseen: list[FileChange]


def left_branch(
    store: Store, baseline: Baseline, before: Snapshot, present: Snapshot, tip: str, name: str
) -> LeftBranch:
    """Find what the agent committed on a branch that is no longer checked out."""
    git = Git(baseline.root)
    known = [*baseline.tips, *filter(None, (before.commit, present.commit))]
    base = foundation(git, tip, known)
    # After a squash or an amend, the files have moved on in the tree, and are reviewed there.
    superseded = set(present.files)
    if present.commit:
        superseded.update(git.changed_between(git.merge_base(tip, present.commit), present.commit))
    touched = set(git.changed_between(base, tip)) - superseded
    # What was uncommitted at the baseline is the person's, or has been reviewed.
    old = Snapshot(base, {path: before.files[path] for path in before.files.keys() & touched})
    unseen = change_between(store, baseline.root, old, Snapshot(tip, {}), known, superseded)
    return LeftBranch(name, touched, unseen)


def only_in_git(
    store: Store, baseline: Baseline, before: Snapshot, present: Snapshot, seen: Collection[str]
) -> list[FileChange]:
    """Find the files that are as they were on disk, but were staged or committed otherwise."""
    differing = {path for path, file in present.files.items() if file.mode != GITLINK}
    paths = differing.difference(before.files, seen)
    if not (paths and before.commit and present.commit):
        return []
    git = Git(baseline.root)
    old = Snapshot(before.commit, {})
    if git.merge_base(before.commit, present.commit) != before.commit:
        old = Snapshot(present.commit, {})  # after a reset, the older commit is not the agent's
    staged = git.staged(present.commit, conflicts=False)
    new = Snapshot(present.commit, {path: staged[path] for path in paths & staged.keys()})
    found = change_between(store, baseline.root, old, new, baseline.tips)
    return [change for change in found if change.new and change.path in paths]
