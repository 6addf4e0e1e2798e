"""Which files differ between two snapshots."""

import os

from reviewstate.config import paths
from reviewstate.model.files import ABSENT, GITLINK, Files, Pair, Snapshot, is_same
from reviewstate.vcs.contents import Contents
from reviewstate.vcs.directory import Directory
from reviewstate.vcs.git import Git
from reviewstate.vcs.snapshots import subtree


def pairs_between(git: Git, old: Snapshot, new: Snapshot, contents: Contents) -> list[Pair]:
    """Pair the versions that may differ. `contents` learns where to find those of submodules."""
    if not paths.is_checkout(git.root):
        names = {*old.files, *new.files} - _newly_ignored(git.root, old, new.files)
        return _differing(names, old.files, new.files)
    links = {p for s in (old, new) for p, file in s.files.items() if file.mode == GITLINK}
    inner = tuple(f"{link}/" for link in links)
    names = {path for path in (*old.files, *new.files) if not path.startswith(inner)}
    if old.commit == new.commit:
        in_both = (old.files.keys() & new.files.keys()) - links
        names -= {path for path in in_both if is_same(old.files[path], new.files[path])}
    names.update(git.changed_between(old.commit, new.commit))
    before = git.tree(old.commit, sorted(names - old.files.keys())) | old.files
    after = git.tree(new.commit, sorted(names - new.files.keys())) | new.files
    pairs = _differing(names - _newly_ignored(git.root, old, after), before, after)
    for path in sorted(links.union(pair.path for pair in pairs if pair.new.mode == GITLINK)):
        if not path.startswith(inner):
            old_inner = Snapshot(_link(before, path), subtree(old.files, path))
            new_inner = Snapshot(_link(after, path), subtree(new.files, path))
            pairs += _submodule(git, path, old_inner, new_inner, contents)
    return pairs


def _differing(names: set[str], old: Files, new: Files) -> list[Pair]:
    pairs = (Pair(path, old.get(path, ABSENT), new.get(path, ABSENT)) for path in sorted(names))
    return [pair for pair in pairs if not is_same(pair.old, pair.new)]


def _newly_ignored(root: str, old: Snapshot, after: Files) -> set[str]:
    """An untracked file that is still there has only become ignored."""
    on_disk = Directory(root)
    return {path for path in old.files if path not in after and on_disk.holds_file(path)}


def _link(files: Files, path: str) -> str | None:
    file = files.get(path, ABSENT)
    if file.mode != GITLINK:
        return None
    return file.object_id or None


def _submodule(git: Git, path: str, old: Snapshot, new: Snapshot, contents: Contents) -> list[Pair]:
    root = os.path.join(git.root, path)
    if os.path.islink(root) or not paths.is_checkout(root):
        return [Pair(f"{path}/{p}", old.files.get(p, ABSENT), f) for p, f in new.files.items()]
    inner = Git(root)
    if new.commit and not inner.commit(new.commit):  # not fetched: only the pointer has changed
        return []
    if new.commit and new.commit != old.commit:
        # What its remote has is others' work, and so is all of a repository that was just cloned.
        own = inner.words("rev-list", "--boundary", new.commit, "--not", "--remotes")
        if not own:
            old = old._replace(commit=new.commit)
        elif old.commit not in own:
            old = old._replace(commit=next((c[1:] for c in own if c.startswith("-")), None))
    pairs = pairs_between(inner, old, new, contents)
    contents.prefetch(inner, (file for pair in pairs for file in (pair.old, pair.new)))
    return [pair._replace(path=f"{path}/{pair.path}") for pair in pairs]
