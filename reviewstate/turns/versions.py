"""The versions of a workspace's files, wherever their bytes are, and taking edits back."""

import contextlib
import os
import stat
from collections.abc import Iterable, Iterator, Sequence

from reviewstate.model.files import (
    ABSENT,
    GITLINK,
    File,
    Files,
    as_checked_out,
    git_mode,
    is_binary,
    is_same,
)
from reviewstate.model.turns import FileEdit
from reviewstate.secrets.paths import may_hold_secrets
from reviewstate.store.database import Store
from reviewstate.util import limits
from reviewstate.util.errors import ToolError
from reviewstate.vcs.contents import Contents
from reviewstate.vcs.diff import Lines, split_lines
from reviewstate.vcs.directory import Directory
from reviewstate.vcs.git import Git
from reviewstate.vcs.merge import join, transplant


class Versions:
    """The files of the workspace that `git` is in. `live` are those known to be on disk now."""

    def __init__(self, store: Store, git: Git, live: Files | None = None) -> None:
        self.git = git
        self.root = git.root
        self.live = live or {}
        self.contents = Contents(store, git.root, self.live)
        self.directory = Directory(git.root)
        self._read: dict[str, bytes | None] = {}

    def on_disk(self, path: str) -> File:
        """Describe a file as it is now."""
        if path in self.live:
            return self.live[path]
        file = self.directory.file_or_unread(path)
        self.contents.watch(path, file)
        return file

    def expect(self, files: Iterable[File]) -> None:
        """Name the committed files that will be read, so that few calls of git fetch them."""
        self.contents.prefetch(self.git, files)

    def data(self, path: str, file: File) -> bytes | None:
        """Return a version's bytes, or None if it is large, or cannot be read or was not kept."""
        if not file.exists:
            return b""
        if file.digest not in self._read:
            self._read[file.digest] = None
            self.expect([file])
            if not file.is_unread and self.contents.size(file) <= limits.BASELINE_FILE:
                with contextlib.suppress(ToolError, OSError):
                    self._read[file.digest] = self.contents.find_through_lfs(path, file)
        return self._read[file.digest]

    def lines(self, path: str, file: File) -> Lines | None:
        """Return a version's lines, or None if it is no text that we have."""
        if file.exists and not stat.S_ISREG(file.mode):
            return None
        data = self.data(path, file)
        if data is None or is_binary(data):
            return None
        return split_lines(data)

    def make(self, mode: int, lines: Lines) -> File:
        """Hold a version that never was on disk."""
        return self.contents.add(mode, join(lines))

    def either(self, path: str, lines: Lines, *known: File) -> File:
        """Describe some lines as the first of the known versions that has them, or as a new one."""
        for file in known:
            if self.lines(path, file) == lines:
                return file
        return self.make(next(file.mode for file in known if file.exists), lines)

    def as_it_was_on_disk(self, path: str, committed: File, size: int, present: File) -> File:
        """Describe a committed file with the bytes that it had on disk, where it had this size."""
        likely = self.like_on_disk(path, committed, present)
        stored = self.data(path, committed)
        if not size or stored is None or likely.size == size or not stat.S_ISREG(likely.mode):
            return likely
        for data in (stored, stored.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")):
            if len(data) == size:
                return self.contents.add(likely.mode, data)
        converted = self.git.converted(path, committed)
        return self.contents.add(likely.mode, converted) if len(converted) == size else likely

    def like_on_disk(self, path: str, file: File, present: File) -> File:
        """Describe a committed version as a checkout has it, so that it compares with `present`."""
        if file.object_id is None or file.mode == GITLINK:
            return file
        data = self.data(path, file)
        if data is None:
            return file
        mode = present.mode if git_mode(present.mode) == file.mode else file.mode
        if present.exists and not is_binary(data):
            data = as_checked_out(data, self.data(path, present) or b"")
        return self.contents.add(mode, data)

    def transplant(
        self, path: str, base: File, tip: File, onto: File, strict: bool = False
    ) -> tuple[File, bool]:
        """Make in `onto` the change from `base` to `tip`, and say whether all of it fitted."""
        if is_same(base, tip) or is_same(onto, tip):
            return onto, True
        if not onto.exists:
            return (onto, False) if base.exists else (tip, True)
        # Permissions that were set since stay, unless the change itself was to the mode.
        changes_mode = base.exists and tip.exists and git_mode(base.mode) != git_mode(tip.mode)
        mode = tip.mode if changes_mode else onto.mode
        if onto.digest == base.digest:
            return (tip._replace(mode=mode) if tip.exists else tip), True
        if base.digest == tip.digest:
            return onto._replace(mode=mode), True
        before, after, present = (self.lines(path, file) for file in (base, tip, onto))
        if before is None or after is None or present is None:
            return onto, False
        lines, fitted = transplant(before, after, present, strict)
        if not lines and not tip.exists:
            return ABSENT, fitted
        return self.make(mode, lines), fitted and base.exists

    def without(self, present: File, edits: Sequence[FileEdit]) -> File:
        """Take edits of one file back, newest first, as far as they are still in it."""
        for edit in reversed(edits):
            if edit.new.exists and present.exists and self.lines(edit.path, present) is None:
                present = edit.old  # there is no telling what is left of it, so all counts
            else:
                present, _ = self.transplant(edit.path, edit.new, edit.old, present)
        return present

    def to_keep(self, edits: Iterable[FileEdit]) -> Iterator[tuple[str, bytes]]:
        """Yield the contents that edits need, apart from those of secret-bearing files."""
        byte_budget = limits.BASELINE_CONTENT
        for edit in edits:
            for file in dict.fromkeys((edit.old, edit.uncertain, edit.new)):
                if not file.exists or file.object_id or may_hold_secrets(edit.path):
                    continue
                data = self.data(edit.path, file)
                if data is not None and len(data) <= min(byte_budget, limits.BASELINE_FILE):
                    byte_budget -= len(data)
                    yield file.digest, data


def by_path(edits: Iterable[FileEdit]) -> dict[str, list[FileEdit]]:
    """Group edits by their file, keeping their order."""
    groups: dict[str, list[FileEdit]] = {}
    for edit in edits:
        groups.setdefault(edit.path, []).append(edit)
    return dict(sorted(groups.items()))


def by_root(edits: Iterable[FileEdit]) -> dict[str, list[FileEdit]]:
    """Group edits by their workspace. Those of a worktree that is gone go to its main checkout."""
    groups: dict[str, list[FileEdit]] = {}
    for edit in edits:
        root = edit.root if os.path.isdir(edit.root) else edit.project
        groups.setdefault(root, []).append(edit)
    return groups
