"""Comparing two snapshots: which files differ, and how."""

import os
import stat
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from reviewstate.config import paths
from reviewstate.model.files import (
    ABSENT,
    GITLINK,
    File,
    Files,
    Pair,
    Snapshot,
    as_checked_out,
    git_mode,
    is_binary,
    is_same,
)
from reviewstate.util import limits
from reviewstate.util.errors import ToolError
from reviewstate.util.hashing import digest
from reviewstate.vcs import textdiff
from reviewstate.vcs.contents import Contents
from reviewstate.vcs.directory import Directory
from reviewstate.vcs.git import Git
from reviewstate.vcs.patch import FileChange, Side, data_of, version_of, whole_file_hunk
from reviewstate.vcs.snapshots import subtree


class _Comparison(NamedTuple):
    """A change that has no hunks yet, and the two texts to make them from."""

    change: FileChange
    before: bytes = b""
    after: bytes = b""


def describe(pairs: Iterable[Pair], contents: Contents, exact: bool = False) -> list[FileChange]:
    """Compare each pair. `exact` makes a patch to apply, rather than one for a reviewer to read."""
    changes: list[FileChange] = []

    def texts_to_diff() -> Iterator[tuple[int, bytes, bytes]]:
        """Fill `changes`, one pair at a time so that few texts are in memory."""
        size = 0
        for pair in _split_type_changes(pairs):
            comparison = _compare(pair, contents, exact)
            if comparison is None:
                continue
            change, before, after = comparison
            if before and after:
                yield len(changes), before, after
            elif before:
                change = change._replace(hunks=whole_file_hunk(before, b"-"))
            elif after:
                change = change._replace(hunks=whole_file_hunk(after, b"+"))
            changes.append(change)
            size += len(change.hunks)
            if size > limits.DIFF:
                raise _too_large()

    for number, hunks in textdiff.hunks(texts_to_diff()).items():
        changes[number] = changes[number]._replace(hunks=hunks)
    if sum(len(change.hunks) for change in changes) > limits.DIFF:
        raise _too_large()
    return changes


def _too_large() -> ToolError:
    return ToolError(f"the change is over the limit of {limits.size_text(limits.DIFF)} of text")


def _split_type_changes(pairs: Iterable[Pair]) -> Iterator[Pair]:
    for path, old, new in pairs:
        types = {stat.S_IFMT(file.mode) for file in (old, new) if file.exists}
        if len(types) > 1:
            yield from (Pair(path, old, ABSENT), Pair(path, ABSENT, new))
        else:
            yield Pair(path, old, new)


def _compare(pair: Pair, contents: Contents, exact: bool) -> _Comparison | None:
    old = _side(pair.path, pair.old, contents, exact)
    new = _side(pair.path, pair.new, contents, exact)
    if version_of(old) == version_of(new):
        return None
    change = FileChange(pair.path, old, new)
    if old and new and old.digest == new.digest:  # only the mode differs
        return _Comparison(_without_data(change))
    if exact:
        return _to_apply(change)
    return _to_read(change, pair, contents)


def _to_apply(change: FileChange) -> _Comparison:
    if _is_unread(change.old) or _is_unread(change.new):
        raise ToolError(
            f"{change.path} is too large for a patch, or its earlier content is missing"
        )
    before, after = data_of(change.old), data_of(change.new)
    if b"\0" in before or b"\0" in after:
        return _Comparison(change._replace(binary=True))
    return _Comparison(_without_data(change), before, after)


def _to_read(change: FileChange, pair: Pair, contents: Contents) -> _Comparison:
    """Show as much as can be as text."""
    before, after = data_of(change.old), data_of(change.new)
    binary = _Comparison(_without_data(change)._replace(binary=True))
    if _is_unread(change.new):
        head = contents.head(pair.new)
        if head and not is_binary(head):
            raise _too_large()
        return binary
    if is_binary(after if change.new else before):
        return binary
    if pair.old.object_id:
        before = as_checked_out(before, after)
    if is_binary(before):
        before = b""
    return _Comparison(_without_data(change), before, after)


def _is_unread(side: Side | None) -> bool:
    return side is not None and side.data is None


def _without_data(change: FileChange) -> FileChange:
    if change.old:
        change = change._replace(old=change.old._replace(data=None))
    if change.new:
        change = change._replace(new=change.new._replace(data=None))
    return change


def _side(path: str, file: File, contents: Contents, exact: bool) -> Side | None:
    if not file.exists:
        return None
    mode = git_mode(file.mode)
    if contents.size(file) >= limits.DIFFED_FILE:
        return Side(mode, file.digest, None)
    data = contents.find(file) if exact else contents.find_through_lfs(path, file)
    if data is None and file.object_id is not None:
        raise ToolError(f"git does not have the content of {path}")
    if data is not None and file.object_id is not None:
        return Side(mode, digest(data), data)  # comparable with a file on disk
    return Side(mode, file.digest, data)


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
