"""From pairs of file versions to changes with their hunks."""

import stat
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from reviewstate.core import limits
from reviewstate.core.errors import ToolError
from reviewstate.core.files.as_in_git import as_checked_out, git_mode, is_binary
from reviewstate.core.files.patch import FileChange, Side, data_of, version_of, whole_file_hunk
from reviewstate.core.files.snapshot import ABSENT, File, Pair
from reviewstate.core.hashing import digest
from reviewstate.snapshot.contents import Contents
from reviewstate.system import textdiff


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
