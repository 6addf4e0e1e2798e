"""A snapshot is a base (a git commit, or a module's starting files) plus what differs from it."""

from typing import NamedTuple

# The mode of a submodule.
GITLINK = 0o160000
_IN_GIT = "git:"


class File(NamedTuple):
    """`digest` is the content's SHA-256, or `git:` and an object id for content that git holds."""

    mode: int
    digest: str
    size: int = 0
    # What `lstat` said, if old enough to trust: an equal stamp spares reading the file again.
    stamp: str = ""

    @property
    def object_id(self) -> str | None:
        return self.digest[len(_IN_GIT) :] if self.digest.startswith(_IN_GIT) else None

    @property
    def exists(self) -> bool:
        return self.mode != 0

    @property
    def version(self) -> tuple[int, str]:
        return self.mode, self.digest


ABSENT = File(0, "")
Files = dict[str, File]


class Snapshot(NamedTuple):
    commit: str | None
    files: Files
    # Gives the permissions of the files that stand in the commit, where git keeps one bit only.
    umask: int = 0o022

    def same_as(self, other: "Snapshot") -> bool:
        return self.commit == other.commit and versions(self.files) == versions(other.files)

    def agrees_with(self, other: "Snapshot", paths: list[str]) -> bool:
        mine, theirs = versions(self.files), versions(other.files)
        return self.commit == other.commit and all(mine.get(p) == theirs.get(p) for p in paths)

    def lacks_stamps_of(self, other: "Snapshot") -> bool:
        return any(file.stamp not in ("", self.files[p].stamp) for p, file in other.files.items())


def in_git(mode: int, object_id: str, size: int = 0) -> File:
    return File(mode, _IN_GIT + object_id, size)


def versions(files: Files) -> dict[str, tuple[int, str]]:
    return {path: file.version for path, file in files.items()}


def overlay(base: Files, changes: Files) -> Files:
    return {path: file for path, file in (base | changes).items() if file.exists}


def difference(base: Files, present: Files) -> Files:
    """What `overlay` needs to turn `base` into `present`."""
    changed = {p: f for p, f in present.items() if f.version != base.get(p, ABSENT).version}
    return changed | {path: ABSENT for path in base if path not in present}
