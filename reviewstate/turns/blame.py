"""`blame`: which turn wrote each line. It goes by contents, so commits make no difference."""

import functools
import math
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from reviewstate.config import paths
from reviewstate.context import Context
from reviewstate.model.files import ABSENT
from reviewstate.model.turns import IndexedEdit, LineRun, Turn
from reviewstate.store.database import Store
from reviewstate.turns.explain import Explanation, explain
from reviewstate.turns.line_index import EDGE, hash_of, index_backlog
from reviewstate.turns.recognise import HashedFile, Match
from reviewstate.turns.repository import same_repository
from reviewstate.turns.versions import Versions
from reviewstate.util import files
from reviewstate.util.errors import InputError
from reviewstate.util.jsontext import Object
from reviewstate.util.times import iso
from reviewstate.vcs.diff import Lines, bare, diff, split_lines
from reviewstate.vcs.directory import Directory
from reviewstate.vcs.git import Git


class Blamed(NamedTuple):
    """One line, and the turn that wrote it, if that was recorded."""

    line: int
    text: str
    turn: Turn | None = None
    name: str | None = None
    certain: bool = False
    # Only for lines that were asked for by number.
    reason: Explanation | None = None

    def to_json(self) -> Object:
        """Return the line as `blame` prints it."""
        found: Object = {"line": self.line, "certain": self.certain}
        found["sequence"], found["reason"] = self.reason or (None, None)
        if self.turn is None:
            return found | dict.fromkeys(("session", "turn", "at", "prompt"))
        return found | {
            "session": self.turn.session,
            "turn": self.turn.number,
            "at": iso(self.turn.started_at),
            "prompt": self.turn.prompt,
        }


class _Claim(NamedTuple):
    """A run's claim to some lines of the file."""

    edit: IndexedEdit
    run: LineRun
    match: Match

    @property
    def strength(self) -> tuple[bool, bool, int, int]:
        """Two sessions that ran at once may both have recorded a line that one of them wrote."""
        return self.run.certain, self.edit.named, self.match.length, self.edit.started_at


def blame_file(store: Store, root: str, path: str, only_this_path: bool = False) -> list[Blamed]:
    """Name the turn behind each line of a file in a checkout."""
    if not Directory(root).holds_file(path):
        raise InputError(f"there is no file {path} in {root}")
    lines = split_lines(files.read_bytes(f"{root}/{path}"))
    return blame_lines(store, root, path, lines, projects_around(store, root, only_this_path))


def projects_around(store: Store, root: str, only_this_path: bool = False) -> dict[str, list[str]]:
    """List the projects whose edits may be in a checkout, by the checkout that stands for them."""
    found = {}
    for checkout in _checkouts_around(root):
        project = paths.project_of(checkout)
        index_backlog(store, project)
        found[checkout] = [project] if only_this_path else same_repository(store, project)
        for other in found[checkout][1:]:
            index_backlog(store, other, fallback_root=checkout)
    return found


def blame_lines(
    store: Store,
    root: str,
    path: str,
    lines: Lines,
    projects: dict[str, list[str]],
    commit: str | None = None,
) -> list[Blamed]:
    """Name the turn behind each line of a file as it is on disk, or in a commit."""
    hashed = HashedFile(lines)
    edits = []
    for checkout, own in projects.items():
        inner = os.path.relpath(f"{root}/{path}", checkout)
        edits += _edits_that_may_be_in(store, own, checkout, inner, hashed)
    claims = _settle(edits, hashed, functools.partial(Git(root).line_times, path, commit=commit))

    found = []
    with store.read() as tx:
        turn_of = functools.cache(tx.turns.get)
        session_of = functools.cache(tx.sessions.show)
        for index, line in enumerate(bare(lines)):
            blamed = Blamed(index + 1, line.decode(errors="replace"))
            if claim := claims.get(index):
                session = claim.edit.session
                turn, name = turn_of(session, claim.edit.turn), session_of(session).name
                blamed = blamed._replace(turn=turn, name=name, certain=claim.run.certain)
            found.append(blamed)
    return found


def _checkouts_around(root: str) -> Iterator[str]:
    """Work in a submodule is recorded in the checkout that the session was in."""
    yield root
    outer = paths.workspace_root(os.path.dirname(root))
    if paths.is_checkout(outer) and paths.project_of(outer) != paths.project_of(root):
        yield from _checkouts_around(outer)


def _edits_that_may_be_in(
    store: Store, projects: list[str], root: str, path: str, file: HashedFile
) -> list[tuple[IndexedEdit, bool]]:
    """List the edits of a file, and those of others whose lines have left them for this one.

    Each comes with whether it is of another file.
    """
    with store.read() as tx:
        own = tx.turns.runs_of_path(projects, path)
        known = {each for edit in own for run in edit.runs for each in run.lines}
        elsewhere = tx.turns.runs_with(projects, file.distinctive.union(file.statements) - known)

    @functools.cache
    def hashes_in(other: str) -> set[int]:
        try:
            return set(map(hash_of, split_lines(files.read_bytes(f"{root}/{other}"))))
        except (OSError, InputError):
            return set()

    found = [(edit, False) for edit in own]
    for edit in elsewhere:
        if edit.path != path:
            runs = [_less_lines(run, hashes_in(edit.path) & file.distinctive) for run in edit.runs]
            found.append((edit._replace(runs=runs), True))
    return found


