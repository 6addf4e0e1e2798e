"""Carrying an edit from one version of a file over to another."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator

from reviewstate.vcs.diff import LineEdit, Lines, bare, diff, positions

_MOST_CANDIDATES = 200


def join(lines: Lines) -> bytes:
    """Make a file of lines. One that was the last, and had no ending, may be so no longer."""
    return b"".join([*_ended(lines)[:-1], *lines[-1:]])


def transplant(base: Lines, tip: Lines, onto: Lines, strict: bool = False) -> tuple[Lines, bool]:
    """Make in `onto` the edits that lead from `base` to `tip`, and say if all of them fitted.

    Where `onto` has other changes to the same lines, those stay, and what is left is edited.
    With `strict`, equal lines in other surroundings are not taken for the ones to edit.
    """
    if onto == base:
        return tip, True
    if len(_endings(base)) == len(_endings(onto)) == 1 and _endings(base) != _endings(onto):
        (ending,) = _endings(onto)
        base, tip = (_converted(lines, ending) for lines in (base, tip))
    merge = _Merge(_ended(base), _ended(onto), strict)
    fitted = [merge.make(edit) for edit in diff(merge.base, _ended(tip))]
    lines = merge.result()
    # A line that had no ending has none again, if it is still the last.
    lasts = onto[-1:] if base[-1:] == tip[-1:] else tip[-1:] + onto[-1:]
    for last in lasts:
        if bare([last]) == bare(lines[-1:]):
            return [*lines[:-1], last], all(fitted)
    return lines, all(fitted)


def _endings(lines: Lines) -> set[bytes]:
    ended = (line for line in lines if line.endswith(b"\n"))
    return {b"\r\n" if line.endswith(b"\r\n") else b"\n" for line in ended}


def _converted(lines: Lines, ending: bytes) -> Lines:
    return [line.replace(b"\r\n", b"\n").replace(b"\n", ending) for line in lines]


def _ended(lines: Lines) -> Lines:
    """Give each line an ending, like that of the first."""
    (ending,) = _endings(lines[:1]) or {b"\n"}
    return [line if line.endswith(b"\n") else line + ending for line in lines]


class _Merge:
    """`onto`, with the edits of `base` that have been made in it so far."""

    def __init__(self, base: Lines, onto: Lines, strict: bool) -> None:
        self.strict = strict
        self.base = base
        self.onto = onto
        # The index in `onto` of each line of `base` that is still there.
        self.where = positions(base, onto)
        self.taken = set(self.where.values())
        self.stayed = list(self.where)
        self.places: defaultdict[bytes, list[int]] = defaultdict(list)
        for index, line in enumerate(onto):
            self.places[line].append(index)
        self.dropped: set[int] = set()
        self.inserted: defaultdict[int, Lines] = defaultdict(list)

    def make(self, edit: LineEdit) -> bool:
        """Make one edit as far as it can be made, and say whether all of it fitted."""
        start = edit.old_start - 1
        stop = start + len(edit.removed)
        where = self.where
        low, high = self._gap(start, stop)
        found = [where[n] for n in range(start, stop) if n in where]
        if not found and not self.strict:
            found = self._moved(edit.removed)
        if found:
            if self.strict and self._is_among_new_lines(start, stop, found):
                return False
            self.dropped.update(found)
            self.inserted[found[0]] += edit.added
            return len(edit.removed) == len(found) == found[-1] - found[0] + 1
        if edit.added and any(self._occurrences(edit.added, low, high)):  # it is made already
            return True
        if edit.removed:
            is_gone = low >= high and not edit.added
            return is_gone and not (self.strict and self._moved(edit.removed))
        follows_its_line = start == 0 or start - 1 in where
        precedes_its_line = start == len(self.base) or start in where
        self.inserted[low if follows_its_line else high] += edit.added
        return follows_its_line or precedes_its_line

    def result(self) -> Lines:
        lines = []
        for index, line in enumerate(self.onto):
            lines += self.inserted.get(index, [])
            if index not in self.dropped:
                lines.append(line)
        return lines + self.inserted[len(self.onto)]

    def _is_among_new_lines(self, start: int, stop: int, found: list[int]) -> bool:
        """Tell whether a single line has gained lines on both sides, and so may be another one."""
        if len(found) > 1:
            return False
        low, high = self._gap(start, stop)
        before, after = bisect_left(self.stayed, start), bisect_left(self.stayed, stop)
        low_in_base = self.stayed[before - 1] + 1 if before else 0
        high_in_base = self.stayed[after] if after < len(self.stayed) else len(self.base)
        return found[0] - low > start - low_in_base and high - found[0] - 1 > high_in_base - stop

    def _gap(self, start: int, stop: int) -> tuple[int, int]:
        """The stretch of `onto` between the nearest lines around an edit that are still there."""
        before, after = bisect_left(self.stayed, start), bisect_left(self.stayed, stop)
        low, high = 0, len(self.onto)
        if before:
            low = self.where[self.stayed[before - 1]] + 1
        if after < len(self.stayed):
            high = self.where[self.stayed[after]]
        return low, high

    def _moved(self, lines: Lines) -> list[int]:
        if not any(line.strip() for line in lines):
            return []
        for found in self._occurrences(lines, 0, len(self.onto)):
            if self.taken.isdisjoint(found):
                self.taken.update(found)
                return list(found)
        return []

    def _occurrences(self, lines: Lines, low: int, high: int) -> Iterator[range]:
        """Yield the places between two indexes at which `onto` has these lines."""
        offset = min(range(len(lines)), key=lambda n: len(self.places[lines[n]]))
        places = self.places[lines[offset]]
        first = bisect_left(places, low + offset)
        for place in places[first : first + _MOST_CANDIDATES]:
            found = range(place - offset, place - offset + len(lines))
            if found.stop <= high and self.onto[found.start : found.stop] == lines:
                yield found
