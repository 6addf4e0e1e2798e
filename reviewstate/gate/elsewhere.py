"""The agent's work that is not on disk: on a branch that it has left, or only in git."""

import contextlib
from collections.abc import Collection, Iterator
from typing import NamedTuple

from reviewstate.core.files.patch import FileChange
from reviewstate.core.files.snapshot import GITLINK, Snapshot
from reviewstate.core.review.state import Gate
from reviewstate.gate.change import change_between
from reviewstate.gate.upstream import foundations
from reviewstate.store.db.database import Store
from reviewstate.system.git import Git
from reviewstate.system.scratch import scratch_directory


class LeftBranch(NamedTuple):
    name: str
    # The paths that the agent's commits there touch, and those changes that the tree never had.
    touched: set[str]
    unseen: list[FileChange]


def left_branch(
    store: Store, gate: Gate, baseline: Snapshot, present: Snapshot, tip: str, name: str
) -> LeftBranch:
    git = Git(gate.root)
    known = [*gate.tips, *filter(None, (baseline.commit, present.commit))]
    base = next(iter(foundations(git, tip, known)), None)
    # After a squash or an amend, the files have moved on in the tree, and are reviewed there.
    fork = present.commit and git.merge_base(tip, present.commit)
    superseded = {*git.changed_between(fork, present.commit), *present.files}
    touched = set(git.changed_between(base, tip)) - superseded
    # What was uncommitted at the baseline is the person's, or has been reviewed.
    old = Snapshot(base, {path: baseline.files[path] for path in baseline.files.keys() & touched})
    unseen = change_between(store, gate.root, old, Snapshot(tip, {}), known, superseded)
    return LeftBranch(name, touched, unseen)


def only_in_git(
    store: Store, gate: Gate, baseline: Snapshot, present: Snapshot, seen: Collection[str]
) -> list[FileChange]:
    """Files that are as they were on disk, but were staged or committed with other content."""
    differing = {path for path, file in present.files.items() if file.mode != GITLINK}
    paths = differing.difference(baseline.files, seen)
    if not (paths and baseline.commit and present.commit):
        return []
    git = Git(gate.root)
    # After a reset, what the older commit holds is not the agent's.
    went_on = git.merge_base(baseline.commit, present.commit) == baseline.commit
    old = Snapshot(baseline.commit if went_on else present.commit, {})
    new = Snapshot(present.commit, git.staged(present.commit, paths))
    found = change_between(store, gate.root, old, new, gate.tips)
    return [change for change in found if change.new and change.path in paths]


@contextlib.contextmanager
def exported_index(git: Git) -> Iterator[str]:
    """Reviewers read files, so where the index differs from the disk they get a copy of it."""
    with scratch_directory() as copy:
        git.export_index(copy)
        yield copy
