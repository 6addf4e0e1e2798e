"""A workspace as a tool is to see it: the files on disk, or those with some of them replaced."""

import hashlib
import os
import re
import stat
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from reviewstate.config import paths
from reviewstate.findings.finding import Finding
from reviewstate.model.files import ABSENT, GITLINK, File, Files, Snapshot, git_mode, overlay
from reviewstate.util import files, limits
from reviewstate.util.errors import InputError
from reviewstate.util.hashing import digest
from reviewstate.vcs.directory import Directory
from reviewstate.vcs.git import Git
from reviewstate.vcs.patch import FileChange


class Content(NamedTuple):
    """A file's bytes, or a symlink's target."""

    mode: int
    data: bytes


class Workspace:
    """The files on disk, as `snapshot` found them."""

    def __init__(self, root: str, snapshot: Snapshot) -> None:
        self.root = root
        self.snapshot = snapshot

    @cached_property
    def committed(self) -> Files:
        """The files of the snapshot's commit."""
        if self.snapshot.commit is None:
            return {}
        return Git(self.root).tree(self.snapshot.commit)

    @cached_property
    def versions(self) -> dict[str, str]:
        """Each file's mode and content, named alike whether or not it is committed."""
        directory = Directory(self.root)
        found = overlay(self.committed, self.snapshot.files)
        return {path: _version_on_disk(directory, path, file) for path, file in found.items()}

    @cached_property
    def ignored(self) -> set[str]:
        """The ignored files, and the ignored directories without what is in them."""
        if not paths.is_checkout(self.root):
            return set()
        return {path.rstrip("/") for path in Git(self.root).ignored_paths()}

    def forget_ignored(self) -> None:
        """Have the ignored paths listed anew, as is needed after a build."""
        self.__dict__.pop("ignored", None)


class Tree:
    """A workspace in which some files have other contents, or none. `name` tells trees apart."""

    def __init__(
        self, workspace: Workspace, name: str, replaced: dict[str, Content | None]
    ) -> None:
        self.workspace = workspace
        self.root = workspace.root
        self.name = name
        self.replaced = replaced

    @cached_property
    def versions(self) -> dict[str, str]:
        """Every file that is not ignored, with its mode and content."""
        found = dict(self.workspace.versions)
        for path, content in self.replaced.items():
            found.pop(path, None)
            if content:
                found[path] = _version(content)
        return found

    @cached_property
    def digest(self) -> str:
        """Name the whole tree by its contents."""
        return digest(os.fsencode("\0".join(map("\0".join, sorted(self.versions.items())))))

    def is_file(self, path: str) -> bool:
        """Tell whether there is a regular file at `path`, and no symlink."""
        if path in self.replaced:
            content = self.replaced[path]
            return content is not None and stat.S_ISREG(content.mode)
        full = os.path.join(self.root, path)
        return os.path.isfile(full) and not os.path.islink(full)

    def read(self, path: str) -> bytes | None:
        """Return a file's bytes, or None if it is missing or cannot be read."""
        if path in self.replaced:
            content = self.replaced[path]
            return content.data if content else None
        try:
            return files.read_bytes(os.path.join(self.root, path), limits.DIFFED_FILE)
        except (OSError, InputError):
            return None

    def text(self, path: str) -> str:
        """Return a file's text, which is empty if it is missing."""
        return (self.read(path) or b"").decode("utf-8-sig", "replace")

    def still_has(self, finding: Finding) -> bool:
        """Tell whether the code that a finding flags is in its file, word for word."""
        quoted = r"\s+".join(map(re.escape, finding.code.split()))
        return re.search(rf"(?<!\w){quoted}(?!\w)", self.text(finding.file)) is not None

    def digests(self, names: Iterable[str]) -> list[tuple[str, str]]:
        """Name the contents of those of these files that exist."""
        contents = ((name, self.read(name)) for name in sorted(set(names)))
        return [(name, digest(data)) for name, data in contents if data is not None]

    def without(self, changes: Sequence[FileChange]) -> "Tree":
        """Return this tree as it was before a change."""
        replaced = dict(self.replaced)
        # A file that changed its type is a deletion and then a creation.
        for change in reversed(changes):
            old = change.old
            if old is None:
                replaced[change.path] = None
            elif old.mode == GITLINK:
                continue
            elif old.data is not None:
                replaced[change.path] = Content(old.mode, old.data)
            elif change.hunks:  # its earlier text is unknown, so all of it counts as new
                replaced[change.path] = Content(old.mode, b"")
        return Tree(self.workspace, "before", replaced)


def on_disk(root: str, snapshot: Snapshot) -> Tree:
    """Return the workspace as it is."""
    return Tree(Workspace(root, snapshot), "disk", {})


def in_index(git: Git, snapshot: Snapshot) -> Tree:
    """Return what the next commit would hold. `snapshot` is of the files on disk."""
    workspace = Workspace(git.root, snapshot)
    staged = git.staged(snapshot.commit, conflicts=False)
    links = tuple(f"{path}/" for path, file in snapshot.files.items() if file.mode == GITLINK)
    differing = {}
    for path in {*staged, *snapshot.files}:
        file = staged.get(path, workspace.committed.get(path, ABSENT))
        if file.mode == GITLINK or path.startswith(links):
            continue
        if workspace.versions.get(path) != (_version_in_git(file) if file.exists else None):
            differing[path] = file
    contents = git.contents(differing.values())
    replaced: dict[str, Content | None] = dict.fromkeys(differing)
    for path, file in differing.items():
        if file.exists:
            replaced[path] = Content(file.mode, contents[file.digest])
    return Tree(workspace, "index" if replaced else "disk", replaced)


def _version_on_disk(directory: Directory, path: str, file: File) -> str:
    if file.object_id is not None:
        return _version_in_git(file)
    if file.size > limits.BASELINE_FILE:  # not worth reading again, so a commit of it is a miss
        return file.digest
    try:
        return _version(Content(file.mode, directory.read(path, file)))
    except OSError:
        return file.digest


def _version_in_git(file: File) -> str:
    return f"{file.mode} {file.object_id}"


def _version(content: Content) -> str:
    blob = hashlib.sha1(b"blob %d\0" % len(content.data) + content.data, usedforsecurity=False)
    return f"{git_mode(content.mode)} {blob.hexdigest()}"
