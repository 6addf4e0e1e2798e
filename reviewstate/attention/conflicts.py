"""Two sessions whose unmerged changes overlap, in one checkout or in two worktrees."""

import contextlib
import functools
import os
import shlex
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from reviewstate.attention.item import Item, command
from reviewstate.config import paths
from reviewstate.model.attention import Need
from reviewstate.model.files import ABSENT, File
from reviewstate.model.records import Session
from reviewstate.model.turns import FileEdit
from reviewstate.store.database import Store
from reviewstate.turns.versions import Versions
from reviewstate.util.errors import ToolError
from reviewstate.util.strings import list_names
from reviewstate.vcs.diff import LineEdit, Lines, bare, diff, gained, have_words
from reviewstate.vcs.git import Git


class _Work(NamedTuple):
    """One session's edits of one file in one workspace."""

    session: str
    root: str
    path: str
    edits: tuple[FileEdit, ...]


def conflict_items(store: Store, edits: Sequence[FileEdit]) -> Iterator[Item]:
    """Yield an item for each pair of sessions whose edits overlap, under the later one."""
    files = _Files(store)
    with store.read() as tx:
        running = {edit.session for edit in edits if tx.presence.running(edit.session)}
    found: dict[tuple[str, str], list[tuple[_Work, _Work]]] = {}
    for works in _by_file(edits):
        for earlier, later in combinations(works, 2):
            with contextlib.suppress(ToolError, OSError):  # a checkout may be damaged or gone
                if _conflicts(files, earlier, later, running):
                    pair = min(earlier.session, later.session), max(earlier.session, later.session)
                    found.setdefault(pair, []).append((earlier, later))
    for overlaps in found.values():
        earlier, later = overlaps[0]
        with store.read() as tx:
            other, session = tx.sessions.show(earlier.session), tx.sessions.show(later.session)
        yield _item(session, other, overlaps)


def _item(session: Session, other: Session, overlaps: list[tuple[_Work, _Work]]) -> Item:
    earlier, later = overlaps[0]
    names = sorted({work.path for work, _ in overlaps})
    other_name = other.name or other.id
    text = f"It overwrote uncommitted lines of {other_name} in {list_names(names, 3)}."
    remedy = command("session", "diff", other_name)
    if earlier.root != later.root:
        text = f"It and {other_name} change the same lines of {list_names(names, 3)}."
        both = [os.path.join(work.root, work.path) for work in (earlier, later)]
        remedy = shlex.join(["git", "diff", "--no-index", *both])
    key = " ".join([other.id, *names])
    return Item(session, Need.CONFLICT, later.edits[0].at, text, remedy, key)


def _by_file(edits: Sequence[FileEdit]) -> Iterator[list[_Work]]:
    """Group edits by their project's file. Each group is in the order of its first edits."""
    groups: dict[tuple[str, str], dict[tuple[str, str], list[FileEdit]]] = {}
    is_checkout = functools.cache(paths.is_checkout)
    for edit in edits:
        if is_checkout(edit.root):
            of_file = groups.setdefault((edit.project, edit.path), {})
            of_file.setdefault((edit.session, edit.root), []).append(edit)
    for (_, path), of_file in groups.items():
        yield [_Work(session, root, path, tuple(own)) for (session, root), own in of_file.items()]


class _Files:
    """The versions of files that a comparison needs, each fetched once."""

    def __init__(self, store: Store) -> None:
        self._versions = functools.cache(lambda root: Versions(store, Git(root)))
        self._trees: dict[tuple[str, str], File] = {}
        self._merge_bases: dict[frozenset[str], str | None] = {}
        self.head = functools.cache(lambda root: self._versions(root).git.commit("HEAD"))
        self.present = functools.cache(self._present)
        self.still_changed = functools.cache(self._still_changed)

    def lines(self, work: _Work, file: File) -> Lines:
        """Return a version's lines, whatever their endings. What is not text has none."""
        lines = self._versions(work.root).lines(work.path, file) or []
        return [line.rstrip(b"\r\n") for line in lines]

    def committed(self, work: _Work, commit: str | None) -> Lines:
        """Return the file's lines in a commit."""
        key = commit or "", work.path
        if key not in self._trees:
            tree = self._versions(work.root).git.tree(commit, [work.path])
            self._trees[key] = tree.get(work.path, ABSENT)
        return self.lines(work, self._trees[key])

    def merge_base(self, one: _Work, other: _Work) -> str | None:
        """Return the last commit that two worktrees have in common."""
        heads = frozenset(filter(None, (self.head(one.root), self.head(other.root))))
        if len(heads) < 2:
            return next(iter(heads), None)
        if heads not in self._merge_bases:
            self._merge_bases[heads] = self._versions(one.root).git.merge_base(*heads)
        return self._merge_bases[heads]

    def _present(self, work: _Work) -> Lines:
        return self.lines(work, self._versions(work.root).on_disk(work.path))

    def _still_changed(self, work: _Work) -> list[LineEdit]:
        """List what is left of a session's edits in the file as it is."""
        versions = self._versions(work.root)
        without = versions.without(versions.on_disk(work.path), work.edits)
        return diff(self.lines(work, without), self.present(work))


def _conflicts(files: _Files, earlier: _Work, later: _Work, running: set[str]) -> bool:
    if earlier.session == later.session:
        return False
    if earlier.root != later.root:
        return _would_not_merge(files, earlier, later)
    # In one checkout, going on from the work of a session that has ended is the normal thing.
    if not running >= {earlier.session, later.session}:
        return False
    return _overwrote(files, later, earlier) or _overwrote(files, earlier, later)


def _overwrote(files: _Files, writer: _Work, victim: _Work) -> bool:
    """Tell whether one session has replaced lines of another's, and nothing was committed since."""
    written: set[bytes] = set()
    removed: set[bytes] = set()
    for edit in victim.edits:
        written |= gained(*_bare_versions(files, victim, edit.old, edit.new)).keys()
    for edit in writer.edits:
        if edit.at >= victim.edits[0].at:
            removed |= gained(*_bare_versions(files, writer, edit.new, edit.old)).keys()
    lost = (written & removed) - set(bare(files.present(victim)))
    if not have_words(lost):
        return False
    head = files.committed(writer, files.head(writer.root))
    return have_words(lost - set(bare(head))) and bool(_unmerged(files, writer, head))


def _bare_versions(files: _Files, work: _Work, one: File, other: File) -> tuple[Lines, Lines]:
    return bare(files.lines(work, one)), bare(files.lines(work, other))


def _would_not_merge(files: _Files, one: _Work, other: _Work) -> bool:
    if files.present(one) == files.present(other):
        return False
    if not files.still_changed(one) or not files.still_changed(other):
        return False
    base = files.committed(one, files.merge_base(one, other))
    theirs = _unmerged(files, other, base)
    return any(_clash(ours, each) for ours in _unmerged(files, one, base) for each in theirs)


def _unmerged(files: _Files, work: _Work, base: Lines) -> list[LineEdit]:
    """List the changes since a commit in which the session has a part."""
    own = files.still_changed(work)
    changes = diff(base, files.present(work))
    return [each for each in changes if any(_touch(each.written, one.written) for one in own)]


def _clash(one: LineEdit, other: LineEdit) -> bool:
    """Tell whether git would refuse to merge two changes, as it does even adjacent ones."""
    if (one.old_start, one.removed, one.added) == (other.old_start, other.removed, other.added):
        return False
    return _touch(range(one.old_start, one.old_stop), range(other.old_start, other.old_stop))


def _touch(one: range, other: range) -> bool:
    return one.start <= other.stop and other.start <= one.stop