def _less_lines(run: LineRun, copied: set[int]) -> LineRun:
    """Keep the lines that are still in a run's own file from matching anywhere else."""
    if copied.isdisjoint(map(abs, run.lines)):
        return run
    lines = [EDGE if abs(each) in copied else each for each in run.lines]
    return run._replace(lines=lines, statements=[])


def _settle(
    edits: list[tuple[IndexedEdit, bool]],
    file: HashedFile,
    line_times: Callable[[int], dict[int, int]],
) -> dict[int, _Claim]:
    """Give each line to the strongest claim to it, by the line's index."""
    claims, rewrapped = [], []
    for edit, has_moved in edits:
        for run in edit.runs:
            # One line alone in another file may as well have been written twice.
            least = 2 if has_moved else 1
            matches = [match for match in file.matches(run) if match.length >= least]
            claims += [_Claim(edit, run, match) for match in matches]
            for lines in file.rewrapped(run):
                rewrapped.append(_Claim(edit, run, Match([(-1, line) for line in lines], 1)))
    if not claims and not rewrapped:
        return {}
    in_git_by = line_times(min(edit.started_at for edit, _ in edits))

    settled: dict[int, _Claim] = {}
    used = set()
    for group in (claims, rewrapped):
        for claim in sorted(group, key=lambda each: each.strength, reverse=True):
            for own, index in claim.match.lines:
                is_older = in_git_by.get(index, math.inf) <= claim.edit.started_at
                if index in settled or is_older or (id(claim.run), own) in used:
                    continue
                settled[index] = claim
                if group is claims:  # a line that was written once is in one place
                    used.add((id(claim.run), own))
    return settled


def blame(context: Context, place: str, only_this_path: bool = False) -> list[Blamed]:
    """Name the turn behind each line of a file. `FILE:LINE` and `FILE:FIRST-LAST` also say why."""
    numbered = re.fullmatch(r"(?s)(.+):(\d{1,9})(?:-(\d{1,9}))?", place)
    if os.path.lexists(place):
        numbered = None
    file = os.path.realpath(paths.absolute(numbered[1] if numbered else place))
    root = paths.workspace_root(os.path.dirname(file))
    if not paths.is_checkout(root):
        raise InputError(f"{file} is not in a git checkout, where turns are recorded")
    with context.open_store() as store:
        lines = blame_file(store, root, os.path.relpath(file, root), only_this_path)
        if numbered is None:
            return lines
        first, last = int(numbered[2]), int(numbered[3] or numbered[2])
        if not 1 <= first <= len(lines):
            raise InputError(f"{numbered[1]} has no line {first}: it has {len(lines):,}")
        if last < first:
            raise InputError(f"the lines {first}-{last} end before they begin")
        return with_reasons(store, file, lines[first - 1 : last])


def with_reasons(store: Store, file: str, lines: list[Blamed]) -> list[Blamed]:
    """Add to each line what the agent said about the edit that wrote it."""
    by_turn: dict[Turn, list[str]] = {}
    for line in lines:
        if line.turn:
            by_turn.setdefault(line.turn, []).append(line.text)
    with store.read() as tx:
        reasons = {turn: explain(tx, turn, file, texts) for turn, texts in by_turn.items()}
    return [line._replace(reason=reasons[line.turn]) if line.turn else line for line in lines]


class Authorship(NamedTuple):
    """The lines that some commits add, and the turns that wrote them."""

    added: int
    # For each turn, its lines that are proven, and those that it may have written.
    certain: Counter[Turn]
    uncertain: Counter[Turn]


def authorship(store: Store, root: str, base: str | None, commit: str) -> Authorship:
    """Find who wrote the lines that a commit has and its base lacks. Blank ones do not count."""
    git = Git(root)
    versions = Versions(store, git)
    changed = git.changed_between(base, commit)
    old, new = git.tree(base, changed), git.tree(commit, changed)
    versions.expect([*old.values(), *new.values()])
    projects = projects_around(store, root)
    added = 0
    authors: dict[bool, Counter[Turn]] = {True: Counter(), False: Counter()}
    for path, file in new.items():
        lines = versions.lines(path, file) or []
        hunks = diff(versions.lines(path, old.get(path, ABSENT)) or [], lines)
        numbers = [n for hunk in hunks for n in hunk.written if lines[n - 1].strip()]
        added += len(numbers)
        blamed = blame_lines(store, root, path, lines, projects, commit) if numbers else []
        for line in (blamed[number - 1] for number in numbers):
            if line.turn:
                authors[line.certain][line.turn] += 1
    return Authorship(added, certain=authors[True], uncertain=authors[False])
