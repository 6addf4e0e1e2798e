"""The part of a file's change that git only brought: by a pull, a switch, a pick or a stash."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from reviewstate.model.files import File, is_same
from reviewstate.turns.versions import Versions
from reviewstate.turns.weave import Author, AuthoredEdit, Weave
from reviewstate.vcs.diff import LineEdit, Lines, bare, diff, distance, gained, have_words
from reviewstate.vcs.history import Delta

_CONFLICT_MARKER = re.compile(rb"(<{7}|={7}|>{7}|\|{7})(\s|$)")


class GitWork(NamedTuple):
    """What git has done to one file since the baseline."""

    # The commits that were made here.
    own_commits: Sequence[Delta] = ()
    # Others' work that is known to have come, because HEAD moved.
    incoming: Sequence[Delta] = ()
    # Others' work on branches and in stashes, which may have been picked, squashed or popped.
    available: Sequence[Delta] = ()
    # The versions that are in conflict: the base, ours and theirs.
    conflict: Sequence[File] = ()


class KnownLines:
    """The lines that some changes to a file added and removed, to be found again in another."""

    def __init__(self, versions: Versions, path: str, deltas: Sequence[Delta]) -> None:
        self.added: Counter[bytes] = Counter()
        self.removed: Counter[bytes] = Counter()
        for delta in deltas:
            old, new = (bare(versions.lines(path, file) or []) for file in delta)
            self.added += gained(old, new)
            self.removed += gained(new, old)

    def discard(self, other: "KnownLines") -> None:
        """Leave out the lines that other changes account for."""
        self.added -= other.added
        self.removed -= other.removed

    def share_out(self, edit: LineEdit, known: Author, otherwise: Author) -> AuthoredEdit:
        """Give an edit's lines to one author as far as they are among these, each once."""

        def author_of(line: bytes, unclaimed: Counter[bytes]) -> Author:
            if unclaimed[line] <= 0:
                return otherwise
            unclaimed[line] -= 1
            return known

        removers = [author_of(line, self.removed) for line in bare(edit.removed)]
        adders = [author_of(line, self.added) for line in bare(edit.added)]
        return AuthoredEdit(edit, removers, adders)


class Brought:
    """Git's work on one file, whose present version is `end`."""

    def __init__(self, versions: Versions, path: str, end: File, work: GitWork) -> None:
        self.versions = versions
        self.path = path
        self.end = end
        self.work = work

    def applied_to(self, start: File) -> File:
        """Make in `start` those of others' changes that bring it closer to the file as it is."""
        expected = start
        for delta in self.work.incoming:
            expected = self._closer(expected, delta, wholly=False)
            # Whatever became of our side in a merge, the file is now just as it came.
            if is_same(self.versions.like_on_disk(self.path, delta.new, self.end), self.end):
                expected = self.end
        expected = self._less_own_commits(start, expected)
        available = list(self.work.available)
        while available:
            tried = [(self._closer(expected, delta, wholly=True), delta) for delta in available]
            tried = [each for each in tried if each[0] != expected]
            if not tried:
                break
            expected, delta = min(tried, key=lambda each: self._distance(each[0]))
            available.remove(delta)
        return expected

    def others_lines(self, applied: Delta, more: Sequence[Delta]) -> KnownLines:
        """List the lines that are known to be others', and that `applied` has not placed."""
        deltas = [*self.work.incoming, *more]
        if self.work.conflict:
            # In a rebase or a popped stash, ours is the side that came in.
            base, ours, theirs = self.work.conflict
            deltas += [Delta(base, theirs), Delta(base, ours)]
        known = KnownLines(self.versions, self.path, deltas)
        if not deltas:
            return known
        known.discard(KnownLines(self.versions, self.path, [applied, *self.work.own_commits]))
        if self.work.conflict:
            end = bare(self.versions.lines(self.path, self.end) or [])
            known.added.update(filter(_CONFLICT_MARKER.match, end))
            # Git has put both sides between its markers, and not in the order that we did.
            known.removed.update(end)
        return known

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
        if wholly and (progress == 0 or progress != distance(before, after)):
            return expected
        return merged if progress >= 0 else expected

    def _less_own_commits(self, start: File, expected: File) -> File:
        """Take out what was committed here, which is no one else's when it comes back."""
        commits = self.work.own_commits
        if not commits or expected == start:
            return expected
        before, after = (self.versions.lines(self.path, file) for file in (start, expected))
        if before is None or after is None:
            ends = (self.versions.like_on_disk(self.path, each.new, self.end) for each in commits)
            return start if any(is_same(each, expected) for each in ends) else expected
        weave = _woven(before, after, KnownLines(self.versions, self.path, commits))
        return self.versions.either(self.path, weave.without([Author.OWN]), expected, start)

    def _distance(self, file: File) -> int:
        if is_same(file, self.end):
            return 0
        lines, end = (self.versions.lines(self.path, each) for each in (file, self.end))
        if lines is None or end is None:
            return 1
        return distance(lines, end)


def part_taken(versions: Versions, path: str, work: Delta, end: File) -> File:
    """Return `work.old` with as much of the work as `end` has. The rest may have gone elsewhere."""
    old, new, final = (versions.lines(path, file) for file in (*work, end))
    if old is None or new is None or final is None or is_same(*work):
        return work.new
    weave = _woven(old, final, KnownLines(versions, path, [work]))
    return versions.either(path, weave.without([Author.OTHER]), work.new, work.old, end)


def _woven(old: Lines, new: Lines, known: KnownLines) -> Weave:
    """Weave a change in which the known lines are `OWN`, and the rest `OTHER`."""
    weave = Weave(old)
    weave.apply([known.share_out(edit, Author.OWN, Author.OTHER) for edit in diff(old, new)])
    return weave
