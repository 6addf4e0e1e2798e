"""What happened in git since a baseline: which commits were made here, and what came in."""

import os
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

from reviewstate.config import paths
from reviewstate.model.files import ABSENT, File
from reviewstate.model.turns import Baseline
from reviewstate.util import files
from reviewstate.util.times import SECOND
from reviewstate.vcs.git import Git, file_in_git, lines_of, pathspecs, split
from reviewstate.vcs.state import TICK_MS, WorkspaceState

_CREATING = ("commit", "cherry-pick", "revert", "am")
_REPLAYING = ("(pick)", "(reword)", "(edit)", "(squash)", "(fixup)", "(continue)", "(amend)")
_MOST_COMMITS = 300
_CLOCK_SKEW_SECONDS = 120


class Delta(NamedTuple):
    """A change to one file."""

    old: File
    new: File


Deltas = dict[str, list[Delta]]
# From one commit, or from nothing, to another.
Range = tuple[str | None, str]


class Claims(Protocol):
    """What is known, outside git, of whose work is whose."""

    def is_unwatched(self, worktree: str) -> bool:
        """Tell whether a new worktree may be this session's, and is not looked at by itself."""

    def made_by_others(self, commits: Sequence[str]) -> set[str]:
        """Pick the commits that other sessions have made."""


