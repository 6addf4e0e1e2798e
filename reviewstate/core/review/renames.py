"""What a change renamed: files, and names in the code."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from reviewstate.core.files.hunks import Edit, edits_between, edits_in
from reviewstate.core.files.patch import FileChange

_COMPARED_PAIRS = 10_000
_TOKEN = re.compile(r"\w+|\S")
_DECLARING = r"\b(def|class|function|const|let|var|fn|func|type|interface|enum|struct)\s+"
_IMPORT = re.compile(r"\s*(import|from|use)\b")


class Renames:
    """A change, with each renamed file seen as one edited file."""

    def __init__(self, changes: Sequence[FileChange]) -> None:
        # Both are by the file's new path.
        self.edits = {change.path: edits_in(change.hunks) for change in changes}
        self.new_path: dict[str, str] = {}
        for old, new in _renamed_files(changes):
            self.new_path[old.path] = new.path
            self.edits[new.path] = edits_between(_lines(old), _lines(new))
            del self.edits[old.path]

    def old_names(self) -> dict[str, str]:
        """Map each new name, of a file or in the code, to the name that it replaced."""
        names: dict[str, str] = {}
        for old, new in self.new_path.items():
            names |= dict(_replaced_words(old, new))
        seen: Counter[tuple[str, str]] = Counter()
        for before, after in _edited_lines(self.edits.values()):
            for new, old in set(_replaced_words(before, after)):
                seen[new, old] += 1
                # One use of another name is no rename, but a different thing to check.
                if seen[new, old] > 1 or _declares(after, new):
                    names[new] = old
        return names


def _renamed_files(changes: Sequence[FileChange]) -> Iterator[tuple[FileChange, FileChange]]:
    deleted = [change for change in changes if change.new is None]
    created = [change for change in changes if change.old is None]
    if len(deleted) * len(created) > _COMPARED_PAIRS:
        return
    unclaimed = {change.path: (change, set(_lines(change))) for change in created}
    for old in deleted:
        lines = set(_lines(old))
        likeness = {
            path: len(lines & theirs) / max(1, len(lines), len(theirs))
            for path, (_, theirs) in unclaimed.items()
            if path != old.path and posixpath.splitext(path)[1] == posixpath.splitext(old.path)[1]
        }
        best = max(likeness, key=likeness.__getitem__, default="")
        if likeness.get(best, 0) >= 0.5:
            yield old, unclaimed.pop(best)[0]


def _lines(whole_file: FileChange) -> list[bytes]:
    return [text for _, _, text in whole_file.lines()]


def _edited_lines(files: Iterable[list[Edit]]) -> Iterator[tuple[str, str]]:
    for edits in files:
        for edit in edits:
            if len(edit.removed) != len(edit.added):
                continue
            for removed, added in zip(edit.removed, edit.added, strict=True):
                after = added.decode(errors="replace")
                if not _IMPORT.match(after):
                    yield removed.decode(errors="replace"), after


def _replaced_words(before: str, after: str) -> list[tuple[str, str]]:
    """Pair each new word with the old one, if nothing but words differs."""
    old, new = _TOKEN.findall(before), _TOKEN.findall(after)
    if len(old) != len(new):
        return []
    differing = [(one, other) for one, other in zip(new, old, strict=True) if one != other]
    if all(word.isidentifier() for pair in differing for word in pair):
        return differing
    return []


def _declares(line: str, name: str) -> bool:
    return re.search(rf"{_DECLARING}{name}\b|^\s*{name}\s*(:|=[^=])", line) is not None
