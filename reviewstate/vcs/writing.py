"""Changing the files in a workspace: never through a symlink, and one command at a time."""

import contextlib
import fnmatch
import os
import shutil
import stat
import time
from collections.abc import Iterator

from reviewstate.store.database import Store
from reviewstate.util import files, holders, lock
from reviewstate.util.errors import BusyError, ToolError
from reviewstate.util.files import is_inner_path
from reviewstate.util.hashing import digest_json
from reviewstate.vcs.directory import Directory


def place(root: str, path: str, mode: int, data: bytes) -> None:
    """Put a file or symlink at `path` in one step, over a file or an empty directory tree."""
    target = _checked_path(root, path, create=True)
    temporary = files.temporary_name(target)
    try:
        if stat.S_ISLNK(mode):
            os.symlink(data, os.fsencode(temporary))
        else:
            files.create_private(temporary)
            with open(temporary, "wb") as file:
                file.write(data)
            os.chmod(temporary, mode & 0o777)
        if files.is_real_directory(target):
            for directory, _, _ in os.walk(target, topdown=False):
                os.rmdir(directory)
        os.replace(temporary, target)
    finally:
        files.remove(temporary)


def delete(root: str, path: str) -> None:
    """Remove the file or symlink at `path`, if there is one."""
    files.remove(_checked_path(root, path, create=False))


def delete_temporary_files(root: str, path: str) -> None:
    """Remove what a `place` that was killed has left beside `path`."""
    with contextlib.suppress(OSError, ToolError):
        directory = os.path.dirname(_checked_path(root, path, create=False))
        for name in fnmatch.filter(os.listdir(directory), ".reviewstate-*.tmp"):
            files.remove(os.path.join(directory, name))


def delete_empty_parents(root: str, path: str) -> None:
    """Remove the directories on the way to `path` that are empty."""
    with contextlib.suppress(OSError, ToolError):
        _checked_path(root, path, create=False)
        parent = os.path.dirname(path)
        while parent:  # `os.removedirs` would go on above `root`
            os.rmdir(os.path.join(root, parent))
            parent = os.path.dirname(parent)


def respell(root: str, path: str) -> None:
    """Give the directories on the way to `path` its letter case, where the disk ignores case."""
    directory = root
    present = Directory(root).spelling(path)
    for old, new in zip(present.split("/"), path.split("/"), strict=True):
        if old != new:
            os.rename(os.path.join(directory, old), os.path.join(directory, new))
        directory = os.path.join(directory, new)


def delete_tree(path: str) -> None:
    """Remove whatever is at `path`, without following a symlink."""
    if os.path.islink(path) or os.path.isfile(path):
        os.unlink(path)
    elif os.path.isdir(path):
        _make_directories_writable(path)
        shutil.rmtree(path, ignore_errors=True)  # as much as can go
        if os.path.lexists(path):
            shutil.rmtree(path)


def _make_directories_writable(top: str) -> None:
    """Package managers leave read-only directories."""
    for directory, names, _ in os.walk(top):
        for name in names:
            inner = os.path.join(directory, name)
            if files.is_real_directory(inner) and not os.access(inner, os.R_OK | os.W_OK | os.X_OK):
                with contextlib.suppress(OSError):
                    os.chmod(inner, 0o700)


def _checked_path(root: str, path: str, create: bool) -> str:
    if not is_inner_path(path):
        raise ToolError(f"{path!r} is not a path inside {root}")
    directory = root
    for part in path.split("/")[:-1]:
        directory = os.path.join(directory, part)
        if os.path.islink(directory):
            raise ToolError(f"{directory} is a symlink, and nothing is written through one")
        if create and not os.path.isdir(directory):
            os.mkdir(directory)
    return os.path.join(root, path)


@contextlib.contextmanager
def workspace_lock(store: Store, session_id: str) -> Iterator[None]:
    """Hold the lock on a session's workspace, or fail and name its holder."""
    path = f"{store.path}.workspace-{digest_json(session_id)[:16]}"
    with lock.transient(path, time.monotonic() + 6 * store.timeout) as held:
        if not held:
            holder = holders.of_lock_file(path) or "another command"
            raise BusyError(f"{holder} is changing the workspace of {session_id}: try again")
        yield
