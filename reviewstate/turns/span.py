"""A session's edits in one workspace, between its baseline and now."""

from collections.abc import Iterator
from functools import cached_property

from reviewstate.config import paths
from reviewstate.model.files import ABSENT, GITLINK, File, Pair, Snapshot, is_same
from reviewstate.model.turns import IN_INDEX, ON_DISK, FileEdit
from reviewstate.secrets.paths import may_hold_secrets
from reviewstate.turns.activity import Activity, EditCall
from reviewstate.turns.attribute import Clues, attribute, part_taken
from reviewstate.turns.versions import Versions
from reviewstate.vcs.diff import bare
from reviewstate.vcs.history import Delta, Deltas, History
from reviewstate.vcs.pairs import pairs_between


class Neighbours:
    """What other sessions did here meanwhile: recorded, or so far only in their calls."""

    def __init__(self) -> None:
        self.edits: dict[str, list[FileEdit]] = {}
        self.calls: dict[str, dict[str, list[EditCall]]] = {}
        self.activities: list[Activity] = []

    def name(self, path: str) -> bool:
        """Tell whether a shell command of any of them names a file."""
        return any(activity.names(path) for activity in self.activities)

    def calls_on(self, path: str) -> list[EditCall]:
        """List the editing calls of all of them on one file."""
        return [call for calls in self.calls.values() for call in calls.get(path, [])]


