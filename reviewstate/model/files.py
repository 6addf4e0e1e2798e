"""Versions of files, and snapshots of them.

A snapshot is a base, which is a git commit or a module's starting files, plus what differs from it.
"""

import stat
from typing import NamedTuple

# The mode of a submodule.
GITLINK = 0o160000
_IN_GIT = "git:"
# Starts the digest of a file that was not read, which then changes with its size and times.
UNREAD = "unread:"

_CONTROLS = bytes([*range(8), *range(14, 27), *range(28, 32)])


class File(NamedTuple):
    """`digest` is the content's SHA-256, or `git:` and an object id for content that git holds."""

    mode: int
    digest: str
    size: int = 0
    # What `lstat` said, if old enough to trust: an equal stamp spares reading the file again.
    stamp: str = ""

    @property
    def object_id(self) -> str | None:
        """Return git's id for the content, or None if git does not hold it."""
        if not self.digest.startswith(_IN_GIT):
            return None
        return self.digest.removeprefix(_IN_GIT)

    @property
    def is_unread(self) -> bool:
        """Whether it could not be read, or was too large to."""
        return self.digest.startswith(UNREAD)

    @property
    def exists(self) -> bool:
        """Tell a file from `ABSENT`."""
        return self.mode != 0

    @property
    def version(self) -> tuple[int, str]:
        """Return what must be equal for two files to be the same."""
        return self.mode, self.digest


ABSENT = File(0, "")


Files = dict[str, File]


class Pair(NamedTuple):
    """A file before and after. Either may be `ABSENT`."""

    path: str
    old: File
    new: File


class Snapshot(NamedTuple):
    """A commit, if there is one, and the files that differ from the base."""

    commit: str | None
    files: Files
    # Gives the permissions of the files that stand in the commit, where git keeps one bit only.
    umask: int = 0o022

    def same_as(self, other: "Snapshot") -> bool:
        """Tell whether both have the same commit and the same files."""
        return self.commit == other.commit and versions(self.files) == versions(other.files)

    def agrees_with(self, other: "Snapshot", paths: list[str]) -> bool:
        """Tell whether both have the same commit, and the same files at `paths`."""
        if self.commit != other.commit:
            return False
        mine, theirs = versions(self.files), versions(other.files)
        return all(mine.get(path) == theirs.get(path) for path in paths)

    def lacks_stamps_of(self, other: "Snapshot") -> bool:
        """Tell whether `other`, which has the same files, would spare reading some again."""
        return any(file.stamp not in ("", self.files[p].stamp) for p, file in other.files.items())


def in_git(mode: int, object_id: str, size: int = 0) -> File:
    """Describe a file whose content git holds."""
    return File(mode, _IN_GIT + object_id, size)


def versions(files: Files) -> dict[str, tuple[int, str]]:
    """Reduce files to their modes and digests."""
    return {path: file.version for path, file in files.items()}


def overlay(base: Files, changes: Files) -> Files:
    """Lay `changes` over `base`, leaving out what they delete."""
    return {path: file for path, file in (base | changes).items() if file.exists}


def difference(base: Files, present: Files) -> Files:
    """Find what `overlay` needs to turn `base` into `present`."""
    changed = {p: f for p, f in present.items() if f.version != base.get(p, ABSENT).version}
    return changed | {path: ABSENT for path in base if path not in present}


def git_mode(mode: int) -> int:
    """Reduce a file's mode to one of those that git records."""
    if not stat.S_ISREG(mode):
        return stat.S_IFMT(mode)
    if mode & stat.S_IXUSR:
        return 0o100755
    return 0o100644


def is_same(one: File, other: File) -> bool:
    """Tell whether git would see no change between two versions."""
    return one.digest == other.digest and git_mode(one.mode) == git_mode(other.mode)


def is_binary(data: bytes) -> bool:
    """Tell binary data by its share of control bytes.

    One NUL is enough for git, which would let a comment hide a source file.
    """
    return b"\0" in data and len(data.translate(None, _CONTROLS)) < 0.95 * len(data)


def as_checked_out(committed: bytes, present: bytes) -> bytes:
    """Give committed text the CRLFs of a checkout that converts line endings."""
    if b"\r\n" in committed:
        return committed
    is_all_crlf = present.count(b"\r\n") == present.count(b"\n") > 0
    if not is_all_crlf:
        return committed
    converted = committed.replace(b"\n", b"\r\n")
    if converted == present:  # the conversion is the change
        return committed
    return converted
