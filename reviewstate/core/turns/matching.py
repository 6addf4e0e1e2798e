"""Finding the lines that two versions share, in about linear time. difflib alone is quadratic."""

from bisect import bisect_left
from collections import Counter

Pairs = list[tuple[int, int]]

# The largest product of two lengths that difflib is given.
_SMALL = 90_000
# Where no single line is unique, as in a table of numbers, a run of lines still is.
_WIDTHS = (1, 4, 16)
_DEEPEST = 8


def shared(old: list[bytes], new: list[bytes], depth: int = 0) -> Pairs:
    """Pair the indexes of the lines that stayed, in order."""
    shorter = min(len(old), len(new))
    head = next((n for n in range(shorter) if old[n] != new[n]), shorter)
    tail = next((n for n in range(shorter - head) if old[~n] != new[~n]), shorter - head)
    middle = _in_middle(old[head : len(old) - tail], new[head : len(new) - tail], depth)
    return [
        *((n, n) for n in range(head)),
        *((head + one, head + other) for one, other in middle),
        *((len(old) - n, len(new) - n) for n in range(tail, 0, -1)),
    ]


def _in_middle(old: list[bytes], new: list[bytes], depth: int) -> Pairs:
    if set(old).isdisjoint(new):
        return []
    if len(old) * len(new) <= _SMALL:
        from difflib import SequenceMatcher  # a change in one place can do without

        blocks = SequenceMatcher(None, old, new).get_matching_blocks()
        return [(one + n, other + n) for one, other, size in blocks for n in range(size)]
    anchors = next(filter(None, (_anchors(old, new, width) for width in _WIDTHS)), None)
    if anchors is None or depth == _DEEPEST:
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
