"""Working out the files that an undo is to write in one workspace, and writing them."""

from collections.abc import Container, Iterator, Sequence

from reviewstate.model.files import ABSENT, GITLINK, File, Pair, is_same
from reviewstate.model.turns import FileEdit
from reviewstate.secrets.paths import may_hold_secrets
from reviewstate.turns.diff import without_secrets
from reviewstate.turns.versions import Versions, by_path
from reviewstate.util import clock
from reviewstate.util.errors import ToolError
from reviewstate.vcs import writing
from reviewstate.vcs.compare import describe
from reviewstate.vcs.directory import Directory, parents
from reviewstate.vcs.patch import FileChange


class UndoPlan:
    """The edits that take some earlier ones back, and the files for which there are none."""

    def __init__(self, versions: Versions) -> None:
        self.versions = versions
        self.edits: list[FileEdit] = []
        # A later edit overlaps these.
        self.conflicts: list[str] = []
        # These have changes that may not be the agent's.
        self.uncertain: list[str] = []
        # A version of these was not kept.
        self.unknown: list[str] = []
        # It is not the rest of an undo that was killed.
        self.is_fresh = True
        self._uncertain_parts: list[Pair] = []
        self._written: list[FileEdit] = []

    def take_back(self, edits: Sequence[FileEdit]) -> None:
        """Plan to take back these edits, which come oldest first."""
        grouped = by_path(edits)
        for path, own in grouped.items():
            present = self._present(path, grouped)
            if not self._is_kept(present, own):
                self.unknown.append(path)
                continue
            target, fits = present, True
            for edit in reversed(own):
                target, fitted = self.versions.transplant(
                    path, edit.new, edit.old, target, strict=True
                )
                fits &= fitted
            if fits and is_same(target, present):  # it has been taken back already
                continue
            parts = [part for edit in own if (part := _uncertain_part(edit))]
            if parts:
                self.uncertain.append(path)
                self._uncertain_parts += parts
            if fits:
                self._add(own[-1], present, target)
            else:
                self.conflicts.append(path)
        self._find_obstacles()

    def resume(self, edits: Sequence[FileEdit]) -> None:
        """Plan what is left of the edits of an undo that was killed."""
        self.is_fresh = False
        names = {edit.path for edit in edits}
        for edit in edits:
            writing.delete_temporary_files(self.versions.root, edit.path)
            present = self._present(edit.path, names)
            if not self._is_kept(present, [edit]):
                self.unknown.append(edit.path)
                continue
            target, fits = self.versions.transplant(
                edit.path, edit.old, edit.new, present, strict=True
            )
            if not fits:
                self.conflicts.append(edit.path)
            elif not is_same(target, present):
                self._add(edit, present, target)
        self._find_obstacles()

    def uncertain_changes(self) -> list[FileChange]:
        """Return the changes that may not be the agent's, to be shown."""
        parts = self._uncertain_parts
        return without_secrets(self.versions, parts, describe(parts, self.versions.contents))

    def contents(self) -> Iterator[tuple[str, bytes]]:
        """Yield all that the edits remove and write, by digest."""
        for edit in self.edits:
            for file in (edit.old, edit.new):
                if file.exists and not file.object_id:
                    yield file.digest, self._data(edit.path, file)

    def write(self) -> None:
        """Make the edits. Each file is replaced in one step, and only if it is still as planned."""
        disk = Directory(self.versions.root)
        for edit in self.edits:
            if edit.old.exists and not is_same(disk.file(edit.path), edit.old):
                raise ToolError(f"{edit.path} changed just now, so nothing was undone: try again")
        # Removals come first, since a file may have to take the place of a directory.
        for edit in sorted(self.edits, key=lambda edit: edit.new.exists):
            self._put(edit.path, edit.new)
            self._written.append(edit)

    def roll_back(self) -> None:
        """Put back the files that `write` has changed."""
        while self._written:
            edit = self._written.pop()
            self._put(edit.path, edit.old)

    def _add(self, edit: FileEdit, present: File, target: File) -> None:
        undoing = edit._replace(old=present, uncertain=present, new=target, by_proof=True)
        self.edits.append(undoing._replace(root=self.versions.root, at=clock.now(), named=True))

    def _present(self, path: str, edited: Container[str]) -> File:
        """Describe a file as it is. One that was renamed in its letter case alone is absent."""
        present = self.versions.on_disk(path)
        if present.exists and not present.is_unread:
            listed = self.versions.directory.spelling(path)
            if listed != path and listed in edited:
                return ABSENT
        return present

    def _is_kept(self, present: File, edits: Sequence[FileEdit]) -> bool:
        """Tell whether we have each version that is needed, and could store the present one."""
        path = edits[0].path
        if may_hold_secrets(path):
            return False
        needed = [present, *(f for edit in edits for f in (edit.old, edit.uncertain, edit.new))]
        return all(f.mode != GITLINK and self.versions.data(path, f) is not None for f in needed)

    def _find_obstacles(self) -> None:
        """Make a conflict of each file that something which stays is in the way of."""
        going = {edit.path for edit in self.edits if not edit.new.exists}
        directory = self.versions.directory
        for edit in [each for each in self.edits if each.new.exists]:
            path = edit.path
            if not edit.old.exists and directory.holds_file(path):
                obstacles = [directory.spelling(path)]
            else:
                obstacles = [*filter(directory.holds_file, parents(path))]
                obstacles += directory.files_below(path)
            if not going.issuperset(obstacles):
                self.conflicts.append(path)
                self.edits.remove(edit)

    def _put(self, path: str, file: File) -> None:
        root = self.versions.root
        if file.exists:
            writing.place(root, path, file.mode, self._data(path, file))
        else:
            writing.delete(root, path)
            writing.delete_empty_parents(root, path)

    def _data(self, path: str, file: File) -> bytes:
        data = self.versions.data(path, file)
        if data is None:
            raise ToolError(f"{path} would be too large to keep, so nothing was undone")
        return data


def _uncertain_part(edit: FileEdit) -> Pair | None:
    if not edit.by_proof:
        return Pair(edit.path, edit.old, edit.new)
    if is_same(edit.old, edit.uncertain):
        return None
    return Pair(edit.path, edit.old, edit.uncertain)