class History:
    """Git's part in what changed from a baseline, whose HEAD was `start`, to `workspace`."""

    def __init__(
        self,
        git: Git,
        baseline: Baseline,
        start: str | None,
        workspace: WorkspaceState,
        claims: Claims,
    ) -> None:
        self.claims = claims
        self.git = git
        self.baseline = baseline
        self.start = start
        self.workspace = workspace
        self.head = workspace.snapshot.commit
        self.has_moved = self.head != start or not set(baseline.refs.tips).issuperset(
            workspace.refs.tips
        )

    @cached_property
    def made(self) -> list[str]:
        """The commits that were made in this repository since the baseline, oldest first."""
        if not self.has_moved:
            return []
        lately = [commit for commit, at, _ in self._reflog if at >= self.baseline.at // SECOND]
        walk = [*filter(None, [self.head]), *self.workspace.refs.tips, *lately]
        walk += [f"^{commit}" for commit in self._known]
        fresh = self._walk(walk, "--reverse")
        if not fresh:
            return []
        log = self._all_reflogs
        created = {commit for commit, _, action in log if _creates(action)}
        pushed = {commit for commit, _, action in log if action == "update by push"}
        remote = {c for name, c in self.workspace.names.items() if name.startswith("refs/remotes/")}
        fetched = {commit for commit, _, action in log if action.startswith(("fetch", "pull"))}
        # `git pull URL` leaves no remote branch; only FETCH_HEAD knows what came.
        others = {*(remote - pushed), *(fetched - created), self.git.commit("FETCH_HEAD")}
        own = {*created, *pushed, *self._walk([*walk, *(f"^{c}" for c in others if c)])}
        if not self._reflog:  # a pushed commit then looks like a pulled one, but for its time
            own.update(self._walk(walk, f"--max-age={self.baseline.at // SECOND}"))
        # Another session's commit in this very checkout may have swept our files in.
        here = {commit for commit, _, action in self._reflog if _creates(action)}
        own -= self.claims.made_by_others([commit for commit in fresh if commit in own - here])
        return [commit for commit in fresh if commit in own]

    def bases(self, commit: str) -> list[str]:
        """List the newest commits under this one that were not made since the baseline."""
        own = set(self.made).intersection(self._walk([commit, *(f"^{c}" for c in self._known)]))
        if not own:
            return [commit]
        parents = self.git.words("rev-list", "--no-walk", "--parents", "--stdin", stdin=own)
        foreign = [parent for parent in dict.fromkeys(parents) if parent not in own]
        if len(foreign) > 1:
            return self.git.words("merge-base", "--independent", *foreign)
        return foreign

    def incoming(self, names: Collection[str]) -> Deltas:
        """Find what a pull, a switch or a merge, also an unfinished one, did to these files."""
        ranges: list[Range] = []
        if self.head and self.head != self.start:
            # Going back on the same branch revives old versions, which is not incoming work.
            switched = self.workspace.refs.branch != self.baseline.refs.branch
            for commit in self.bases(self.head):
                if switched or self.start is None:
                    ranges.append((self.start, commit))
                if self.start:
                    ranges.append((self.git.merge_base(self.start, commit), commit))
        is_merging = self.workspace.unmerged or self.workspace.staged
        merging = self.git.commit("MERGE_HEAD") if is_merging else None
        if self.head and merging:
            ranges += [(self.git.merge_base(self.head, c), c) for c in self.bases(merging)]
        return self._between(ranges, names)

    def available(self, names: Collection[str]) -> Deltas:
        """Find the changes to these files that others' branches and stashes hold."""
        tips = {*self._known, *self.workspace.refs.tips}
        if self.has_moved:  # a branch may have been fetched, used and then overwritten
            tips.update(c for c, at, _ in self._all_reflogs if at >= self.baseline.at // SECOND)
        tips -= {self.start, *self.made}
        behind = [f"^{commit}" for commit in (self.start, self.head) if commit]
        found = self._log([*tips, *behind], names, but=self.made) if tips else {}
        for path, deltas in self._pulled_after_use(names).items():
            found[path] = deltas + found.get(path, [])
        for deltas in found.values():  # a squash goes from where a branch left to any later version
            later = {delta.new for delta in deltas}
            forks = [delta.old for delta in deltas if delta.old not in later]
            deltas += [Delta(fork, delta.new) for fork in forks[:5] for delta in deltas[-20:]]
        ranges = [each for stash in self.baseline.refs.stashes for each in self._in_stash(stash)]
        for path, deltas in self._between(ranges, names).items():
            found[path] = deltas + found.get(path, [])
        return found

    def own(self, names: Collection[str]) -> Deltas:
        """Find what the commits that were made here did to these files, oldest first."""
        if not self.made:
            return {}
        return self._log(self.made[::-1], names, "--no-walk=unsorted")

    def left_in_git(self) -> Iterator[tuple[str, str | None, str]]:
        """Yield the name, base and tip of each new stash, and of each branch that was left."""
        for stash in set(self.workspace.refs.stashes) - set(self.baseline.refs.stashes):
            for base, tip in self._in_stash(stash):
                yield "a stash", base, tip
        if not self.made:
            return
        outside = set(self._walk([*self.made, *(f"^{c}" for c in (self.head, *self._known) if c)]))
        branches = sorted(
            self.workspace.names.items(), reverse=True
        )  # local names last, so they win
        left = {tip: name for name, tip in branches if tip in outside and tip in self._made_by_us}
        for tip, name in left.items():
            yield name.split("/", 2)[2], next(iter(self.bases(tip)), None), tip

    def subjects(self) -> dict[str, str]:
        """Return the subject of each commit that was made here, oldest first."""
        if not self._made_by_us:
            return {}
        options = ("--no-walk=unsorted", "--stdin", "-z", "--format=%H %s")
        newest = self._made_by_us[-_MOST_COMMITS:]
        lines = split(self.git.run("log", *options, stdin=lines_of(newest)))
        return {commit: subject for commit, _, subject in (line.partition(" ") for line in lines)}

    def _in_stash(self, stash: str) -> Iterator[Range]:
        yield f"{stash}^", stash
        untracked = f"{stash}^3"
        if self.git.commit(untracked):
            yield None, untracked

    def _pulled_after_use(self, names: Collection[str]) -> Deltas:
        """Find what came in and is older than all commits made here, and so is none of those."""
        if not self.made or not self.head or not self.start:
            return {}
        times = self.git.words("log", "--no-walk", "--format=%ct", "--stdin", stdin=self.made)
        until = f"--min-age={min(map(int, times)) - _CLOCK_SKEW_SECONDS}"
        return self._log([self.head, f"^{self.start}"], names, until, but=self.made)

    @cached_property
    def _made_by_us(self) -> list[str]:
        theirs = self.claims.made_by_others(self.made)
        return [commit for commit in self.made if commit not in theirs]

    @cached_property
    def _known(self) -> list[str]:
        """Commits that are not this session's: the old ones, and those of others' worktrees."""
        known = [*self.baseline.refs.tips, *filter(None, [self.start])]
        for name, root, made_at in _other_worktrees(self.git.root):
            if made_at < self.baseline.at or not self.claims.is_unwatched(root):
                known += filter(None, [self.git.commit(f"{name}/HEAD")])
        return known

    @cached_property
    def _reflog(self) -> list[tuple[str, int, str]]:
        return self._read_reflog("HEAD")

    @cached_property
    def _all_reflogs(self) -> list[tuple[str, int, str]]:
        return self._reflog + self._read_reflog("--all")

    def _read_reflog(self, ref: str) -> list[tuple[str, int, str]]:
        """Ask git for each entry's commit, time and action: not every reflog is a file."""
        options = ("--walk-reflogs", "--max-count=2000", "--date=unix", "--format=%H %gd %gs")
        output = os.fsdecode(self.git.attempt("log", *options, ref, "--").stdout)
        fields = (line.split(" ", 2) for line in output.split("\n") if line)
        return [(commit, int(at.rpartition("{")[2][:-1]), action) for commit, at, action in fields]

    def _walk(self, revisions: Sequence[str], *options: str) -> list[str]:
        return self.git.words("rev-list", "--ignore-missing", *options, "--stdin", stdin=revisions)

    def _between(self, ranges: list[Range], names: Collection[str]) -> Deltas:
        found: Deltas = {}
        for base, tip in dict.fromkeys(ranges):
            if base == tip:
                continue
            old, new = (self.git.tree(commit, names) for commit in (base, tip))
            for path in names:
                delta = Delta(old.get(path, ABSENT), new.get(path, ABSENT))
                if delta.old != delta.new:
                    found.setdefault(path, []).append(delta)
        return found

    def _log(
        self, revisions: list[str], names: Collection[str], *options: str, but: Sequence[str] = ()
    ) -> Deltas:
        """List what each commit did to each of these files, in the reverse of git's order."""
        shape = ("-z", "--format=%H", "--raw", "--no-abbrev", "--no-renames", "--root")
        walk = (f"--max-count={_MOST_COMMITS}", "--no-merges", "--ignore-missing", "--full-history")
        arguments = ("--literal-pathspecs", "log", *shape, *walk, *options, "--stdin", "--")
        output = self.git.run(*arguments, *pathspecs(names), stdin=lines_of(revisions))
        fields = iter(split(output))
        found: Deltas = {}
        commit = ""
        for field in fields:
            if not field.lstrip().startswith(":"):
                commit = field.strip()
                continue
            old_mode, new_mode, old, new, _ = field.strip()[1:].split()
            path = next(fields)
            if path in names and commit not in but:
                delta = Delta(file_in_git(old_mode, old), file_in_git(new_mode, new))
                found.setdefault(path, []).insert(0, delta)
        return found


def _other_worktrees(root: str) -> Iterator[tuple[str, str, int]]:
    """Yield git's name for each, its path, and the latest that it can have been made at."""
    common, own = paths.common_git_directory(root), os.path.realpath(paths.git_directory(root))
    if os.path.realpath(common) != own:
        yield "main-worktree", paths.project_of(root), 0
    if not os.path.isdir(f"{common}/worktrees"):
        return
    import glob

    for pointer in glob.glob(f"{glob.escape(common)}/worktrees/*/gitdir"):
        directory = os.path.dirname(pointer)
        if os.path.realpath(directory) == own:
            continue
        place = os.path.join(directory, os.fsdecode(files.read_bytes(pointer)).strip())
        made_at = os.stat(pointer).st_mtime_ns // 10**6 + TICK_MS
        name = f"worktrees/{os.path.basename(directory)}"
        yield name, os.path.realpath(os.path.dirname(place)), made_at


def _creates(action: str) -> bool:
    command, _, detail = action.partition(": ")
    if command.startswith(("merge", "pull")) and detail.startswith("Merge made"):
        return True
    return command.split(" ")[0] in _CREATING or command.endswith(_REPLAYING)
