"""What it takes to turn a directory into a checkpoint's, and whether that can be done."""

import os
import shutil

from reviewstate.model.files import ABSENT, File, Files, Pair
from reviewstate.store.database import Store
from reviewstate.util.errors import ToolError
from reviewstate.util.files import is_inner_path
from reviewstate.util.strings import folded
from reviewstate.vcs import writing
from reviewstate.vcs.compare import describe
from reviewstate.vcs.contents import Contents, missing_content
from reviewstate.vcs.directory import Directory, parents
from reviewstate.vcs.exact import checked_out, is_left_to_git
from reviewstate.vcs.git import Git
from reviewstate.vcs.patch import FileChange

# The paths that checkpoints left out, with a slash after a directory. Each maps to a time: a file
# there that was last written by then must not be removed.
Ignored = dict[str, float]


class RestorePlan:
    """The writes and removals that turn the files that `root` has into those that are wanted.

    The paths in `ignored` were outside the checkpoint, so their absence from it means nothing.
    """

    def __init__(
        self, store: Store, root: str, *, have: Files, want: Files, ignored: Ignored
    ) -> None:
        self.store = store
        self.root = root
        self.have = have
        self.writes = {
            path: file
            for path, file in sorted(want.items())
            if file.version != have.get(path, ABSENT).version
        }
        unwanted = have.keys() - want.keys()
        self.removals = {path for path in unwanted if not _was_ignored(root, path, ignored)}

    def changes(self) -> list[FileChange]:
        """Describe the plan as a patch."""
        pairs = []
        files = []
        for path in sorted({*self.writes, *self.removals}):
            pair = Pair(path, self.have.get(path, ABSENT), self.writes.get(path, ABSENT))
            pairs.append(pair)
            files += [pair.old, pair.new]
        contents = self._contents(self.have, files)
        on_disk = [
            Pair(path, self._as_on_disk(contents, path, old), self._as_on_disk(contents, path, new))
            for path, old, new in pairs
        ]
        return describe(on_disk, contents, exact=True)

    def check(self) -> None:
        """Fail, before anything is changed, if the plan could not be finished."""
        directory = Directory(self.root)
        for path in (*self.writes, *self.removals):
            if not is_inner_path(path):
                raise ToolError(f"the checkpoint names {path!r}, which is outside the workspace")
            self._check_way_to(directory, path)
        contents = self._contents({}, list(self.writes.values()))
        size = 0
        for path, file in self.writes.items():
            size += contents.size(self._as_on_disk(contents, path, file))
        with self.store.read() as tx:
            for path, file in self.writes.items():
                if not file.object_id and not tx.snapshots.has_content(file.digest):
                    raise missing_content(path)
        if size > shutil.disk_usage(self.root).free:
            raise ToolError(f"the disk that holds {self.root} has too little room to restore")

    def apply(self) -> None:
        """Change the files. If this is interrupted, a new plan can finish the work."""
        # No content is read from the disk, since that is about to change.
        contents = self._contents({}, list(self.writes.values()))
        changed = {*self.writes, *self.removals}
        # Ignore rules change last, so that a second attempt still sees the same files.
        last = {path for path in changed if self._can_change_last(path)}
        self._apply_to(changed - last, contents)
        self._apply_to(last, contents)
        # Empty directories go only now, or one that is filled again would lose its mode.
        for path in self.removals:
            writing.delete_empty_parents(self.root, path)
        # Where the disk ignores case, directories may have kept the spelling of a removed path.
        removed = set(map(folded, self.removals))
        for path in self.writes:
            if folded(path) in removed:
                writing.respell(self.root, path)

    def _apply_to(self, paths: set[str], contents: Contents) -> None:
        for path in sorted(paths & self.removals):
            writing.delete(self.root, path)
        for path, file in self.writes.items():
            if path in paths:
                data = contents.read(path, self._as_on_disk(contents, path, file))
                writing.place(self.root, path, file.mode, data)

    def _as_on_disk(self, contents: Contents, path: str, file: File) -> File:
        """Return a file for which `contents` gives the bytes that `file` had on disk."""
        if is_left_to_git(file) and contents.size(file) != file.size:
            return contents.add(file.mode, checked_out(Git(self.root), path, file))
        return file

    def _can_change_last(self, path: str) -> bool:
        """Pick out ignore files, unless a file has to take the place of their directory first."""
        if os.path.basename(path) != ".gitignore":
            return False
        return not any(parent in self.writes for parent in parents(path))

    def _contents(self, live: Files, files: list[File]) -> Contents:
        contents = Contents(self.store, self.root, live)
        if any(file.object_id for file in files):
            contents.prefetch(Git(self.root), files)
        return contents

    def _check_way_to(self, directory: Directory, path: str) -> None:
        """Fail if `path` cannot be written, or if a file that is to stay is in its way."""
        parent = os.path.dirname(path)
        while not directory.is_directory(parent):
            if directory.lstat(parent) and parent not in self.removals:
                raise self._in_the_way(parent, path)
            parent = os.path.dirname(parent)
        if not os.access(os.path.join(self.root, parent), os.W_OK | os.X_OK):
            raise ToolError(f"cannot restore {path}: its directory is not writable")
        for inner in directory.files_below(path):
            if inner not in self.removals:
                raise self._in_the_way(inner, path)

    def _in_the_way(self, obstacle: str, path: str) -> ToolError:
        return ToolError(
            f"cannot restore {path}: {obstacle} is in the way, and no checkpoint covers it. "
            "Move it; nothing was changed."
        )


def _was_ignored(root: str, path: str, ignored: Ignored) -> bool:
    """Tell whether a file was last written while it, or a directory above it, was ignored."""
    places = [path, *(f"{parent}/" for parent in parents(path))]
    until = max(ignored.get(place, 0) for place in places)
    if until <= 0:
        return False
    modified_at = os.lstat(os.path.join(root, path)).st_mtime_ns // 1_000_000
    return modified_at <= until
