"""Asking git about commits that are known only by an id, a time or a branch."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from reviewstate.util.times import SECOND
from reviewstate.vcs.git import Git, lines_of

_USUAL_BASES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")


class DatedCommit(NamedTuple):
    """A commit, with the time when it was made."""

    id: str
    at: int
    subject: str


def root_commit(git: Git) -> str | None:
    """Return the commit that began HEAD's history. An empty or a shallow clone does not know."""
    if not git.commit("HEAD") or git.words("rev-parse", "--is-shallow-repository") != ["false"]:
        return None
    return git.words("rev-list", "--first-parent", "--max-parents=0", "HEAD", "--")[0]


def known_commits(git: Git, ids: Iterable[str]) -> list[DatedCommit]:
    """Describe those of some commits that the repository has. An id may be short."""
    wanted = [each for each in ids if re.fullmatch("[0-9a-f]{7,64}", each)]
    listed = git.run("cat-file", "--batch-check", stdin=lines_of(wanted)).decode()
    found = re.findall(r"(?m)^(\w+) commit ", listed)
    return _log(git, "--no-walk", *found) if found else []


def commits_between(git: Git, start: int, end: int) -> list[DatedCommit]:
    """List the commits that were made in a span of time, also those that only a reflog keeps."""
    span = f"--since=@{start // SECOND} +0000", f"--until=@{end // SECOND} +0000"
    return _log(git, "--all", "--reflog", *span)


def usual_base(git: Git) -> str | None:
    """Name the branch that a pull request would go to."""
    return next(filter(git.commit, _USUAL_BASES), None)


def _log(git: Git, *options: str) -> list[DatedCommit]:
    listed = git.run("log", "-z", "--no-show-signature", "--format=%H %ct %s", *options, "--")
    commits = []
    for line in filter(None, listed.decode(errors="replace").split("\0")):
        commit, seconds, subject = line.split(" ", 2)
        commits.append(DatedCommit(commit, int(seconds) * SECOND, subject))
    return commits
