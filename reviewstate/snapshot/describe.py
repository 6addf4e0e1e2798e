"""From pairs of file versions to changes with their hunks."""

import stat
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from reviewstate.core import limits
from reviewstate.core.errors import ToolError
from reviewstate.core.files.patch import FileChange, Side, git_mode, is_binary, whole_file_hunk
from reviewstate.core.files.snapshot import ABSENT, File
from reviewstate.core.hashing import digest
from reviewstate.snapshot.contents import Contents
from reviewstate.system import textdiff


class Pair(NamedTuple):
    path: str
    old: File
    new: File


def describe(pairs: Iterable[Pair], contents: Contents, exact: bool = False) -> list[FileChange]:
    """`exact` makes a patch to apply; otherwise it is one to read, with as much text as can be."""
    changes: list[FileChange] = []

    def texts() -> Iterator[tuple[int, bytes, bytes]]:
        size = 0
        for pair in _split_type_changes(pairs):
            change, old, new = _compare(pair, contents, exact)
            if change is None:
                continue
            if old and new:
                yield len(changes), old, new
            elif old or new:
                change = change._replace(hunks=whole_file_hunk(old or new, b"+" if new else b"-"))
            changes.append(change)
            if (size := size + len(change.hunks)) > limits.DIFF:
                raise _too_large()

    for number, hunks in textdiff.hunks(texts()).items():
        changes[number] = changes[number]._replace(hunks=hunks)
    if sum(len(change.hunks) for change in changes) > limits.DIFF:
        raise _too_large()
    return changes


def _too_large() -> ToolError:
    return ToolError(f"the change is over the limit of {limits.size_text(limits.DIFF)} of text")


def _split_type_changes(pairs: Iterable[Pair]) -> Iterator[Pair]:
    for path, old, new in pairs:
        if old.exists and new.exists and stat.S_IFMT(old.mode) != stat.S_IFMT(new.mode):
            yield from (Pair(path, old, ABSENT), Pair(path, ABSENT, new))
        else:
            yield Pair(path, old, new)


def _compare(pair: Pair, contents: Contents, exact: bool) -> tuple[FileChange | None, bytes, bytes]:
    """The change, if there is one, and the two texts to compare."""
    old, new = (_side(pair.path, file, contents, exact) for file in (pair.old, pair.new))
    if (old and old[:2]) == (new and new[:2]):
        return None, b"", b""
    change = FileChange(pair.path, old and old._replace(data=None), new and new._replace(data=None))
    if old and new and old.digest == new.digest:
        return change, b"", b""
    before, after = ((side and side.data) or b"" for side in (old, new))
    if exact and any(side and side.data is None for side in (old, new)):
        raise ToolError(f"{pair.path} is too large for a patch, or its earlier content is missing")
    if exact:
        binary = b"\0" in before or b"\0" in after
        return (
            (FileChange(pair.path, old, new, binary=True), b"", b"")
            if binary
            else (change, before, after)
        )
    if new and new.data is None and not is_binary(contents.start_of(pair.new) or b"\0"):
        raise _too_large()
    if (new and new.data is None) or is_binary(after if new else before):
        return change._replace(binary=True), b"", b""
    if pair.old.object_id and b"\r\n" not in before and after.count(b"\r\n") == after.count(b"\n"):
        # As a checkout that converts line endings had it, unless converting is all that changed.
        converted = before.replace(b"\n", b"\r\n")
        before = converted if converted != after and b"\n" in after else before
    return change, b"" if is_binary(before) else before, after


def _side(path: str, file: File, contents: Contents, exact: bool) -> Side | None:
    if not file.exists:
        return None
    data = None
    if contents.size(file) < limits.DIFFED_FILE:
        data = contents.find(file) if exact else contents.unpacked(path, file)
    known = digest(data) if data is not None and file.object_id is not None else file.digest
    return Side(git_mode(file.mode), known, data)
