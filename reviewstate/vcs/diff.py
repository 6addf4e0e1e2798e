"""The line diff. It takes about linear time, where difflib alone is quadratic."""

import io
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

Lines = list[bytes]
Pairs = list[tuple[int, int]]

# The largest product of two lengths that difflib is given.
_SMALL = 90_000

# Where no single line is unique, as in a table of numbers, a run of lines still is.
_WIDTHS = (1, 4, 16)
_DEEPEST = 8


class LineEdit(NamedTuple):
    """A run of removed lines, and the lines in their place. Lines count from 1."""

    old_start: int
    removed: list[bytes]
    new_start: int
    added: list[bytes]

    @property
    def old_stop(self) -> int:
        """The number of the first old line after the removed ones."""
        return self.old_start + len(self.removed)

    @property
    def written(self) -> range:
        """The numbers of the added lines."""
        return range(self.new_start, self.new_start + len(self.added))


def diff(old: Lines, new: Lines) -> list[LineEdit]:
    """List the edits that lead from one version to the other."""
    edits = []
    old_at = new_at = 0
    for one, other in [*shared(old, new), (len(old), len(new))]:
        if one > old_at or other > new_at:
            edits.append(LineEdit(old_at + 1, old[old_at:one], new_at + 1, new[new_at:other]))
        old_at, new_at = one + 1, other + 1
    return edits


def positions(old: Lines, new: Lines) -> dict[int, int]:
    """Map the index of each old line that is still there to its new index."""
    return dict(shared(old, new))


def gained(old: Sequence[bytes], new: Sequence[bytes]) -> Counter[bytes]:
    """Count the lines that `new` has more of, wherever they are."""
    return Counter(new) - Counter(old)


def distance(one: Lines, other: Lines) -> int:
    """Count the lines that only one of two versions has."""
    return gained(one, other).total() + gained(other, one).total()


def have_words(lines: Iterable[bytes]) -> bool:
    """Tell whether any of these lines is more than white space and punctuation."""
    return any(re.search(rb"\w", line) for line in lines)


def bare(lines: Lines) -> Lines:
    """Take off the line endings, which can change while a line stays the same."""
    return [line.rstrip(b"\r\n") for line in lines]


def shared(old: list[bytes], new: list[bytes], depth: int = 0) -> Pairs:
    """Pair the indexes of the lines that stayed, in order."""
    shorter = min(len(old), len(new))
    head = 0
    while head < shorter and old[head] == new[head]:
        head += 1
    tail = 0
    while tail < shorter - head and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    middle = _in_middle(old[head : len(old) - tail], new[head : len(new) - tail], depth)
    return [
        *((n, n) for n in range(head)),
        *((head + one, head + other) for one, other in middle),
        *((len(old) - n, len(new) - n) for n in range(tail, 0, -1)),
    ]


def _in_middle(old: list[bytes], new: list[bytes], depth: int) -> Pairs:
    """Pair the lines of two versions that neither start nor end alike."""
    if set(old).isdisjoint(new):
        return []
    if len(old) * len(new) <= _SMALL:
        from difflib import SequenceMatcher  # a change in one place can do without

        blocks = SequenceMatcher(None, old, new).get_matching_blocks()
        return [(one + n, other + n) for one, other, size in blocks for n in range(size)]
    for width in _WIDTHS:
        if anchors := _anchors(old, new, width):
            break
    if not anchors or depth == _DEEPEST:
        return []
    pairs: Pairs = []
    old_at = new_at = 0
    for one, other in [*anchors, (len(old), len(new))]:
        if one > old_at and other > new_at:
            between = shared(old[old_at:one], new[new_at:other], depth + 1)
            pairs += [(old_at + a, new_at + b) for a, b in between]
        pairs.append((one, other))
        old_at, new_at = one + 1, other + 1
    return pairs[:-1]


def _anchors(old: list[bytes], new: list[bytes], width: int) -> Pairs:
    """Pair the runs of lines that each version has once, as patience diff does."""
    places = _unique_runs(new, width)
    runs = _unique_runs(old, width).items()
    return _longest_ascending([(at, places[run]) for run, at in runs if run in places])


def _unique_runs(lines: list[bytes], width: int) -> dict[tuple[bytes, ...], int]:
    runs = list(zip(*(lines[n:] for n in range(width)), strict=False))
    counts = Counter(runs)
    return {run: at for at, run in enumerate(runs) if counts[run] == 1}


def _longest_ascending(pairs: Pairs) -> Pairs:
    ends: list[int] = []
    lengths = []
    for _, other in pairs:
        length = bisect_left(ends, other)
        ends[length : length + 1] = [other]
        lengths.append(length)
    chosen: Pairs = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - len(chosen) - 1:
            chosen.append(pair)
    return chosen[::-1]


def split_lines(data: bytes) -> list[bytes]:
    """Split where git does, at line feeds alone, and keep them."""
    return io.BytesIO(data).readlines()


def follow(line: int, edits: list[LineEdit]) -> range:
    """Say where an old line is after the edits: at one line, or among those that replaced it."""
    shift = 0
    for edit in edits:
        if line < edit.old_start:
            break
        if line < edit.old_stop:
            return edit.written
        shift += len(edit.added) - len(edit.removed)
    return range(line + shift, line + shift + 1)
