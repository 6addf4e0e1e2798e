"""A session's edits in one workspace, between its baseline and now."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from reviewstate.config import paths
from reviewstate.model.calls import FileWrite
from reviewstate.model.files import ABSENT, GITLINK, File, Pair, Snapshot, is_same
from reviewstate.model.turns import IN_INDEX, ON_DISK, FileEdit
from reviewstate.secrets.paths import may_hold_secrets
from reviewstate.turns.activity import Activity, EditCall
from reviewstate.turns.attribute import Attribution, Evidence, attribute
from reviewstate.turns.brought import GitWork, part_taken
from reviewstate.turns.excuses import Excuses
from reviewstate.turns.replay import replay
from reviewstate.turns.versions import Versions
from reviewstate.turns.weave import Author
from reviewstate.vcs.diff import bare, gained
from reviewstate.vcs.history import Delta, Deltas, History
from reviewstate.vcs.pairs import pairs_between


class Neighbours(NamedTuple):
    """What other sessions did in a workspace meanwhile, by the path of each file."""

    edits: dict[str, list[FileEdit]]
    # By session first.
    calls: dict[str, dict[str, list[EditCall]]]

    def calls_on(self, path: str) -> list[EditCall]:
        """List the editing calls of all of them on one file."""
        return [call for calls in self.calls.values() for call in calls.get(path, [])]


class Span:
    """The time from a baseline, whose snapshot is `start`, to now.

    Without `has_baseline`, `start` is a guess.
    Paths that begin with one of `excluded` are left out.
    """

    def __init__(
        self,
        versions: Versions,
        history: History,
        *,
        start: Snapshot,
        has_baseline: bool,
        activity: Activity,
        neighbours: Neighbours,
        excluded: tuple[str, ...],
    ) -> None:
        self.versions = versions
        self.git = versions.git
        self.history = history
        self.baseline = history.baseline
        self.start = start
        self.has_baseline = has_baseline
        self.workspace = history.workspace
        self.activity = activity
        self.neighbours = neighbours
        self.excluded = excluded
        self.calls = activity.edits_in(self.baseline.root)
        self.excuses = Excuses(versions.git, activity, self.baseline, start)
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
        pairs = [
            pair
            for pair in pairs
            if not self.excuses.is_not_the_agents(pair)
            if not self.excuses.is_a_neighbours(pair.path, self.neighbours.calls_on(pair.path))
        ]
        if not pairs:
            return
        names = {pair.path for pair in pairs}
        incoming = self.history.incoming(names) if self.is_checkout else {}
        own = self.history.own(names)
        # Most of a pull is told apart by git's ids alone, which even a partial clone has.
        pairs = [
            pair
            for pair in pairs
            if pair.path in own or not _only_came_in(pair, incoming.get(pair.path, []))
        ]
        available = self._available({pair.path for pair in pairs})
        works = {
            pair.path: GitWork(
                own_commits=own.get(pair.path, []),
                incoming=incoming.get(pair.path, []),
                available=available.get(pair.path, []),
                conflict=self.workspace.unmerged.get(pair.path, []),
            )
            for pair in pairs
        }
        deltas = [
            each
            for kind in (own, incoming, available)
            for path in works
            for each in kind.get(path, [])
        ]
        self.versions.expect([*(pair.old for pair in pairs), *(f for d in deltas for f in d)])
        committed = [pair.path for pair in pairs if pair.old.object_id]
        sizes = self.git.sizes_when_staged(committed) if committed else {}
        starts = {pair.path: pair.old for pair in pairs}
        for path, start, end in pairs:
            if end.object_id and end.mode != GITLINK:
                end = self._as_on_disk(path, end)
            size = sizes.get((path, start.object_id or ""), 0)
            on_disk = self.versions.as_it_was_on_disk(path, start, size, end)
            evidence = self._evidence(path, works[path], starts)
            if self.excuses.rest_is_the_persons(path):
                evidence = evidence._replace(otherwise=Author.OTHER)
            found = attribute(self.versions, path, on_disk, end, evidence)
            if found and found.without_agent == on_disk and may_hold_secrets(path):
                found = found._replace(without_agent=start)  # git may have what we will not keep
            if found:
                yield self._edit(path, found, end, ON_DISK)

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
            available, own = self.history.available(names), self.history.own(names)
            self.versions.expect([*before.values(), *after.values()])
            for path in names:
                end = self.versions.like_on_disk(path, after.get(path, ABSENT), ABSENT)
                start = self.versions.like_on_disk(path, before.get(path, ABSENT), ABSENT)
                uncommitted = Delta(start, self.start.files.get(path, start))
                start = part_taken(self.versions, path, uncommitted, end)
                work = GitWork(own.get(path, []), available=available.get(path, []))
                found = attribute(self.versions, path, start, end, self._evidence(path, work, {}))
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
                yield self._edit(path, Attribution(*found), found.new, IN_INDEX)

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

    def _available(self, names: set[str]) -> Deltas:
        """Find others' work that git may have brought from a branch or a stash, or taken there."""
        if not names or not self._git_may_have_run:
            return {}
        found = self.history.available(names)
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

    def _evidence(self, path: str, work: GitWork, starts: dict[str, File]) -> Evidence:
        own_calls = [self._after_move(call, starts) for call in self.calls.get(path, [])]
        if not self.activity.may_have_used_git and own_calls:
            # The agent may well write by itself what some branch also has.
            typed = "\n".join(_written_text(call.write) for call in own_calls)
            others = [each for each in work.available if not self._adds_only(path, each, typed)]
            work = work._replace(available=others)
        recorded = self.neighbours.edits.get(path, [])
        return Evidence(
            own_calls=own_calls,
            other_calls=self.neighbours.calls_on(path),
            other_edits=[Delta(edit.uncertain, edit.new) for edit in recorded],
            git=work,
            shown=self.activity.output_about(path) if own_calls else (),
            has_baseline=self.has_baseline,
        )

    def _adds_only(self, path: str, delta: Delta, text: str) -> bool:
        """Tell whether all the lines that a change adds are in a text."""
        old, new = (self.versions.lines(path, file) or [] for file in delta)
        added = {line.decode(errors="replace").strip() for line in gained(old, new)}
        return bool(added) and added <= {line.strip() for line in text.split("\n")}

    def _after_move(self, call: EditCall, starts: dict[str, File]) -> EditCall:
        """Turn a patch that moves a file into one that writes the result at the new path."""
        if not call.write.moved_from:
            return call
        source = call.write.moved_from.removeprefix(f"{self.baseline.root}/")
        data = self.versions.data(source, starts[source]) if source in starts else None
        content = None if data is None else data.decode(errors="surrogateescape")
        if content is not None and call.write.replacements:
            content = replay(call.write, content)
        return call._replace(write=FileWrite(call.write.path, content))

    def _as_on_disk(self, path: str, committed: File) -> File:
        """Describe a committed file as the disk has it, or would outside a sparse checkout."""
        file = self.versions.on_disk(path)
        return file if file.exists else self.versions.like_on_disk(path, committed, ABSENT)

    def _edit(self, path: str, found: Attribution, new: File, place: str) -> FileEdit:
        return FileEdit(
            id="",
            session=self.baseline.session,
            turn=0,
            at=self.workspace.at,
            project="",
            root=self.baseline.root,
            path=path,
            old=found.without_agent,
            uncertain=found.without_proven,
            new=new,
            place=place,
            named=path in self.calls or self.activity.names(path),
        )


def _written_text(write: FileWrite) -> str:
    return "\n".join([write.content or "", *(each.new for each in write.replacements)])


def _only_came_in(pair: Pair, incoming: list[Delta]) -> bool:
    was_committed = pair.old.object_id is not None or not pair.old.exists
    return was_committed and any(is_same(delta.new, pair.new) for delta in incoming)
