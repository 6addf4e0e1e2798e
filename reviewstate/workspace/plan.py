"""What it takes to turn a directory into a checkpoint's, and whether that can be done."""

import os
import shutil
import stat

from reviewstate.core.errors import ToolError
from reviewstate.core.files.patch import FileChange
from reviewstate.core.files.snapshot import ABSENT, File, Files
from reviewstate.core.text.spelling import folded
from reviewstate.core.workspace.drafts import is_inner_path
from reviewstate.snapshot.contents import Contents
from reviewstate.snapshot.describe import Pair, describe
from reviewstate.snapshot.exact import checked_out, is_left_to_git
from reviewstate.store.db.database import Store
from reviewstate.system import writing
from reviewstate.system.git import Git
from reviewstate.system.tree import Directory

# Paths, with a slash after a directory, and the time up to which what was written there is meant.
Ignored = dict[str, float]


class Plan:
    def __init__(self, store: Store, root: str, have: Files, want: Files, ignored: Ignored) -> None:
        """`ignored` were outside the checkpoint, so their absence from it means nothing."""
        self.store, self.root, self.have = store, root, have
        self.writes = {
            p: f for p, f in sorted(want.items()) if f.version != have.get(p, ABSENT).version
        }
        self.removals = {p for p in have if p not in want and not _is_covered(root, p, ignored)}

    def changes(self) -> list[FileChange]:
        names = sorted({*self.writes, *self.removals})
        pairs = [Pair(p, self.have.get(p, ABSENT), self.writes.get(p, ABSENT)) for p in names]
        contents = self._contents(self.have, [file for pair in pairs for file in pair[1:]])
        pairs = [
            Pair(path, self._whole(contents, path, old), self._whole(contents, path, new))
            for path, old, new in pairs
        ]
        return describe(pairs, contents, exact=True)

    def check(self) -> None:
        directory = Directory(self.root)
        for path in (*self.writes, *self.removals):
            if not is_inner_path(path):
                raise ToolError(f"the checkpoint names {path!r}, which is outside the workspace")
            self._check_way_to(directory, path)
        contents = self._contents({}, list(self.writes.values()))
        size = sum(contents.size(self._whole(contents, *write)) for write in self.writes.items())
        with self.store.read() as tx:
            stored = [(path, file) for path, file in self.writes.items() if not file.object_id]
            lost = [path for path, file in stored if not tx.snapshots.has_content(file.digest)]
        if lost:
            raise ToolError(
                f"the stored content of {lost[0]} is missing. Run `reviewstate doctor`."
            )
        if size > shutil.disk_usage(self.root).free:
            raise ToolError(f"the disk that holds {self.root} has too little room to restore")

    def carry_out(self) -> None:
        contents = self._contents({}, list(self.writes.values()))  # none from the changing disk
        # Ignore rules change last, so that a second attempt still sees the same files.
        for rules in (False, True):
            for path in sorted(p for p in self.removals if self._is_late(p) == rules):
                writing.delete(self.root, path)
            for path, file in self.writes.items():
                if self._is_late(path) == rules:
                    data = contents.read(path, self._whole(contents, path, file))
                    writing.place(self.root, path, file.mode, data)
        for path in self.removals:  # only now, or a directory that is refilled would lose its mode
            writing.delete_empty_parents(self.root, path)
        removed = set(map(folded, self.removals))
        for path in self.writes:
            if folded(path) in removed:
                writing.respell(self.root, path)

    def _whole(self, contents: Contents, path: str, file: File) -> File:
        """`file`, such that `contents` gives it as it was on disk."""
        if is_left_to_git(file) and contents.size(file) != file.size:
            return contents.add(file.mode, checked_out(Git(self.root), path, file))
        return file

    def _is_late(self, path: str) -> bool:
        """Not if a file has to take the place of its directory first."""
        parts = path.split("/")
        in_the_way = any("/".join(parts[:depth]) in self.writes for depth in range(1, len(parts)))
        return parts[-1] == ".gitignore" and not in_the_way

    def _contents(self, live: Files, files: list[File]) -> Contents:
        contents = Contents(self.store, self.root, live)
        if any(file.object_id for file in files):
            contents.prefetch(Git(self.root), files)
        return contents

    def _check_way_to(self, directory: Directory, path: str) -> None:
        parent = os.path.dirname(path)
        while not directory.is_directory(parent):
            if directory.lstat(parent) and parent not in self.removals:
                raise self._in_the_way(parent, path)
            parent = os.path.dirname(parent)
        if not os.access(os.path.join(self.root, parent), os.W_OK | os.X_OK):
            raise ToolError(f"cannot restore {path}: its directory is not writable")
        found = directory.lstat(path)
        if found and stat.S_ISDIR(found.st_mode):
            for inner in _leaves(self.root, path):
                if inner not in self.removals:
                    raise self._in_the_way(inner, path)

    def _in_the_way(self, obstacle: str, path: str) -> ToolError:
        return ToolError(
            f"cannot restore {path}: {obstacle} is in the way, and no checkpoint covers it. "
            "Move it; nothing was changed."
        )


def _leaves(root: str, path: str) -> list[str]:
    found = []
    for directory, directories, names in os.walk(os.path.join(root, path)):
        links = [name for name in directories if os.path.islink(os.path.join(directory, name))]
        found += [os.path.relpath(os.path.join(directory, name), root) for name in names + links]
    return found


def _is_covered(root: str, path: str, ignored: Ignored) -> bool:
    parts = path.split("/")
    directories = ("/".join(parts[:depth]) + "/" for depth in range(1, len(parts)))
    until = max(ignored.get(place, 0) for place in (path, *directories))
    return until > 0 and os.lstat(os.path.join(root, path)).st_mtime_ns // 1_000_000 <= until
