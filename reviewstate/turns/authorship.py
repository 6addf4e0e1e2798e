"""Sharing out the changed lines of one file, by what is known of who wrote what."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from itertools import islice

from reviewstate.turns.activity import Written
from reviewstate.vcs.diff import LineEdit, Lines, diff

_WORD = re.compile(r"\w+")


class Author(Enum):
    """Whose a line is, from the view of one session."""

    OWN = auto()
    OTHER = auto()
    UNCERTAIN = auto()


class Evidence:
    """Lines that one party is known to have put in or taken out."""

    def __init__(self, author: Author, written: Written) -> None:
        self.author = author
        self.whole = written.whole
        added, removed = Counter(map(_key, written.added)), Counter(map(_key, written.removed))
        # An edit repeats the lines around it on both sides.
        self.added = added - removed
        self.removed = removed - added
        self.unclaimed = Counter(self.added)
        self.kept = added.keys() if written.whole else added.keys() & removed.keys()
        self.lines = written.added
        # The words of the lines that it wrote and that the file does not have in that form.
        self.words = ""

    @classmethod
    def of_versions(cls, author: Author, old: Iterable[bytes], new: Iterable[bytes]) -> "Evidence":
        """Make the evidence of a change from one version to another."""
        before, after = Counter(old), Counter(new)
        added, removed = (after - before).elements(), (before - after).elements()
        return cls(author, Written(list(map(_text, added)), list(map(_text, removed))))

    def compare(self, present: set[str], moved: set[str]) -> None:
        """Take account of the lines that the file has, and of those that moved or were indented."""
        for key in moved & self.kept:
            self.added[key] += 1
            self.removed[key] += 1
            self.unclaimed[key] += 1
        missing = " ".join(line for line in self.lines if _key(line) not in present)
        self.words = f" {' '.join(_WORD.findall(missing))} "

    def removes(self, key: str) -> bool:
        """Tell whether this party took out a line."""
        return key in self.removed or (self.whole and key not in self.added)


def share_out(
    start: Lines, end: Lines, evidence: Sequence[Evidence], otherwise: Author
) -> tuple[Lines, Lines]:
    """Return `end` without this session's changes, and without only its certain ones.

    Of two parties that show a line, the first in `evidence` is its author.
    """
    edits = diff(start, end)
    repeats = Counter(_key(_text(line)) for edit in edits for line in edit.added)
    present = {_key(_text(line)) for line in end}
    moved = repeats.keys() & {_key(_text(line)) for edit in edits for line in edit.removed}
    for each in evidence:
        each.compare(present, moved)
    old: Lines = []
    uncertain: Lines = []
    at = 0
    for edit in edits:
        unchanged = start[at : edit.old_start - 1]
        at = edit.old_start - 1 + len(edit.removed)
        writers = _writers(edit, evidence, repeats, otherwise)
        removers = _removers(edit, writers, evidence, otherwise)
        old += unchanged + _made_by({Author.OTHER}, edit, writers, removers)
        uncertain += unchanged + _made_by({Author.OTHER, Author.UNCERTAIN}, edit, writers, removers)
    return old + start[at:], uncertain + start[at:]


def _made_by(
    authors: set[Author], edit: LineEdit, writers: list[Author], removers: list[Author]
) -> Lines:
    """The lines in an edit's place if only these authors had made their part of it."""
    restored = (line for line, by in zip(edit.removed, removers, strict=True) if by not in authors)
    lines: Lines = []
    for line, writer in zip(edit.added, writers, strict=True):
        if writer in authors:
            lines.append(line)
        else:  # an old line comes back where the line that replaced it stood
            lines += islice(restored, 1)
    return [*lines, *restored]


def _writers(
    edit: LineEdit, evidence: Sequence[Evidence], repeats: Counter[str], otherwise: Author
) -> list[Author]:
    keys = [_key(_text(line)) for line in edit.added]
    found: list[Author | None] = [None] * len(keys)
    # Lines that are written once come first, so that blank and repeated ones can follow them.
    for index, key in enumerate(keys):
        if repeats[key] == 1 and _WORD.search(key):
            found[index] = _writer(edit, index, evidence) or otherwise
    for index, key in enumerate(keys):
        if found[index] is not None:
            continue
        beside = found[index - 1] if index else next(filter(None, found), None)
        shown = any(each.author == beside and key in each.added for each in evidence)
        if beside and (shown or not _WORD.search(key)):
            found[index] = beside
        else:
            found[index] = _writer(edit, index, evidence) or otherwise
    return [author or otherwise for author in found]


def _writer(edit: LineEdit, index: int, evidence: Sequence[Evidence]) -> Author | None:
    text = _text(edit.added[index])
    key = _key(text)
    for each in evidence:
        if each.unclaimed[key] > 0:
            each.unclaimed[key] -= 1
            return each.author
    # A formatter may have split or joined what the agent wrote.
    words = " ".join(_WORD.findall(text))
    if words and any(e.author == Author.OWN and f" {words} " in e.words for e in evidence):
        return Author.OWN
    return None


def _removers(
    edit: LineEdit, writers: list[Author], evidence: Sequence[Evidence], otherwise: Author
) -> list[Author]:
    # What is replaced by one author's lines alone comes back with them, whoever removed it first.
    possible = [each for each in evidence if not writers or each.author in writers]
    removers = []
    for index, line in enumerate(edit.removed):
        key = _key(_text(line))
        remover = next((each.author for each in possible if each.removes(key)), None)
        if remover is None and writers:
            remover = writers[min(index, len(writers) - 1)]
        removers.append(remover)
    # A file that is written whole does not show that it lost one of several equal lines.
    rewriters = (each.author for each in possible if each.whole and each.author in removers)
    rest = next(rewriters, otherwise)
    return [remover or rest for remover in removers]


def _text(line: bytes) -> str:
    return line.decode(errors="replace")


def _key(line: str) -> str:
    """A line without what formatters change."""
    return "".join(line.split()).replace("'", '"')
