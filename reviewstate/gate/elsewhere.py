"""The agent's work that is not on disk: on a branch that it has left, or only in git."""

import contextlib
import os
import tempfile
from collections.abc import Collection, Iterator

from reviewstate.core.decisions import Gate
from reviewstate.core.hints import NamedTuple
from reviewstate.core.patch import FileChange
from reviewstate.core.snapshot import GITLINK, Snapshot
from reviewstate.core.text import one_line
from reviewstate.gate.change import change_between
from reviewstate.gate.upstream import foundations
from reviewstate.store.database import Store
from reviewstate.system.git import Git


class Elsewhere(NamedTuple):
    """`commit` is None for the index. `where` says where to look."""

    commit: str | None
    where: str
    changes: list[FileChange]


def on_branch(
    store: Store, gate: Gate, baseline: Snapshot, present: Snapshot, tip: str
) -> tuple[Elsewhere, list[str]]:
    """The agent's commits under `tip`, and all the paths that they touch."""
    git = Git(gate.root)
    known = [*gate.tips, *filter(None, (baseline.commit, present.commit))]
    base = next(iter(foundations(git, tip, known)), None)
    touched = git.changed_between(base, tip)
    # What was uncommitted at the baseline is the person's, or has been reviewed.
    old = Snapshot(base, {path: baseline.files[path] for path in baseline.files.keys() & touched})
    changes = change_between(store, gate.root, old, Snapshot(tip, {}), known)
    name = one_line(git.words("name-rev", "--name-only", tip)[0])
    where = f"This is about the commits on the branch {name}: switch to it to fix them."
    return Elsewhere(tip, where, changes), touched


def only_in_git(
    store: Store, gate: Gate, baseline: Snapshot, present: Snapshot, seen: Collection[str]
) -> Elsewhere:
    """Files that are as they were on disk, but were staged or committed with other content."""
    differing = {path for path, file in present.files.items() if file.mode != GITLINK}
    paths = differing.difference(baseline.files, seen)
    changes = []
    if paths and baseline.commit:
        new = Snapshot(present.commit, Git(gate.root).staged(present.commit, paths))
        found = change_between(store, gate.root, Snapshot(baseline.commit, {}), new, gate.tips)
        changes = [change for change in found if change.new and change.path in paths]
    where = "This is about what is staged or committed, which differs from the files on disk."
    return Elsewhere(None, where, changes)


@contextlib.contextmanager
def exported(git: Git, commit: str | None = None) -> Iterator[str]:
    """Reviewers read files, so they get a copy of a commit's, or of those in the index."""
    with tempfile.TemporaryDirectory(prefix="reviewstate-") as scratch:
        if commit:
            git = Git(git.root, index=os.path.join(scratch, "index"))
            git.run("read-tree", commit)
        os.mkdir(copy := os.path.join(os.path.realpath(scratch), "files"))
        git.export_index(copy)
        yield copy
