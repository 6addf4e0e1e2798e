"""`blame`: which turn wrote each line. It goes by contents, so commits make no difference."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reviewstate.config import paths
from reviewstate.context import Context
from reviewstate.model.files import File
from reviewstate.model.turns import IN_INDEX, FileEdit, Turn
from reviewstate.store.database import Store
from reviewstate.turns.versions import Versions
from reviewstate.util import files
from reviewstate.util.errors import InputError
from reviewstate.util.jsontext import Object
from reviewstate.util.times import iso
from reviewstate.vcs.diff import Lines, bare, diff, gained, positions, split_lines
from reviewstate.vcs.directory import Directory
from reviewstate.vcs.git import Git

# A shorter line that comes twice is more likely written twice than moved.
_DISTINCTIVE = 12


class Blamed(NamedTuple):
    """One line, and the turn that wrote it, if that was recorded."""

    line: int
    text: str
    turn: Turn | None = None
    name: str | None = None
    certain: bool = False

    def to_json(self) -> Object:
        """Return the line as `blame` prints it."""
        found = {"line": self.line, "certain": self.certain}
        if self.turn is None:
            return found | dict.fromkeys(("session", "turn", "at", "prompt"))
        return found | {
            "session": self.turn.session,
            "turn": self.turn.number,
            "at": iso(self.turn.started_at),
            "prompt": self.turn.prompt,
        }


class _Claim(NamedTuple):
    edit: FileEdit
    certain: bool

    @property
    def strength(self) -> tuple[bool, bool]:
        return self.certain, self.edit.named


def blame_file(store: Store, root: str, path: str) -> list[Blamed]:
    """Name the turn behind each line of a file in a checkout."""
    if not Directory(root).holds_file(path):
        raise InputError(f"there is no file {path} in {root}")
    file = f"{root}/{path}"
    lines = bare(split_lines(files.read_bytes(file)))
    claims: dict[int, _Claim] = {}
    for checkout in _checkouts_around(root):
        blaming = _Blame(store, Versions(store, Git(checkout)), lines)
        claims = blaming.claims(os.path.relpath(file, checkout)) | claims
    found = []
    with store.read() as tx:
        for index, line in enumerate(lines):
            blamed = Blamed(index + 1, line.decode(errors="replace"))
            if index in claims:
                edit, certain = claims[index]
                turn = tx.turns.get(edit.session, edit.turn)
                name = tx.sessions.show(edit.session).name
                blamed = blamed._replace(turn=turn, name=name, certain=certain)
            found.append(blamed)
    return found


def _checkouts_around(root: str) -> Iterator[str]:
    """Work in a submodule is recorded in the checkout that the session was in."""
    yield root
    outer = paths.workspace_root(os.path.dirname(root))
    if paths.is_checkout(outer) and paths.project_of(outer) != paths.project_of(root):
        yield from _checkouts_around(outer)


class _Blame:
    def __init__(self, store: Store, versions: Versions, lines: Lines) -> None:
        self.store = store
        self.versions = versions
        self.lines = lines
        self.project = paths.project_of(versions.root)
        self.found: dict[int, _Claim] = {}
        # The text of lines that a turn only moved, whose author is found by that text.
        self.moved: dict[int, bytes] = {}

    def claims(self, path: str) -> dict[int, _Claim]:
        pending = self._edits_of([path, *self.versions.git.earlier_names(path)])
        seen = {edit.path for edit in pending}
        while pending:
            edit = pending.pop()
            sources = self._follow(edit) - seen
            seen |= sources
            older = [each for each in self._edits_of(sorted(sources)) if each.at < edit.at]
            pending = sorted([*pending, *older], key=lambda each: each.at)
        return self.found

    def _follow(self, edit: FileEdit) -> set[str]:
        """Give an edit the lines that it wrote, and return the files that it moved some from."""
        # Against a version that was not kept, every line would look new.
        if any(self.versions.data(edit.path, file) is None for file in (edit.old, edit.uncertain)):
            return set()
        old, uncertain, new = (
            self._lines(edit.path, file) for file in (edit.old, edit.uncertain, edit.new)
        )
        written = {n - 1 for each in diff(old, new) for n in each.written}
        certain = {n - 1 for each in diff(uncertain, new) for n in each.written}
        now = positions(new, self.lines)
        taken_out = self._taken_out(edit)
        sources = set()
        waiting = {text: place for place, text in reversed(self.moved.items())}
        for index in sorted(written):
            text = new[index]
            place = waiting.pop(text, now.get(index))
            if place is None:
                continue
            if text in taken_out and place not in self.found:
                self.moved[place] = text
                sources.add(taken_out[text])
                continue
            self.moved.pop(place, None)
            self._claim(place, _Claim(edit, index in certain))
        return sources

    def _claim(self, place: int, claim: _Claim) -> None:
        """Two sessions that ran at once may both have recorded a line that one of them wrote."""
        later = self.found.get(place)
        if later is None or (
            later.edit.session != claim.edit.session and claim.strength > later.strength
        ):
            self.found[place] = claim

    def _taken_out(self, edit: FileEdit) -> dict[bytes, str]:
        """The lines that the same step removed, here or in other files, each with its file."""
        with self.store.read() as tx:
            step = [each for each in tx.turns.edits(edit.session, edit.turn) if each.at == edit.at]
        found: dict[bytes, str] = {}
        for each in step:
            old, new = self._lines(each.path, each.old), self._lines(each.path, each.new)
            if each.id == edit.id:
                removed = [line for change in diff(old, new) for line in change.removed]
            else:
                removed = list(gained(new, old))
            is_rename = not each.new.exists and not edit.old.exists
            found |= {
                line: each.path
                for line in removed
                if is_rename or len(line.strip()) >= _DISTINCTIVE
            }
        return found

    def _lines(self, path: str, file: File) -> Lines:
        return bare(self.versions.lines(path, file) or [])

    def _edits_of(self, names: Sequence[str]) -> list[FileEdit]:
        """List these files' edits, less undos: what those brought back has its earlier author."""
        with self.store.read() as tx:
            edits = [edit for name in names for edit in tx.turns.edits_of_path(self.project, name)]
            turns = {(e.session, e.turn): tx.turns.get(e.session, e.turn) for e in edits}
        undoing = {key for key, turn in turns.items() if turn and turn.undoes}
        own = (e for e in edits if e.place != IN_INDEX and (e.session, e.turn) not in undoing)
        return sorted(own, key=lambda edit: edit.at)


def blame(context: Context, place: str) -> list[Blamed]:
    """Name the turn behind each line of a file, or of `FILE:LINE` or `FILE:FIRST-LAST`."""
    numbered = re.fullmatch(r"(?s)(.+):(\d{1,9})(?:-(\d{1,9}))?", place)
    if os.path.lexists(place):
        numbered = None
    file = os.path.realpath(paths.absolute(numbered[1] if numbered else place))
    root = paths.workspace_root(os.path.dirname(file))
    if not paths.is_checkout(root):
        raise InputError(f"{file} is not in a git checkout, where turns are recorded")
    with context.open_store() as store:
        lines = blame_file(store, root, os.path.relpath(file, root))
    if numbered is None:
        return lines
    first, last = int(numbered[2]), int(numbered[3] or numbered[2])
    if not 1 <= first <= len(lines):
        raise InputError(f"{numbered[1]} has no line {first}: it has {len(lines):,}")
    if last < first:
        raise InputError(f"the lines {first}-{last} end before they begin")
    return lines[first - 1 : last]