class Span:
    """The time from a baseline, whose snapshot is `start`, to now.

    Paths that begin with one of `excluded` are left out.
    """

    def __init__(
        self,
        versions: Versions,
        history: History,
        *,
        start: Snapshot,
        activity: Activity,
        neighbours: Neighbours,
        excluded: tuple[str, ...],
    ) -> None:
        self.versions = versions
        self.git = versions.git
        self.history = history
        self.baseline = history.baseline
        self.start = start
        self.workspace = history.workspace
        self.activity = activity
        self.neighbours = neighbours
        self.excluded = excluded
        self.calls = activity.edits_in(self.baseline.root)
        self.is_checkout = paths.is_checkout(self.baseline.root)

    def edits(self) -> Iterator[FileEdit]:
        """Yield the session's edits, which have no id, turn or counts yet."""
        yield from self._on_disk()
        if self._git_may_have_run:
            yield from self._on_other_branches()
        if self.is_checkout and self.activity.ran_anything:
            yield from self._in_index()

    def _on_disk(self) -> Iterator[FileEdit]:
        pairs = pairs_between(self.git, self.start, self.workspace.snapshot, self.versions.contents)
        pairs = [pair for pair in pairs if not pair.path.startswith(self.excluded)]
        pairs = [pair for pair in pairs if not self._is_a_neighbours(pair.path)]
        if not pairs:
            return
        names = {pair.path for pair in pairs}
        arrivals = self.history.arrivals(names) if self.is_checkout else {}
        own = self.history.own(names)
        # Most of a pull is told apart by git's ids alone, which even a partial clone has.
        pairs = [
            p for p in pairs if p.path in own or not _only_arrived(p, arrivals.get(p.path, []))
        ]
        borrowed = self._borrowed({pair.path for pair in pairs})
        deltas = [
            d for p in pairs for each in (arrivals, own, borrowed) for d in each.get(p.path, [])
        ]
        self.versions.expect([*(pair.old for pair in pairs), *(f for d in deltas for f in d)])
        for path, start, end in pairs:
            if end.object_id and end.mode != GITLINK:
                end = self._as_on_disk(path, end)
            clues = self._clues(path)._replace(
                own_commits=own.get(path, []),
                arrivals=arrivals.get(path, []),
                borrowed=borrowed.get(path, []),
                conflict=self.workspace.unmerged.get(path, []),
            )
            comparable = self.versions.like_on_disk(path, start, end)
            found = attribute(self.versions, path, comparable, end, clues)
            if found and found.old == comparable and may_hold_secrets(path):
                found = found._replace(old=start)  # git may have what we will not keep
            if found:
                yield self._edit(path, found, end, ON_DISK)

    def _is_a_neighbours(self, path: str) -> bool:
        """Whether another session's shell may have written a file, and no tool of this one."""
        may_be_own = self.activity.ran_anything or path in self.calls
        return not may_be_own and self.neighbours.name(path)

    def _on_other_branches(self) -> Iterator[FileEdit]:
        """Work that went into a stash or onto a branch, and that the files on disk never showed."""
        if not self._left_in_git:
            return
        for name, base, tip in self._left_in_git:
            names = [
                p for p in self.git.changed_between(base, tip) if not p.startswith(self.excluded)
            ]
            if not self.activity.ran_anything:  # someone else has put its work there
                names = [path for path in names if path in self.calls]
            before, after = (self.git.tree(commit, names) for commit in (base, tip))
            borrowed, own = self.history.borrowed(names), self.history.own(names)
            self.versions.expect([*before.values(), *after.values()])
            for path in names:
                end = self.versions.like_on_disk(path, after.get(path, ABSENT), ABSENT)
                start = self.versions.like_on_disk(path, before.get(path, ABSENT), ABSENT)
                uncommitted = Delta(start, self.start.files.get(path, start))
                start = part_taken(self.versions, path, uncommitted, end)
                clues = self._clues(path)._replace(
                    borrowed=borrowed.get(path, []), own_commits=own.get(path, [])
                )
                found = attribute(self.versions, path, start, end, clues)
                if found and not is_same(end, self.versions.on_disk(path)):
                    yield self._edit(path, found, end, name)

    def _in_index(self) -> Iterator[FileEdit]:
        """Lines that were staged or committed, and are on disk neither now nor at the baseline."""
        dirty = {p for p, file in self.workspace.snapshot.files.items() if file.mode != GITLINK}
        staged = {
            path: file
            for path, file in self.workspace.staged.items()
            if path in dirty and file.object_id not in self.baseline.refs.staged
        }
        committed = self.history.own(dirty - self.workspace.unmerged.keys())
        names = sorted({*staged, *committed})
        in_head = self.git.tree(self.workspace.snapshot.commit, names)
        for path in names:
            head = in_head.get(path, ABSENT)
            steps = [*committed.get(path, []), Delta(head, staged.get(path, head))]
            found = self._only_in_git(path, steps)
            if found:
                yield self._edit(path, found, found.new, IN_INDEX)

    def _only_in_git(self, path: str, steps: list[Delta]) -> Delta | None:
        """Return the last version without and with the lines that only these steps have had."""
        self.versions.expect(file for step in steps for file in step)

        def lines_of(file: File) -> set[bytes]:
            return set(bare(self.versions.lines(path, file) or []))

        present = self.versions.on_disk(path)
        unseen = {line for step in steps for line in lines_of(step.new) - lines_of(step.old)}
        for seen in (steps[0].old, self.start.files.get(path, present), present):
            unseen -= lines_of(seen)
        new = self.versions.like_on_disk(path, steps[-1].new, present)
        lines = self.versions.lines(path, new) or []
        rest = [line for line, text in zip(lines, bare(lines), strict=True) if text not in unseen]
        if rest == lines:
            return None
        return Delta(self.versions.make(new.mode, rest), new)

    def _borrowed(self, names: set[str]) -> Deltas:
        """Find others' work that git may have brought from a branch or a stash, or taken there."""
        if not names or not self._git_may_have_run:
            return {}
        found = self.history.borrowed(names)
        in_head = self.git.tree(self.workspace.snapshot.commit, names) if self._left_in_git else {}
        for _, base, tip in self._left_in_git:
            before, after = (self.git.tree(commit, names) for commit in (base, tip))
            for path in names & self.start.files.keys():
                if before.get(path) != after.get(path):
                    taken = [after.get(path, ABSENT), self.start.files[path]]
                    left = in_head.get(path, ABSENT)
                    found.setdefault(path, []).extend(Delta(each, left) for each in taken)
        return found

    @cached_property
    def _git_may_have_run(self) -> bool:
        """Whether this session or anyone else may have run git."""
        if not self.is_checkout:
            return False
        return (
            self.activity.ran_anything
            or self.history.has_moved
            or self.workspace.refs != self.baseline.refs
        )

    @cached_property
    def _left_in_git(self) -> list[tuple[str, str | None, str]]:
        return list(self.history.left_in_git())

    def _clues(self, path: str) -> Clues:
        recorded = self.neighbours.edits.get(path, [])
        # With nothing but editing tools, this session cannot have made their uncertain lines.
        only_edits = not self.activity.ran_anything
        return Clues(
            own_calls=self.calls.get(path, []),
            other_calls=self.neighbours.calls_on(path),
            neighbours=[Delta(e.old if only_edits else e.uncertain, e.new) for e in recorded],
            is_named=self.activity.names(path),
            used_git=self.activity.may_have_used_git,
        )

    def _as_on_disk(self, path: str, committed: File) -> File:
        """Describe a committed file as the disk has it, or would outside a sparse checkout."""
        file = self.versions.on_disk(path)
        return file if file.exists else self.versions.like_on_disk(path, committed, ABSENT)

    def _edit(self, path: str, found: Delta, new: File, place: str) -> FileEdit:
        return FileEdit(
            id="",
            session=self.baseline.session,
            turn=0,
            at=self.workspace.at,
            project="",
            root=self.baseline.root,
            path=path,
            old=found.old,
            uncertain=found.new,
            new=new,
            place=place,
            named=path in self.calls or self.activity.names(path),
        )


def _only_arrived(pair: Pair, arrivals: list[Delta]) -> bool:
    was_committed = pair.old.object_id is not None or not pair.old.exists
    return was_committed and any(is_same(delta.new, pair.new) for delta in arrivals)
