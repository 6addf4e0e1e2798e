"""What a change renamed: files, and names in the code."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set
from functools import cached_property
from itertools import pairwise

from reviewstate.vcs.diff import LineEdit, diff
from reviewstate.vcs.hunks import edits_in
from reviewstate.vcs.patch import FileChange

_COMPARED_PAIRS = 10_000
_WORD = re.compile(r"\w+")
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
            self.edits[new.path] = diff(_lines(old), _lines(new))
            del self.edits[old.path]

    @cached_property
    def declared_names(self) -> dict[str, str]:
        """Map each new name of a file, or in a declaration, to the name that it replaced."""
        names: dict[str, str] = {}
        for old_path, new_path in self.new_path.items():
            names |= _replaced_words(old_path, new_path)
        for line, words in self._replacements:
            names |= {new: old for new, old in words.items() if _declares(line, new)}
        return names

    @cached_property
    def old_names(self) -> dict[str, str]:
        """Add the names that replaced another repeatedly. One use is a different thing to check."""
        seen = Counter(pair for _, words in self._replacements for pair in words.items())
        return dict(pair for pair, count in seen.items() if count > 1) | self.declared_names

    @cached_property
    def _replacements(self) -> list[tuple[str, dict[str, str]]]:
        edits = [edit for each in self.edits.values() for edit in each]
        lines = [*_edited_lines(edits), *_moved_headings(edits)]
        in_place = [(after, _replaced_words(before, after)) for before, after in lines]
        return [*in_place, *_rewrapped_lines(edits)]


def _renamed_files(changes: Sequence[FileChange]) -> Iterator[tuple[FileChange, FileChange]]:
    deleted = [change for change in changes if change.new is None]
    created = [change for change in changes if change.old is None]
    # Among very many, only files of one name are compared, as when a directory has moved.
    are_many = len(deleted) * len(created) > _COMPARED_PAIRS

    def kind(path: str) -> str:
        if are_many:
            return posixpath.basename(path)
        return posixpath.splitext(path)[1]

    by_kind: dict[str, dict[str, tuple[FileChange, set[tuple[str, str]]]]] = defaultdict(dict)
    for change in created:
        by_kind[kind(change.path)][change.path] = change, _word_pairs(change)
    for old in deleted:
        pairs, unclaimed = _word_pairs(old), by_kind[kind(old.path)]
        likeness = {
            path: (_share(pairs, theirs), _share(set(old.path.split("/")), set(path.split("/"))))
            for path, (_, theirs) in unclaimed.items()
            if path != old.path
        }
        best = max(likeness, key=likeness.__getitem__, default=None)
        if best and likeness[best][0] >= 0.5:
            yield old, unclaimed.pop(best)[0]


def _share(one: Set[object], other: Set[object]) -> float:
    if one == other:
        return 1
    return len(one & other) / max(len(one), len(other))


def _lines(whole_file: FileChange) -> list[bytes]:
    return [text for _, _, text in whole_file.lines()]


def _words(lines: list[bytes]) -> list[str]:
    return _WORD.findall(b"\n".join(lines).decode(errors="replace"))


def _word_pairs(whole_file: FileChange) -> set[tuple[str, str]]:
    """Unlike its lines, these are the same after reformatting."""
    return set(pairwise(["", *_words(_lines(whole_file))]))


def _rewrapped_lines(edits: list[LineEdit]) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each line of reformatted code, with the words in it that replaced others."""
    for edit in edits:
        old, new = _words(edit.removed), _words(edit.added)
        if len(edit.removed) == len(edit.added) or len(old) != len(new):
            continue
        differing = [(one, other) for one, other in zip(new, old, strict=True) if one != other]
        if not differing or 3 * len(differing) > len(new):
            continue
        names = {one: other for one, other in differing if one.isidentifier()}
        for line in (added.decode(errors="replace") for added in edit.added):
            if not _IMPORT.match(line):
                yield line, {word: names[word] for word in _WORD.findall(line) if word in names}


def _edited_lines(edits: list[LineEdit]) -> Iterator[tuple[str, str]]:
    """Pair the lines of each edit, from its start and from its end."""
    for edit in edits:
        pairs = list(zip(edit.removed, edit.added, strict=False))
        if len(edit.removed) != len(edit.added):
            pairs += zip(reversed(edit.removed), reversed(edit.added), strict=False)
        for removed, added in pairs:
            after = added.decode(errors="replace")
            if not _IMPORT.match(after):
                yield removed.decode(errors="replace"), after


def _moved_headings(edits: list[LineEdit]) -> Iterator[tuple[str, str]]:
    """Pair the declarations that went in one place and came in another, by the line after them."""
    gone = {body: heading for edit in edits for heading, body in _headings(edit.removed)}
    for edit in edits:
        for heading, body in _headings(edit.added):
            if body in gone:
                yield gone[body], heading


def _headings(lines: list[bytes]) -> Iterator[tuple[str, str]]:
    texts = (line.decode(errors="replace").strip() for line in lines)
    worded = filter(_WORD.search, texts)
    return (pair for pair in pairwise(worded) if re.search(_DECLARING, pair[0]))


def _replaced_words(before: str, after: str) -> dict[str, str]:
    """Map each new word to the old one, if nothing but words differs."""
    old, new = _TOKEN.findall(before), _TOKEN.findall(after)
    if len(old) != len(new):
        return {}
    differing = {one: other for one, other in zip(new, old, strict=True) if one != other}
    if all(word.isidentifier() for pair in differing.items() for word in pair):
        return differing
    return {}


def _declares(line: str, name: str) -> bool:
    """As a definition, a variable, or a function's parameter."""
    parameter = rf"\b(def|function|fn|func)\b.*[(,]\s*\**{name}\b"
    return bool(re.search(rf"{_DECLARING}{name}\b|^\s*{name}\s*(:|=[^=])|{parameter}", line))
