"""Taking a snapshot. It never writes to the repository or its index."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice

from reviewstate.core import limits
from reviewstate.core.errors import ToolError
from reviewstate.core.files.snapshot import ABSENT, GITLINK, Files, Snapshot, in_git
from reviewstate.hosts import state_directories
from reviewstate.system import paths
from reviewstate.system.git import Git
from reviewstate.system.tree import GENERATED, Directory, walk

AGENT_DIRECTORIES = state_directories()
_NOT_DRAFT = (*GENERATED, "dist", ".turbo", ".venv")


def take_for_review(root: str, known: Files, filtered: bool = True) -> Snapshot:
    """Snapshot a workspace for the gate. `known` spares reading the files that are untouched.

    `filtered` also reads every file that has a clean filter, whatever git says of it.
    """
    if not paths.is_checkout(root):
        return _of_paths(root, _outside_git(root), known)
    directory = Directory(root)
    status = Git(root).status(filtered)
    untracked = [p for p in status.untracked if not _is_agent_state(p)]
    present = [path for path in status.sparse if directory.lstat(path)]
    dirty = {*status.changed, *untracked, *present}
    check_count(root, len(dirty))
    files: Files = {}
    for path in sorted(dirty):
        if directory.is_checkout(path):
            if paths.project_of(f"{root}/{path}") == paths.project_of(root):
                continue  # another worktree, which is a workspace of its own
            inner = take_for_review(f"{root}/{path}", subtree(known, path), filtered)
            files[path] = in_git(GITLINK, inner.commit or "")
            files |= {f"{path}/{name}": file for name, file in inner.files.items()}
        else:
            files.setdefault(path, directory.file(path, known.get(path, ABSENT)))
    return Snapshot(status.head, files)


def take_draft(root: str, known: Files) -> Snapshot:
    """Snapshot a module's directory, without its dependencies and build output."""
    if not os.path.lexists(root):
        return Snapshot(None, {})
    return _of_paths(root, list(walk(root, _NOT_DRAFT, limits.SNAPSHOT_FILES)), known)


def subtree(files: Files, directory: str) -> Files:
    """Select the files below `directory`, by their paths from there."""
    prefix = directory + "/"
    return {path[len(prefix) :]: file for path, file in files.items() if path.startswith(prefix)}


def _outside_git(root: str) -> list[str]:
    """The files below a plain directory, less those that a repository in it ignores."""
    limit = limits.PLAIN_DIRECTORY_FILES
    listed = walk(root, (*GENERATED, *AGENT_DIRECTORIES), limit, into_git=False)
    found = list(islice(_with_checkouts_listed(root, listed), limit + 1))
    if len(found) > limit:
        raise ToolError(f"{root} has more than the limit of {limit:,} files")
    return found


def _with_checkouts_listed(root: str, listed: Iterable[str]) -> Iterator[str]:
    directory = Directory(root)
    for path in listed:
        inner = f"{root}/{path}"
        if directory.is_checkout(path):
            names = (name for name in Git(inner).unignored_paths() if not _is_agent_state(name))
            yield from (f"{path}/{name}" for name in _with_checkouts_listed(inner, names))
        else:
            yield path


def _of_paths(root: str, names: list[str], known: Files) -> Snapshot:
    directory = Directory(root)
    found = {name: directory.file(name, known.get(name, ABSENT)) for name in names}
    return Snapshot(None, {path: file for path, file in found.items() if file.exists})


def _is_agent_state(path: str) -> bool:
    return any(part in AGENT_DIRECTORIES for part in path.split("/")[:-1])


def check_count(root: str, count: int) -> None:
    """Refuse a checkout with too many uncommitted files to snapshot."""
    if count > limits.SNAPSHOT_FILES:
        raise ToolError(
            f"{root} has more than {limits.SNAPSHOT_FILES:,} uncommitted files: ignore some"
        )
