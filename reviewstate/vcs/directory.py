"""Looking at the files below a directory, never through a symlink."""

import contextlib
import os
import stat
import time
from collections.abc import Iterator

from reviewstate.config import paths
from reviewstate.model.files import ABSENT, UNREAD, File
from reviewstate.util import files, limits
from reviewstate.util.errors import ToolError
from reviewstate.util.hashing import digest, digest_file
from reviewstate.util.strings import folded

GENERATED = ("node_modules", ".git", "__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache")
# An edit within one tick of the file system's clock can leave the times unchanged.
_SETTLED_NS = 2_000_000_000
_LARGEST_HASHED = 256 * limits.MIB


def walk(root: str, skip: tuple[str, ...], limit: int, into_git: bool = True) -> Iterator[str]:
    """Yield files and symlinks, leaving out virtual environments and directories named in `skip`.

    Without `into_git`, checkouts are listed like files, and forbidden directories left out.
    """
    pending = [""]
    count = 0
    while pending:
        prefix = pending.pop()
        try:
            with os.scandir(os.path.join(root, prefix)) as listing:
                entries = list(listing)
        except PermissionError:
            if into_git:  # a draft is taken whole or not at all
                raise
            continue
        except (FileNotFoundError, NotADirectoryError):
            if not prefix:
                raise
            continue  # it has gone since its parent was listed
        if prefix and any(entry.name == "pyvenv.cfg" for entry in entries):
            continue
        for entry in entries:
            if _is_skipped(entry, skip):
                continue
            if _is_entered(entry, into_git):
                pending.append(f"{prefix}{entry.name}/")
                continue
            count += 1
            if count > limit:
                raise ToolError(f"{root} has more than the limit of {limit:,} files")
            yield prefix + entry.name


def without_installed(root: str, untracked: list[str]) -> list[str]:
    """Leave out the packages and caches that a project has forgotten to ignore."""
    environments = []
    for path in untracked:
        directory, name = os.path.split(path)
        if name == "pyvenv.cfg" and os.path.lexists(f"{root}/{directory}/bin/python"):
            environments.append(f"{directory}/")
        elif path.endswith("/conda-meta/history"):
            environments.append(f"{os.path.dirname(directory)}/")
    kept = []
    for path in untracked:
        is_generated = any(part in GENERATED for part in path.split("/")[:-1])
        if not is_generated and not path.startswith(tuple(environments)):
            kept.append(path)
    return kept


def parents(path: str) -> list[str]:
    """List the directories on the way to a relative path."""
    parts = path.split("/")
    return ["/".join(parts[:depth]) for depth in range(1, len(parts))]


def _is_skipped(entry: os.DirEntry[str], skip: tuple[str, ...]) -> bool:
    if entry.name not in skip:
        return False
    return entry.name == ".git" or entry.is_dir()  # a worktree's `.git` is a file


def _is_entered(entry: os.DirEntry[str], into_git: bool) -> bool:
    if not entry.is_dir(follow_symlinks=False):
        return False
    return into_git or not paths.is_checkout(entry.path)


class Directory:
    """The files below `root`, by relative path. It remembers which paths are directories."""

    def __init__(self, root: str) -> None:
        self.root = root
        self._real: dict[str, bool] = {"": True}
        self._listings: dict[str, dict[str, str]] = {}

    def lstat(self, path: str) -> os.stat_result | None:
        """Stat `path`. Return None if it is missing, or if a parent has become a symlink."""
        try:
            if self.is_directory(path.rpartition("/")[0]):
                return os.lstat(f"{self.root}/{path}")
        except (FileNotFoundError, NotADirectoryError):
            pass
        return None

    def is_directory(self, path: str) -> bool:
        """Tell whether `path` is a directory that no symlink leads to."""
        if path not in self._real:
            found = self.lstat(path)
            self._real[path] = found is not None and stat.S_ISDIR(found.st_mode)
        return self._real[path]

    def is_checkout(self, path: str) -> bool:
        """Tell whether `path` is the top of a git checkout that no symlink leads to."""
        return self.is_directory(path) and paths.is_checkout(f"{self.root}/{path}")

    def spelling(self, path: str) -> str:
        """Spell `path` as its directories list it, where the disk ignores letter case."""
        if not path or self.lstat(path) is None:
            return path
        parent, name = os.path.split(path)
        if parent not in self._listings:
            names = os.listdir(f"{self.root}/{parent}")
            self._listings[parent] = {folded(n): n for n in names} | {n: n for n in names}
        listing = self._listings[parent]
        listed = listing.get(name, listing.get(folded(name), name))
        return os.path.join(self.spelling(parent), listed)

    def holds_file(self, path: str) -> bool:
        """Tell whether something other than a directory is at `path`."""
        return self.lstat(path) is not None and not self.is_directory(path)

    def files_below(self, path: str) -> list[str]:
        """List everything but directories below `path`, if that is a directory."""
        if not self.is_directory(path):
            return []
        found = []
        for name in os.listdir(f"{self.root}/{path}"):
            inner = f"{path}/{name}"
            found += self.files_below(inner) if self.is_directory(inner) else [inner]
        return found

    def file(self, path: str, known: File = ABSENT) -> File:
        """Describe what is at `path` now. `known` spares reading a file that is untouched."""
        if files.is_database_file(f"{self.root}/{path}"):
            return ABSENT
        found = self.lstat(path)
        if found is None:
            return ABSENT
        if stat.S_ISLNK(found.st_mode):
            target = self.read(path, File(stat.S_IFLNK, ""))
            return File(stat.S_IFLNK, digest(target), len(target))
        if stat.S_ISREG(found.st_mode):
            return self._regular_file(path, found, known)
        return ABSENT

    def file_or_unread(self, path: str, known: File = ABSENT) -> File:
        """Describe it like `file`, but without reading what is forbidden or too large to review."""
        try:
            found = self.lstat(path)
        except OSError:
            return File(stat.S_IFREG, UNREAD)
        if found is None or found.st_size < limits.DIFFED_FILE:
            with contextlib.suppress(OSError):
                return self.file(path, known)
        if found is None:
            return ABSENT
        return File(found.st_mode, f"{UNREAD}{found.st_size} {found.st_mtime_ns}", found.st_size)

    def _regular_file(self, path: str, found: os.stat_result, known: File) -> File:
        stamp = f"{found.st_size} {found.st_mtime_ns} {found.st_ctime_ns} {found.st_ino}"
        settled = time.time_ns() - found.st_ctime_ns > _SETTLED_NS
        if stamp == known.stamp:
            content = known.digest
        elif found.st_size > _LARGEST_HASHED:  # any touch counts as a change
            content = digest(stamp.encode())
        else:
            try:
                with files.open_regular(f"{self.root}/{path}", follow=False) as file:
                    content = digest_file(file)
            except FileNotFoundError:
                return ABSENT
        return File(found.st_mode, content, found.st_size, stamp if settled else "")

    def read(self, path: str, file: File, limit: int | None = None) -> bytes:
        """Read a file, or the target of a symlink."""
        if stat.S_ISLNK(file.mode):
            return os.readlink(os.fsencode(f"{self.root}/{path}"))
        if limit is None:
            limit = file.size + 1  # enough to show that it has grown
        with files.open_regular(f"{self.root}/{path}", follow=False) as opened:
            return opened.read(limit)

    def read_exactly(self, path: str, file: File) -> bytes:
        """Read a file, or fail if its content is no longer that of `file`."""
        data = self.read(path, file)
        if digest(data) != file.digest:
            raise ToolError(f"{path} changed while it was being read: try again")
        return data
