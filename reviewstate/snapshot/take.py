"""Taking a snapshot. It never writes to the repository or its index."""

import os
import stat

from reviewstate.core import limits
from reviewstate.core.errors import ToolError
from reviewstate.core.snapshot import ABSENT, GITLINK, File, Files, Snapshot, in_git
from reviewstate.system import paths
from reviewstate.system.git import Git
from reviewstate.system.tree import GENERATED, Directory, walk

AGENT_DIRECTORIES = (".claude", ".codex", ".gemini")
_NOT_DRAFT = (*GENERATED, "dist", ".turbo", ".venv")


def take_for_review(root: str, known: Files, filtered: bool = True) -> Snapshot:
    """`filtered` also reads every file that has a clean filter, whatever git says of it."""
    if not paths.is_checkout(root):
        return _plain(root, (*GENERATED, *AGENT_DIRECTORIES), limits.PLAIN_DIRECTORY_FILES, known)
    git, directory = Git(root), Directory(root)
    status = git.status(filtered)
    untracked = [p for p in status.untracked if not _is_agent_state(p)]
    present = [path for path in status.sparse if directory.lstat(path)]
    suspects = {*status.changed, *untracked, *present}
    _check_count(root, len(suspects))
    files: Files = {}
    for path in sorted(suspects):
        if directory.is_directory(path) and paths.is_checkout(f"{root}/{path}"):
            if paths.project_of(f"{root}/{path}") == paths.project_of(root):
                continue  # another worktree, which is a workspace of its own
            inner = take_for_review(f"{root}/{path}", below(known, path), filtered)
            files[path] = in_git(GITLINK, inner.commit or "")
            files |= {f"{path}/{name}": file for name, file in inner.files.items()}
        else:
            files.setdefault(path, directory.file(path, known.get(path, ABSENT)))
    return Snapshot(status.head, files)


def take_exactly(root: str, known: Files, also: set[str]) -> Snapshot:
    """A checkout's files to the byte and the permission bit, without its submodules.

    `also` are paths to cover even if they are ignored.
    """
    git, directory, umask = Git(root), Directory(root), _umask()
    status = git.status()
    committed = git.tree(status.head)
    untracked = [path for path in status.untracked if "node_modules" not in path.split("/")]
    suspects = {*status.changed, *untracked, *status.sparse}
    suspects |= also - committed.keys()
    _check_count(root, len(suspects))
    files = {path: directory.file(path, known.get(path, ABSENT)) for path in suspects}
    for path, file in committed.items():
        found = None if path in files or file.mode == GITLINK else directory.lstat(path)
        if found and found.st_size != file.size:  # converted on checkout: line endings, LFS
            files[path] = directory.file(path, known.get(path, ABSENT))
        elif found and stat.S_ISREG(found.st_mode) and found.st_mode != on_disk(file, umask).mode:
            files[path] = file._replace(mode=found.st_mode)
    return Snapshot(status.head, files, umask)


def take_draft(root: str, known: Files) -> Snapshot:
    if not os.path.lexists(root):
        return Snapshot(None, {})
    return _plain(root, _NOT_DRAFT, limits.SNAPSHOT_FILES, known)


def on_disk(committed: File, umask: int) -> File:
    """A committed file with the permissions that a checkout gives it."""
    if not stat.S_ISREG(committed.mode):
        return committed
    wanted = 0o777 if committed.mode & stat.S_IXUSR else 0o666
    return committed._replace(mode=stat.S_IFREG | wanted & ~umask)


def below(files: Files, directory: str) -> Files:
    prefix = directory + "/"
    return {path[len(prefix) :]: file for path, file in files.items() if path.startswith(prefix)}


def _plain(root: str, skip: tuple[str, ...], limit: int, known: Files) -> Snapshot:
    directory = Directory(root)
    found = {p: directory.file(p, known.get(p, ABSENT)) for p in list(walk(root, skip, limit))}
    return Snapshot(None, {path: file for path, file in found.items() if file.exists})


def _is_agent_state(path: str) -> bool:
    return any(part in AGENT_DIRECTORIES for part in path.split("/")[:-1])


def _check_count(root: str, count: int) -> None:
    if count > limits.SNAPSHOT_FILES:
        raise ToolError(
            f"{root} has more than {limits.SNAPSHOT_FILES:,} uncommitted files: ignore some"
        )


def _umask() -> int:
    current = os.umask(0o077)
    os.umask(current)
    return current
