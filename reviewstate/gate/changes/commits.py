"""Telling the agent's commits from those that a pull or a branch switch merely brought in."""

import os
import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from reviewstate.core import limits
from reviewstate.core.review.state import Baseline
from reviewstate.core.times import SECOND
from reviewstate.system import files, paths
from reviewstate.system.git import Git

KEPT_TIPS = 200
_REFLOG_ENTRIES = "5000"
_CREATING = ("commit", "cherry-pick", "revert", "am")
_REPLAYING = ("(pick)", "(reword)", "(edit)", "(squash)", "(fixup)", "(continue)", "(amend)")

Reflog = list[tuple[str, str]]


class Arrival(NamedTuple):
    """Others' work: the difference from `base` to `commit`."""

    base: str | None
    commit: str


def branch_tips(git: Git, made_after: int | None) -> list[str]:
    """List the commits that branches and tags point at, newest first."""
    options = ("--format=%(objectname) 0%(creatordate:unix)", "--sort=-creatordate")
    words = git.words("for-each-ref", *options, f"--count={KEPT_TIPS}", "refs/heads", "refs/tags")
    tips = zip(words[::2], map(int, words[1::2]), strict=True)
    return [tip for tip, at in tips if made_after is None or at * SECOND > made_after]


def reflog_length(root: str) -> int:
    """Return the size of HEAD's reflog, which only grows."""
    path = _reflog_path(root)
    if not os.path.isfile(path):
        return 0
    return os.path.getsize(path)


def left_behind(baseline: Baseline, head: str | None) -> dict[str, str]:
    """Name, by their tips, the other branches that end in a commit made since the baseline."""
    if baseline.reflog_mark is None or reflog_length(baseline.root) <= baseline.reflog_mark:
        return {}
    with files.open_regular(_reflog_path(baseline.root)) as log:
        log.seek(baseline.reflog_mark)
        entries = re.findall(r"(?m)^\w+ ([0-9a-f]+) .*\t(.*)", os.fsdecode(log.read(limits.DIFF)))
    made = {commit for commit, action in entries if _creates(action)} - {head}
    if not made:
        return {}
    options = ("--format=%(objectname) %(refname:short)", "--sort=-refname")  # local ones last
    output = Git(baseline.root).run("for-each-ref", *options, "refs/heads", "refs/remotes")
    refs = (line.partition(" ") for line in os.fsdecode(output).split("\n"))
    return {tip: name for tip, _, name in refs if tip in made}


def _reflog_path(root: str) -> str:
    return os.path.join(paths.git_directory(root), "logs", "HEAD")


def arrivals(git: Git, old: str | None, new: str | None, tips: Sequence[str]) -> list[Arrival]:
    """List the work of others that came into the tree as HEAD went from `old` to `new`."""
    if new is None:
        return []
    known = [*tips, *filter(None, [old])]
    found = []
    if new != old:
        for commit in foundations(git, new, known):
            if old is None or _has_left(git, old, new):
                found.append(Arrival(old, commit))
            else:
                found.append(Arrival(git.merge_base(old, commit), commit))
    merging = git.commit("MERGE_HEAD")  # a pull that is not concluded
    if merging:
        found += [Arrival(git.merge_base(new, c), c) for c in foundations(git, merging, known)]
    # What stands behind the old commit, as after a reset or an amend, brings in nothing.
    return [arrival for arrival in found if arrival.base != arrival.commit]


def _has_left(git: Git, old: str, new: str) -> bool:
    """After a switch, the old branch's own commits have left the tree too."""
    moves = _moves_since(_reflog(git, "HEAD"), old)
    switched = any(move.startswith("checkout:") for move in moves)
    return switched and git.merge_base(old, new) != old


def foundation(git: Git, commit: str, known: Sequence[str]) -> str | None:
    """Return the first of `foundations`, if the agent did not make every commit."""
    return next(iter(foundations(git, commit, known)), None)


def foundations(git: Git, commit: str, known: Sequence[str]) -> list[str]:
    """List the newest commits under `commit` that are certainly not the agent's."""
    walk = [commit, *(f"^{each}" for each in known)]
    own = _own(git, set(git.words("rev-list", "--ignore-missing", "--stdin", stdin=walk)), walk)
    if not own:
        return [commit]
    parents = git.words("rev-list", "--no-walk", "--parents", "--stdin", stdin=own)
    foreign = [parent for parent in dict.fromkeys(parents) if parent not in own]
    if len(foreign) > 1:
        return git.words("merge-base", "--independent", *foreign)
    return foreign


def _own(git: Git, fresh: set[str], walk: list[str]) -> set[str]:
    if not fresh:
        return fresh
    head_log = _reflog(git, "HEAD")
    if not head_log:  # without a reflog, a pushed commit looks like a pulled one
        return fresh
    log = head_log + _reflog(git, "--all")
    made = {commit for commit, action in log if _creates(action)}
    pushed = {commit for commit, action in log if action == "update by push"}
    remote = set(git.words("for-each-ref", "--format=%(objectname)", "refs/remotes")) - pushed
    remote |= {commit for commit, action in log if action.startswith(("fetch", "pull"))} - made
    # `git pull URL` leaves no remote branch; only FETCH_HEAD knows what came.
    others = [f"^{commit}" for commit in (*remote, git.commit("FETCH_HEAD")) if commit]
    local = git.words("rev-list", "--ignore-missing", "--stdin", stdin=[*walk, *others])
    return fresh & {*made, *pushed, *local}


def _creates(action: str) -> bool:
    command, _, detail = action.partition(": ")
    if command.startswith(("merge", "pull")) and detail.startswith("Merge made"):
        return True
    return command.split(" ")[0] in _CREATING or command.endswith(_REPLAYING)


def _reflog(git: Git, ref: str) -> Reflog:
    output = git.attempt("log", "-g", "-n", _REFLOG_ENTRIES, "--format=%H %gs", ref, "--").stdout
    lines = (line.partition(" ") for line in os.fsdecode(output).split("\n") if line)
    return [(commit, action) for commit, _, action in lines]


def _moves_since(head_log: Reflog, old: str | None) -> list[str]:
    return [action for _, action in takewhile(lambda entry: entry[0] != old, head_log)]
