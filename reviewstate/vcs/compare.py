"""Comparing the two versions of each changed file, for a reviewer or for a patch."""

import stat
from collections.abc import Iterable, Iterator

from reviewstate.model.files import (
    ABSENT,
    File,
    Pair,
    as_checked_out,
    git_mode,
    is_binary,
)
from reviewstate.util import limits
from reviewstate.util.errors import ToolError
from reviewstate.util.hashing import digest
from reviewstate.vcs.contents import Contents
from reviewstate.vcs.hunks import hunks_between
from reviewstate.vcs.patch import FileChange, Side, data_of, version_of


def describe(pairs: Iterable[Pair], contents: Contents, exact: bool = False) -> list[FileChange]:
    """Compare each pair. `exact` makes a patch to apply, rather than one for a reviewer to read."""
    changes = []
    size = 0
    for pair in _split_type_changes(pairs):
        change = _compare(pair, contents, exact)
        if change is None:
            continue
        changes.append(change)
        size += len(change.hunks)
        if size > limits.DIFF:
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


def _compare(pair: Pair, contents: Contents, exact: bool) -> FileChange | None:
    old = _side(pair.path, pair.old, contents, exact)
    new = _side(pair.path, pair.new, contents, exact)
    if version_of(old) == version_of(new):
        return None
    change = FileChange(pair.path, old, new)
    if old and new and old.digest == new.digest:  # only the mode differs
        return change
    if exact:
        return _to_apply(change)
    return _to_read(change, pair, contents)


def _to_apply(change: FileChange) -> FileChange:
    if _is_unread(change.old) or _is_unread(change.new):
        raise ToolError(
            f"{change.path} is too large for a patch, or its earlier content is missing"
        )
    before, after = data_of(change.old), data_of(change.new)
    if b"\0" in before or b"\0" in after:
        return change._replace(binary=True)
    return change._replace(hunks=hunks_between(before, after))


def _to_read(change: FileChange, pair: Pair, contents: Contents) -> FileChange:
    """Compare a file for a reviewer, who is shown as much of it as can be read as text."""
    before, after = data_of(change.old), data_of(change.new)
    binary = change._replace(binary=True)
    if _is_unread(change.new):
        head = contents.head(pair.new)
        if head and not is_binary(head):
            raise _too_large()
        return binary
    if is_binary(after if change.new else before):
        return binary
    if change.old and change.old.data and pair.old.object_id:
        before = as_checked_out(before, after)
        change = change._replace(old=change.old._replace(data=before))
    if is_binary(before):
        before = b""
    return change._replace(hunks=hunks_between(before, after))


def _is_unread(side: Side | None) -> bool:
    return side is not None and side.data is None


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
