"""Telling the agent's commits from those that a pull or a branch switch merely brought in."""

import os
from collections.abc import Sequence

from reviewstate.core.hints import NamedTuple
from reviewstate.system.git import Git

_KEPT_TIPS = 200
_REFLOG_ENTRIES = "5000"
_CREATING = ("commit", "cherry-pick", "revert", "am")
_REPLAYING = ("(pick)", "(reword)", "(edit)", "(squash)", "(fixup)", "(continue)", "(amend)")


class Arrival(NamedTuple):
    """Others' work: the difference from `base` to `commit`."""

    base: str | None
    commit: str


def branch_tips(git: Git) -> tuple[str, ...]:
    options = ("--format=%(objectname)", "--sort=-creatordate", f"--count={_KEPT_TIPS}")
    return tuple(dict.fromkeys(git.words("for-each-ref", *options, "refs/heads", "refs/tags")))


def arrivals(git: Git, old: str | None, new: str | None, tips: Sequence[str]) -> list[Arrival]:
    """Whatever cannot be shown to be someone else's counts as the agent's."""
    if new is None or new == old:
        return []
    head_log = _reflog(git, "HEAD")
    known = [f"^{commit}" for commit in (*tips, *filter(None, [old]))]
    fresh = git.words("rev-list", "--ignore-missing", "--stdin", stdin=[new, *known])
    own = _own(git, set(fresh), [new, *known], head_log)
    parents = (
        git.words("rev-list", "--no-walk", "--parents", "--stdin", stdin=own) if own else [new]
    )
    foreign = [commit for commit in dict.fromkeys(parents) if commit not in own]
    if len(foreign) > 1:
        foreign = git.words("merge-base", "--independent", *foreign)
    moves = _moves_since(head_log, old)
    switched = any(move.startswith("checkout:") for move in moves)
    # After a switch, the old branch's own commits have left the tree too.
    left = switched and old is not None and git.merge_base(old, new) != old
    found = []
    for commit in foreign:
        base = old if left or old is None else git.merge_base(old, commit)
        if base != commit:  # else a reset or an amend, which brings in nothing
            found.append(Arrival(base, commit))
    return found


def _own(git: Git, fresh: set[str], walk: list[str], head_log: list[tuple[str, str]]) -> set[str]:
    if not fresh or not head_log:  # without a reflog, a pushed commit looks like a pulled one
        return fresh
    log = head_log + _reflog(git, "--all")
    made = {commit for commit, action in log if _creates(action)}
    pushed = {commit for commit, action in log if action == "update by push"}
    # `git pull URL` leaves no remote branch; only FETCH_HEAD knows what came.
    fetched = filter(None, [git.commit("FETCH_HEAD")])
    remote = set(git.words("for-each-ref", "--format=%(objectname)", "refs/remotes")) - pushed
    remote |= {commit for commit, action in log if action.startswith(("fetch", "pull"))} - made
    others = [f"^{commit}" for commit in (*remote, *fetched)]
    local = git.words("rev-list", "--ignore-missing", "--stdin", stdin=[*walk, *others])
    return fresh & {*made, *pushed, *local}


def _creates(action: str) -> bool:
    command, _, detail = action.partition(": ")
    if command.startswith(("merge", "pull")) and detail.startswith("Merge made"):
        return True
    return command.split(" ")[0] in _CREATING or command.endswith(_REPLAYING)


def _reflog(git: Git, ref: str) -> list[tuple[str, str]]:
    output = git.attempt("log", "-g", "-n", _REFLOG_ENTRIES, "--format=%H %gs", ref, "--").stdout
    lines = (line.partition(" ") for line in os.fsdecode(output).split("\n") if line)
    return [(commit, action) for commit, _, action in lines]


def _moves_since(head_log: list[tuple[str, str]], old: str | None) -> list[str]:
    commits = [commit for commit, _ in head_log]
    return [action for _, action in head_log[: commits.index(old) if old in commits else None]]
