"""Comparing versions of a file line by line, and carrying an edit from one over to another."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher

from reviewstate.core.files.hunks import Edit

Lines = list[bytes]


def diff(old: Lines, new: Lines) -> list[Edit]:
    """List the edits that lead from one version to the other."""
    shorter = min(len(old), len(new))
    # Most edits are small, and difflib is slow on the long stretches around them.
    head = next((n for n in range(shorter) if old[n] != new[n]), shorter)
    tail = next((n for n in range(shorter - head) if old[~n] != new[~n]), shorter - head)
    one, other = old[head : len(old) - tail], new[head : len(new) - tail]
    return [
        Edit(head + old_start + 1, one[old_start:old_end], head + start + 1, other[start:end])
        for kind, old_start, old_end, start, end in SequenceMatcher(None, one, other).get_opcodes()
        if kind != "equal"
    ]


def positions(old: Lines, new: Lines) -> dict[int, int]:
    """Map the index of each old line that is still there to its new index."""
    found = {}
    at = shift = 0
    for edit in diff(old, new):
        found.update({index: index + shift for index in range(at, edit.old_start - 1)})
        at = edit.old_start - 1 + len(edit.removed)
        shift += len(edit.added) - len(edit.removed)
    return found | {index: index + shift for index in range(at, len(old))}


def gained(old: Sequence[bytes], new: Sequence[bytes]) -> Counter[bytes]:
    """Count the lines that `new` has more of, wherever they are."""
    return Counter(new) - Counter(old)


def distance(one: Lines, other: Lines) -> int:
    """Count the lines that only one of two versions has."""
    return gained(one, other).total() + gained(other, one).total()


def join(lines: Lines) -> bytes:
    """Make a file of lines. One that was the last, and had no ending, may be so no longer."""
    return b"".join([*_ended(lines)[:-1], *lines[-1:]])


def bare(lines: Lines) -> Lines:
    """Take off the line endings, which can change while a line stays the same."""
    return [line.rstrip(b"\r\n") for line in lines]


def transplant(base: Lines, tip: Lines, onto: Lines) -> tuple[Lines, bool]:
    """Make in `onto` the edits that lead from `base` to `tip`, and say if all of them fitted.

    Where `onto` has other changes to the same lines, those stay, and what is left is edited.
    """
    if onto == base:
        return tip, True
    if len(_endings(base)) == len(_endings(onto)) == 1 and _endings(base) != _endings(onto):
        (ending,) = _endings(onto)
        base, tip = (_converted(lines, ending) for lines in (base, tip))
    graft = _Graft(_ended(base), _ended(onto))
    fitted = [graft.make(edit) for edit in diff(graft.base, _ended(tip))]
    lines = graft.result()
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


class _Graft:
    def __init__(self, base: Lines, onto: Lines) -> None:
        self.base = base
        self.onto = onto
        self.where = positions(base, onto)
        self.taken = set(self.where.values())
        self.dropped: set[int] = set()
        self.inserted: defaultdict[int, Lines] = defaultdict(list)

    def make(self, edit: Edit) -> bool:
        start = edit.old_start - 1
        stop = start + len(edit.removed)
        where = self.where
        low = next((where[n] + 1 for n in reversed(range(start)) if n in where), 0)
        high = next((where[n] for n in range(stop, len(self.base)) if n in where), len(self.onto))
        found = [where[n] for n in range(start, stop) if n in where] or self._moved(edit.removed)
        if found:
            self.dropped.update(found)
            self.inserted[found[0]] += edit.added
            return len(edit.removed) == len(found) == found[-1] - found[0] + 1
        between = self.onto[low:high]
        if edit.added and _index(edit.added, between) is not None:  # it has been made already
            return True
        if edit.removed:
            return not between and not edit.added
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

    def _moved(self, lines: Lines) -> list[int]:
        if not any(line.strip() for line in lines):
            return []
        free = [b"" if n in self.taken else line for n, line in enumerate(self.onto)]
        start = _index(lines, free)
        if start is None:
            return []
        found = list(range(start, start + len(lines)))
        self.taken.update(found)
        return found


def _index(part: Lines, whole: Lines) -> int | None:
    starts = (n for n, line in enumerate(whole) if line == part[0])
    return next((n for n in starts if whole[n : n + len(part)] == part), None)
