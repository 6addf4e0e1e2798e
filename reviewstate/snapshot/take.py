"""Taking a snapshot. It never writes to the repository or its index."""

import os
from collections.abc import Iterable
from functools import cache
from itertools import islice

from reviewstate.core import limits
from reviewstate.core.errors import ToolError
from reviewstate.core.files.snapshot import ABSENT, GITLINK, Files, Snapshot, in_git
from reviewstate.hosts import state_directories
from reviewstate.system import paths
from reviewstate.system.git import Git, Status
from reviewstate.system.tree import GENERATED, Directory, walk

_NOT_DRAFT = (*GENERATED, "dist", ".turbo", ".venv")


def take_for_review(root: str, known: Files, filtered: bool = True) -> Snapshot:
    """Snapshot a workspace for the gate. `known` spares reading the files that are untouched.

    `filtered` also reads every file that has a clean filter, whatever git says of it.
    """
    if paths.is_checkout(root):
        return of_checkout(root, Git(root).status(filtered), known, filtered)
    names, _ = list_plain(root)
    return of_paths(root, names, known)


def of_checkout(root: str, status: Status, known: Files, filtered: bool) -> Snapshot:
    """Snapshot a checkout whose status has been asked for."""
    directory = Directory(root)
    untracked = [p for p in status.untracked if not is_bookkeeping(p)]
    present = [path for path in status.sparse if directory.lstat(path)]
    dirty = {*status.changed, *untracked, *present}
    check_count(root, len(dirty))
    ignores_case = os.path.lexists(f"{root}/.GIT")
    files: Files = {}
    for path in sorted(dirty):
        if directory.is_checkout(path):
            if paths.project_of(f"{root}/{path}") == paths.project_of(root):
                continue  # another worktree, which is a workspace of its own
            inner = take_for_review(f"{root}/{path}", subtree(known, path), filtered)
            files[path] = in_git(GITLINK, inner.commit or "")
            files |= {f"{path}/{name}": file for name, file in inner.files.items()}
        elif ignores_case and directory.spelling(path) in dirty - {path}:
            files[path] = ABSENT  # renamed, though the old name still finds it
        else:
            files.setdefault(path, directory.file_or_unread(path, known.get(path, ABSENT)))
    return Snapshot(status.head, files)


def list_plain(root: str) -> tuple[list[str], list[str]]:
    """List the files below a directory that is no checkout, and apart from them the checkouts."""
    walked = walk(root, (*GENERATED, *_bookkeeping()), limits.WALKED_FILES + 1, into_git=False)
    names: list[str] = []
    checkouts: list[str] = []
    for path in islice(walked, limits.WALKED_FILES):
        if paths.is_checkout(f"{root}/{path}"):
            checkouts.append(f"{root}/{path}")
        elif not is_bookkeeping(path):
            names.append(path)
    return names, checkouts


def of_paths(root: str, names: Iterable[str], known: Files) -> Snapshot:
    """Snapshot these files of a directory that is no checkout."""
    directory = Directory(root)
    found = {name: directory.file_or_unread(name, known.get(name, ABSENT)) for name in names}
    return Snapshot(None, {path: file for path, file in found.items() if file.exists})


def take_draft(root: str, known: Files) -> Snapshot:
    """Snapshot a module's directory, without its dependencies and build output."""
    if not os.path.lexists(root):
        return Snapshot(None, {})
    directory = Directory(root)
    names = walk(root, _NOT_DRAFT, limits.SNAPSHOT_FILES)
    found = {name: directory.file(name, known.get(name, ABSENT)) for name in names}
    return Snapshot(None, {path: file for path, file in found.items() if file.exists})


def subtree(files: Files, directory: str) -> Files:
    """Select the files below `directory`, by their paths from there."""
    prefix = directory + "/"
    return {path[len(prefix) :]: file for path, file in files.items() if path.startswith(prefix)}


def is_bookkeeping(path: str) -> bool:
    """Tell whether an untracked file is only what agents, Jujutsu or the Finder keep for itself."""
    *directories, name = path.split("/")
    return name == ".DS_Store" or any(part in _bookkeeping() for part in directories)


@cache
def _bookkeeping() -> tuple[str, ...]:
    """No constant, since it takes every host's module, which most prompts do not need."""
    return (*state_directories(), ".jj")


def check_count(root: str, count: int) -> None:
    """Refuse a checkout with too many uncommitted files to snapshot."""
    if count > limits.SNAPSHOT_FILES:
        raise ToolError(
            f"{root} has more than {limits.SNAPSHOT_FILES:,} uncommitted files: ignore some"
        )
