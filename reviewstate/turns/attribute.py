"""Whose work the change to one file is."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from reviewstate.model.files import File, is_same
from reviewstate.turns.activity import EditCall, in_whole_lines, written_by
from reviewstate.turns.authorship import Author, Evidence, share_out
from reviewstate.turns.versions import Versions
from reviewstate.vcs.diff import Lines, distance, gained, have_words
from reviewstate.vcs.history import Delta

_CONFLICT_MARKER = re.compile(rb"(<{7}|={7}|>{7}|\|{7})(\s|$)")


class Clues(NamedTuple):
    """All that is known of who may have changed one file."""

    own_calls: Sequence[EditCall] = ()
    other_calls: Sequence[EditCall] = ()
    own_commits: Sequence[Delta] = ()
    # Others' work that is known to have come: by git's moves, or by another session's edits.
    arrivals: Sequence[Delta] = ()
    neighbours: Sequence[Delta] = ()
    # Others' work that may have been picked, squashed or popped.
    borrowed: Sequence[Delta] = ()
    # The versions that are in conflict: the base, ours and theirs.
    conflict: Sequence[File] = ()
    # A shell command of this session named the file.
    is_named: bool = False
    # This session may have made the commits itself.
    used_git: bool = False


def attribute(versions: Versions, path: str, start: File, end: File, clues: Clues) -> Delta | None:
    """Return the file without this session's work, and without only its certain part.

    Returns None if the session had no part in the change.
    """
    attribution = _Attribution(versions, path, end, clues)
    expected = attribution.with_others_work(start)
    if is_same(expected, end):
        return None
    before, after = versions.lines(path, expected), versions.lines(path, end)
    if before is None or after is None or before == after:
        author = attribution.sole_author(ignoring_text=True)
        if author == Author.OTHER:
            return None
        return Delta(expected, expected if author == Author.OWN else end)
    evidence = attribution.evidence(before, after)
    old, uncertain = share_out(before, after, evidence, attribution.sole_author())
    if old == after:
        return None

    def version(lines: Lines) -> File:
        if lines == before:
            return expected
        if lines == after:
            return end
        return versions.make(expected.mode or end.mode, lines)

    return Delta(version(old), version(uncertain))


def part_taken(versions: Versions, path: str, work: Delta, end: File) -> File:
    """Return `work.old` with as much of the work as `end` has. The rest may have gone elsewhere."""
    old, new, final = (versions.lines(path, file) for file in (*work, end))
    if old is None or new is None or final is None or is_same(*work):
        return work.new
    shown = Evidence.of_versions(Author.OTHER, old, new)
    taken, _ = share_out(old, final, [shown], Author.UNCERTAIN)
    if taken == new:
        return work.new
    if taken == old:
        return work.old
    return versions.make(work.new.mode or end.mode, taken)


class _Attribution:
    """The clues to one file, whose present version is `end`."""

    def __init__(self, versions: Versions, path: str, end: File, clues: Clues) -> None:
        self.versions = versions
        self.path = path
        self.end = end
        self.clues = clues
        # In one millisecond, others come first, or writing a whole file would claim their lines.
        calls = [(call, Author.OTHER) for call in clues.other_calls]
        calls += [(call, Author.OWN) for call in clues.own_calls]
        calls.sort(key=lambda each: each[0].at)
        self.written = [(author, written_by(call.text, call.spelled)) for call, author in calls]

    def with_others_work(self, start: File) -> File:
        """Make in `start` those of others' changes that bring it closer to the file as it is."""
        expected = start
        for delta in self.clues.arrivals:
            expected = self._closer(expected, delta, wholly=False)
            # Whatever became of our side in a merge, the file is now just as it came.
            if is_same(self.versions.like_on_disk(self.path, delta.new, self.end), self.end):
                expected = self.end
        expected = self._less_own_commits(start, expected)
        for delta in self.clues.neighbours:
            expected = self._closer(expected, delta, wholly=False)
        borrowed = [delta for delta in self.clues.borrowed if not self._is_own_writing(delta)]
        while borrowed:
            tried = [(self._closer(expected, delta, wholly=True), delta) for delta in borrowed]
            tried = [each for each in tried if each[0] != expected]
            if not tried:
                break
            expected, delta = min(tried, key=lambda each: self._distance(each[0]))
            borrowed.remove(delta)
        return expected

    def evidence(self, start: Lines, end: Lines) -> list[Evidence]:
        """List who is known to have written what, the best source first: tool calls, then git."""
        clues = self.clues
        authors = [author for author, written in self.written if written]
        calls = [written for _, written in self.written if written]
        replayed = in_whole_lines(calls, b"".join(start).decode(errors="replace"))
        found = list(map(Evidence, authors, replayed))
        own = self._of_deltas(Author.OWN if clues.used_git else Author.UNCERTAIN, clues.own_commits)
        if clues.conflict:
            base, ours, theirs = clues.conflict
            markers = [line for line in end if _CONFLICT_MARKER.match(line)]
            found.append(Evidence.of_versions(Author.OTHER, [], markers))
            found += self._of_deltas(Author.OTHER, [Delta(base, theirs)])
            # In a rebase or a popped stash, ours is the side that came in.
            found += own + self._of_deltas(Author.OTHER, [Delta(base, ours)])
        found += self._of_deltas(Author.OTHER, clues.neighbours)
        return found + own + self._of_deltas(Author.OTHER, clues.arrivals)

    def sole_author(self, ignoring_text: bool = False) -> Author:
        """Say whose the unexplained lines are: the one party's whose calls do not show its text."""
        silent = {author for author, written in self.written if ignoring_text or not written}
        if silent == {Author.OWN} or (ignoring_text and self._is_own_commit()):
            return Author.OWN
        if silent == {Author.OTHER} and not self.clues.is_named:
            return Author.OTHER
        return Author.UNCERTAIN

    def _is_own_commit(self) -> bool:
        return self.clues.used_git and bool(self.clues.own_commits)

    def _closer(self, expected: File, delta: Delta, wholly: bool) -> File:
        """Make a change in `expected`, unless that leads away from the file as it is."""
        base, tip = (self.versions.like_on_disk(self.path, file, self.end) for file in delta)
        merged, _ = self.versions.transplant(self.path, base, tip, expected)
        if is_same(merged, self.end):
            return self.end
        before, after = (self.versions.lines(self.path, file) for file in (expected, merged))
        if before is None or after is None:
            return expected
        # A line that is here already does not come a second time.
        final = self.versions.lines(self.path, self.end) or []
        doubled = gained(before, after) & gained(final, after)
        if have_words(doubled.keys() & before):
            return expected
        progress = self._distance(expected) - self._distance(merged)
        if wholly and not progress == distance(before, after) > 0:
            return expected
        return merged if progress >= 0 else expected

    def _less_own_commits(self, start: File, expected: File) -> File:
        """What this session committed is its own also when it comes back from a remote."""
        if not self.clues.own_commits or expected == start:
            return expected
        before, after = (self.versions.lines(self.path, file) for file in (start, expected))
        if before is None or after is None:
            ends = (
                self.versions.like_on_disk(self.path, d.new, self.end)
                for d in self.clues.own_commits
            )
            return start if any(is_same(each, expected) for each in ends) else expected
        own = self._of_deltas(Author.OWN, self.clues.own_commits)
        theirs, _ = share_out(before, after, own, Author.OTHER)
        if theirs == after:
            return expected
        if theirs == before:
            return start
        return self.versions.make(expected.mode or start.mode, theirs)

    def _is_own_writing(self, delta: Delta) -> bool:
        """The agent may well write by itself what some branch also has."""
        old, new = (self.versions.lines(self.path, file) for file in delta)
        typed = {
            line.strip()
            for author, written in self.written
            if author == Author.OWN and written
            for line in written.added
        }
        added = {line.decode(errors="replace").strip() for line in gained(old or [], new or [])}
        return bool(added) and added <= typed and not self.clues.used_git

    def _of_deltas(self, author: Author, deltas: Sequence[Delta]) -> list[Evidence]:
        sides = [[self.versions.lines(self.path, file) for file in delta] for delta in deltas]
        return [Evidence.of_versions(author, old or [], new or []) for old, new in sides]

    def _distance(self, file: File) -> int:
        if is_same(file, self.end):
            return 0
        lines, end = (self.versions.lines(self.path, each) for each in (file, self.end))
        if lines is None or end is None:
            return 1
        return distance(lines, end)
