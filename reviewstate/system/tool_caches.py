"""Directories in which type checkers and compilers keep their caches, away from the project."""

import os

from reviewstate.core.hashing import digest_json
from reviewstate.system import files, paths


def directory_for(*owner: str) -> str:
    """Return the private directory of this owner, and mark it as used."""
    directory = os.path.join(_top(), digest_json(owner)[:24])
    files.make_private_directory(directory)
    os.utime(directory)
    return directory


def remove_unused(cutoff: int) -> None:
    """Remove those that were last used before this time."""
    import shutil

    if not os.path.isdir(_top()):
        return
    with os.scandir(_top()) as entries:
        for entry in entries:
            if entry.stat(follow_symlinks=False).st_mtime_ns // 10**6 <= cutoff:
                shutil.rmtree(entry.path, ignore_errors=True)


def _top() -> str:
    return os.path.join(paths.user_directory("cache"), "tools")
