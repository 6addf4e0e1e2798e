"""Finding the bytes of a snapshot's files: in git or its LFS, in the store, or still on disk."""

import contextlib
import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from reviewstate.config import paths
from reviewstate.model.files import GITLINK, File, Files
from reviewstate.store.database import Store
from reviewstate.util import files, limits
from reviewstate.util.errors import InputError, ToolError
from reviewstate.util.hashing import digest
from reviewstate.vcs.directory import Directory
from reviewstate.vcs.git import Git

_PER_CALL = 16 * limits.MIB

_POINTER = rb"version https://git-lfs\S+\noid sha256:([0-9a-f]{64})\nsize (\d{1,20})\n"


class Contents:
    """The contents of files, by digest. `live` are those on disk below `root` right now."""

    def __init__(self, store: Store, root: str, live: Files) -> None:
        self._store = store
        self._directory = Directory(root)
        self._live = {
            file.digest: (path, file) for path, file in live.items() if not file.object_id
        }
        self._added: dict[str, bytes] = {}
        self._in_git: dict[str, tuple[Git, list[File]]] = {}
        self._fetched: dict[str, bytes] = {}
        self._sizes: dict[str, int] = {}

    def prefetch(self, git: Git, files: Iterable[File]) -> None:
        """Name the committed files that will be read, in order, so that few calls fetch them."""
        wanted = [file for file in files if file.object_id and file.mode != GITLINK]
        wanted = [file for file in wanted if file.digest not in self._in_git]
        if not wanted:
            return
        self._sizes |= git.sizes(wanted)
        group: list[File] = []
        size = 0
        for file in wanted:
            if file.digest not in self._sizes:
                continue
            if size + self.size(file) > _PER_CALL:
                group, size = [], 0
            group.append(file)
            size += self.size(file)
            self._in_git[file.digest] = git, group

    def add(self, mode: int, data: bytes) -> File:
        """Hold content that is in no snapshot, such as a merge's, and describe it as a file."""
        file = File(mode, digest(data), len(data))
        self._added[file.digest] = data
        return file

    def size(self, file: File) -> int:
        """Return a file's size, which for a prefetched one is the size in git."""
        return self._sizes.get(file.digest, file.size)

    def watch(self, path: str, file: File) -> None:
        """Note one more file that is on disk right now."""
        if file.exists and not file.object_id:
            self._live[file.digest] = path, file

    def head(self, file: File) -> bytes | None:
        """Read the start of a file, if it is on disk."""
        if file.digest not in self._live:
            return None
        path, live = self._live[file.digest]
        return self._directory.read(path, live, limits.MIB)

    def find(self, file: File) -> bytes | None:
        """Return a file's content, or None if only its hash was kept or git does not have it."""
        if file.mode == GITLINK:
            return f"Subproject commit {file.object_id}\n".encode()
        if file.object_id:
            if file.digest not in self._in_git:
                return None
            if file.digest not in self._fetched:
                git, group = self._in_git[file.digest]
                self._fetched = git.contents(group)
            return self._fetched[file.digest]
        if file.digest in self._added:
            return self._added[file.digest]
        if file.digest in self._live:
            return self._directory.read_exactly(*self._live[file.digest])
        with self._store.read() as tx:
            return tx.snapshots.content(file.digest)

    def find_through_lfs(self, path: str, file: File) -> bytes | None:
        """Return a file's content like `find`, with a committed LFS pointer resolved."""
        data = self.find(file)
        if data is None or file.digest not in self._in_git:
            return data

        git, _ = self._in_git[file.digest]
        return resolve_lfs(git.root, data, f"{self._directory.root}/{path}")

    def read(self, path: str, file: File) -> bytes:
        """Return a file's content, or fail if it was not kept."""
        data = self.find(file)
        if data is None:
            raise missing_content(path)
        return data


def missing_content(path: str) -> ToolError:
    """Return the error for a file that is to be restored, and whose content is not stored."""
    return ToolError(
        f"the stored content of {path} is missing. If it came from an export, that left it out "
        "for its secrets: import an `export --exact`. Otherwise run `reviewstate doctor`."
    )


class Pointer(NamedTuple):
    """The SHA-256 and the size of the file that a pointer stands for."""

    digest: str
    size: int


def pointer_in(data: bytes) -> Pointer | None:
    """Parse a committed file as a pointer, if it is one."""
    found = re.fullmatch(_POINTER, data)
    if found is None:
        return None
    return Pointer(digest=found[1].decode(), size=int(found[2]))


def lfs_content(root: str, pointer: Pointer, checked_out: str) -> bytes | None:
    """Read the file that a pointer stands for, if it is on this machine."""
    name = pointer.digest
    objects = os.path.join(paths.common_git_directory(root), "lfs/objects")
    for path in (checked_out, os.path.join(objects, name[:2], name[2:4], name)):
        with contextlib.suppress(OSError, InputError):
            data = files.read_bytes(path, pointer.size)
            if digest(data) == name:
                return data
    return None


def resolve_lfs(root: str, data: bytes, checked_out: str) -> bytes:
    """Replace a pointer with its file, if that is here and small enough for a diff."""
    pointer = pointer_in(data)
    if pointer is None or pointer.size >= limits.DIFFED_FILE:
        return data
    found = lfs_content(root, pointer, checked_out)
    if found is None:
        return data
    return found
