"""A file's lines over a series of changes, each with who added it and who removed it."""

from collections.abc import Collection, Sequence
from enum import Enum, auto
from typing import NamedTuple

from reviewstate.vcs.diff import LineEdit, Lines, positions


class Author(Enum):
    """Who changed a line, from the view of one session."""

    # It was there at the start.
    NOBODY = auto()
    OWN = auto()
    OTHER = auto()
    UNCERTAIN = auto()


class AuthoredEdit(NamedTuple):
    """An edit, with the author of each line that it removes and adds."""

    edit: LineEdit
    removers: Sequence[Author]
    adders: Sequence[Author]


class _WovenLine(NamedTuple):
    text: bytes
    added_by: Author
    removed_by: Author | None = None


def made_by(author: Author, edit: LineEdit) -> AuthoredEdit:
    """Give all of an edit to one author."""
    return AuthoredEdit(edit, [author] * len(edit.removed), [author] * len(edit.added))


class Weave:
    """Every line that a file has had, in order, so that any author's changes can be left out."""

    def __init__(self, lines: Lines) -> None:
        self._lines = [_WovenLine(line, Author.NOBODY) for line in lines]

    @property
    def authors(self) -> list[Author]:
        """Who added each line that is there now."""
        return [line.added_by for line in self._lines if line.removed_by is None]

    def without(self, authors: Collection[Author] = ()) -> Lines:
        """Return the file as it would be if these authors had changed nothing."""
        return [
            line.text
            for line in self._lines
            if line.added_by not in authors
            if line.removed_by is None or line.removed_by in authors
        ]

    def apply(self, edits: Sequence[AuthoredEdit]) -> None:
        """Make edits that all count lines in the file as it is now."""
        present = [index for index, line in enumerate(self._lines) if line.removed_by is None]
        bounds = [-1, *present, len(self._lines)]
        limit = len(self._lines)
        for each in reversed(edits):
            # From after the line that stays before it, to the next that stays or the next edit.
            start = bounds[each.edit.old_start - 1] + 1
            stretch = slice(start, min(limit, bounds[each.edit.old_stop]))
            self._lines[stretch] = _edited(self._lines[stretch], each)
            limit = start


def _edited(stretch: list[_WovenLine], change: AuthoredEdit) -> list[_WovenLine]:
    """Remove the lines of a stretch that are there, and add the edit's own."""
    added = list(map(_WovenLine, change.edit.added, change.adders))
    coming_back = _coming_back(stretch, change)
    removers = iter(change.removers)
    result = []
    done = 0
    for index, line in enumerate(stretch):
        if index in coming_back:
            result += added[done : coming_back[index]]
            done = coming_back[index] + 1
            line = line._replace(removed_by=None)
        elif line.removed_by is None:
            line = line._replace(removed_by=next(removers))
        result.append(line)
    result += added[done:]
    if any((line.added_by, line.removed_by) == (Author.OWN, Author.OTHER) for line in result):
        # Another has built on this session's edit, so what that replaced cannot simply come back.
        result = [_doubted(line) for line in result]
    return result


def _coming_back(stretch: list[_WovenLine], change: AuthoredEdit) -> dict[int, int]:
    """Pair removed lines with the added ones that only put them back, by their indexes."""
    undoable = {Author.OWN, Author.UNCERTAIN}
    if Author.OWN not in change.adders:  # its own call that reverts another's is a change
        undoable.add(Author.OTHER)
    gone = [
        index
        for index, line in enumerate(stretch)
        if line.removed_by in undoable and line.added_by in (Author.NOBODY, Author.OTHER)
    ]
    pairs = positions([stretch[index].text for index in gone], change.edit.added)
    return {gone[one]: other for one, other in pairs.items()}


def _doubted(line: _WovenLine) -> _WovenLine:
    if line.removed_by == Author.OWN and line.added_by != Author.OWN:
        return line._replace(removed_by=Author.UNCERTAIN)
    return line
