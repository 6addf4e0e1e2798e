"""Finding the indexed runs of lines again in a file as it is now."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from reviewstate.model.turns import LineRun
from reviewstate.turns.line_index import BLANK, EDGE, SECRET, hash_of, is_common, statements_in
from reviewstate.vcs.diff import Lines

_MOST_PLACES = 50


class Match(NamedTuple):
    """A stretch of a run that stands in the file."""

    # Each of its lines: the index in the run, and that in the file.
    lines: list[tuple[int, int]]
    # How many lines agree, with those around the run.
    length: int


class HashedFile:
    """A file's lines, ready to be compared with many runs."""

    def __init__(self, lines: Lines) -> None:
        self.hashes = list(map(hash_of, lines))
        # Those that are not blank, between the two edges: each with its index and its hash.
        worded = [(index, each) for index, each in enumerate(self.hashes) if each != BLANK]
        self._worded = [(-1, EDGE), *worded, (len(lines), EDGE)]
        self._places: defaultdict[int, list[int]] = defaultdict(list)
        for place, (_, each) in enumerate(self._worded):
            self._places[each].append(place)
        self.distinctive = {each for index, each in worded if not is_common(lines[index])}
        self.statements: defaultdict[int, list[range]] = defaultdict(list)
        for first, length, each in statements_in(lines):
            self.statements[each].append(range(first, first + length))

    def matches(self, run: LineRun) -> Iterator[Match]:
        """Yield the places at which part of a run is recognised.

        That takes a distinctive line. A run that has none must stand whole between its neighbours.
        """
        own = [
            (index, each if each == SECRET else abs(each)) for index, each in enumerate(run.lines)
        ]
        own = [(index, each) for index, each in own if each != BLANK]
        wanted = [(-1, run.before), *own, (len(run.lines), run.after)]
        anchors = [at for at, (_, each) in enumerate(own, 1) if each in self.distinctive]
        seen: set[tuple[int, int]] = set()
        for anchor in anchors or self._rarest(wanted):
            places = self._places.get(wanted[anchor][1], [])
            for place in places[:_MOST_PLACES]:
                if (anchor, place) in seen:
                    continue
                agreeing = self._extend(wanted, anchor, place)
                seen.update(agreeing)
                # Of equal lines, only its surroundings can say which is the run's.
                needed = min(len(places), 2) if anchors else len(wanted)
                if len(agreeing) >= needed:
                    pairs = [(wanted[one][0], self._worded[other][0]) for one, other in agreeing]
                    yield Match(self._with_blank_lines(run, pairs), len(agreeing))

    def rewrapped(self, run: LineRun) -> Iterator[range]:
        """Yield the lines of each statement of a run that a formatter has split or joined."""
        statements = {each for _, _, each in run.statements}
        for each in statements.union(line for line in run.lines if line > 0):
            found = list(self.statements.get(each, []))
            places = self._places.get(each, [])
            found += [range(self._worded[at][0], self._worded[at][0] + 1) for at in places]
            if len(found) == 1 and (each in statements or len(found[0]) > 1):
                yield found[0]

    def _rarest(self, wanted: list[tuple[int, int]]) -> list[int]:
        """Choose the line to look for, as a list of one or none."""
        known = [at for at, (_, each) in enumerate(wanted) if each != SECRET]
        return sorted(known, key=lambda at: len(self._places.get(wanted[at][1], [])))[:1]

    def _extend(
        self, wanted: list[tuple[int, int]], anchor: int, place: int
    ) -> list[tuple[int, int]]:
        """Go both ways from a pair of equal lines, for as long as the lines agree."""
        pairs = [(anchor, place)]
        for step in (-1, 1):
            one, other = anchor + step, place + step
            while 0 <= one < len(wanted) and 0 <= other < len(self._worded):
                if wanted[one][1] not in (SECRET, self._worded[other][1]):
                    break
                pairs.append((one, other))
                one, other = one + step, other + step
        return pairs

    def _with_blank_lines(
        self, run: LineRun, pairs: list[tuple[int, int]]
    ) -> list[tuple[int, int]]:
        """Keep the pairs that are the run's own lines, and add the blank lines beside them all."""

        def is_inside(one: int, other: int) -> bool:
            return 0 <= one < len(run.lines) and 0 <= other < len(self.hashes)

        found = {one: other for one, other in pairs if is_inside(one, other)}
        for start in sorted(pairs, key=lambda pair: pair[0] not in found):
            for step in (1, -1):
                one, other = start[0] + step, start[1] + step
                while is_inside(one, other) and run.lines[one] == self.hashes[other] == BLANK:
                    found.setdefault(one, other)
                    one, other = one + step, other + step
        return list(found.items())
