"""The change between two snapshots of a workspace."""

import os
from collections.abc import Container, Sequence

from reviewstate.core.files.patch import FileChange, git_mode
from reviewstate.core.files.snapshot import ABSENT, GITLINK, File, Files, Snapshot
from reviewstate.gate.changes.commits import Arrival, arrivals
from reviewstate.snapshot.contents import Contents
from reviewstate.snapshot.describe import Pair, describe
from reviewstate.snapshot.take import subtree
from reviewstate.store.db.database import Store
from reviewstate.system import paths, textdiff
from reviewstate.system.git import Git
from reviewstate.system.tree import Directory


def change_between(
    store: Store,
    root: str,
    old: Snapshot,
    new: Snapshot,
    tips: Sequence[str] | None = None,
    left_out: Container[str] = (),
) -> list[FileChange]:
    """Compare two snapshots. With `tips`, the branches at `old`, others' commits are left out."""
    contents = Contents(store, root, new.files)
    if paths.is_checkout(root):
        pairs = _pairs(Git(root), old, new, tips, contents)
    else:
        names = sorted({*old.files, *new.files} - _newly_ignored(root, old, new.files))
        pairs = [Pair(p, old.files.get(p, ABSENT), new.files.get(p, ABSENT)) for p in names]
    wanted = (p for p in pairs if p.path not in left_out and not _same(p.old, p.new))
    return describe(wanted, contents)


def _pairs(
    git: Git, old: Snapshot, new: Snapshot, tips: Sequence[str] | None, contents: Contents
) -> list[Pair]:
    links = {p for s in (old, new) for p, file in s.files.items() if file.mode == GITLINK}
    inner = tuple(f"{link}/" for link in links)
    names = {path for path in (*old.files, *new.files) if not path.startswith(inner)}
    names.update(git.changed_between(old.commit, new.commit))
    before = git.tree(old.commit, sorted(names)) | old.files
    after = git.tree(new.commit, sorted(names)) | new.files
    names -= _newly_ignored(git.root, old, after)
    changed = sorted(p for p in names if not _same(before.get(p, ABSENT), after.get(p, ABSENT)))
    expected = dict(before)
    if tips is not None:
        for arrival in arrivals(git, old.commit, new.commit, tips):
            ours = {path: expected.get(path, ABSENT) for path in changed}
            expected |= _bring_in(git, arrival, ours, contents)
    pairs = [Pair(path, expected.get(path, ABSENT), after.get(path, ABSENT)) for path in changed]
    pairs = [pair for pair in pairs if not _same(pair.old, pair.new)]
    contents.prefetch(git, (file for pair in pairs for file in (pair.old, pair.new)))
    for path in sorted(links.union(p for p in changed if after.get(p, ABSENT).mode == GITLINK)):
        if not path.startswith(inner):
            sides = ((expected, old), (after, new))
            parts = [Snapshot(_link(f, path), subtree(s.files, path)) for f, s in sides]
            pairs += _submodule(git, path, parts[0], parts[1], tips, contents)
    return pairs


def _newly_ignored(root: str, old: Snapshot, after: Files) -> set[str]:
    """An untracked file that is still there has only become ignored."""
    on_disk = Directory(root)
    return {path for path in old.files if path not in after and on_disk.holds_file(path)}


def _link(files: Files, path: str) -> str | None:
    file = files.get(path, ABSENT)
    if file.mode != GITLINK:
        return None
    return file.object_id or None


def _submodule(
    git: Git,
    path: str,
    old: Snapshot,
    new: Snapshot,
    tips: Sequence[str] | None,
    contents: Contents,
) -> list[Pair]:
    root = os.path.join(git.root, path)
    if os.path.islink(root) or not paths.is_checkout(root):
        return [Pair(f"{path}/{p}", old.files.get(p, ABSENT), f) for p, f in new.files.items()]
    inner = Git(root)
    if new.commit and not inner.commit(new.commit):  # not fetched: only the pointer has changed
        return []
    if old.commit and not inner.commit(old.commit):
        old = old._replace(commit=new.commit)
    if tips is not None:
        tips = ()  # those were the outer repository's
    pairs = _pairs(inner, old, new, tips, contents)
    return [pair._replace(path=f"{path}/{pair.path}") for pair in pairs]


def _bring_in(git: Git, arrival: Arrival, ours: Files, contents: Contents) -> Files:
    """What `ours` would have become by the arrival alone."""
    bases, theirs = (git.tree(commit, sorted(ours)) for commit in arrival)
    result = {}
    for path, mine in ours.items():
        base, their = bases.get(path, ABSENT), theirs.get(path, ABSENT)
        if _same(base, their):
            continue
        result[path] = their
        versions = (base, mine, their)
        if not _same(base, mine) and all(f.exists and f.mode != GITLINK for f in versions):
            contents.prefetch(git, versions)
            texts = [data for file in versions if (data := contents.find(file)) is not None]
            if len(texts) == len(versions):
                result[path] = contents.add(their.mode, textdiff.merge(*texts))
    return result


def _same(one: File, other: File) -> bool:
    return one.digest == other.digest and git_mode(one.mode) == git_mode(other.mode)
