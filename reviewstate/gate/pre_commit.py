"""The pre-commit tool runs `check --staged` also when it is asked about other than the index."""

import os
import re

from reviewstate.core.errors import InputError
from reviewstate.system import process
from reviewstate.system.git import Git

# `--all-files` and `--files`, also when they are shortened or joined with `-v`.
_NAMES_FILES = re.compile(r"-v*av*|--a[a-z-]*|--fil[a-z]*(=.*)?")


def is_in_commit_hook() -> bool:
    """Tell whether git, or the pre-commit tool, has started this process."""
    return bool(os.environ.get("PRE_COMMIT") or os.environ.get("GIT_INDEX_FILE"))


def base_for_pre_commit(git: Git) -> str | None:
    """Return the base that pre-commit was asked to check from; refuse what has no base."""
    # Git names the index to the hooks of a commit, which may well be an empty one.
    if not os.environ.get("PRE_COMMIT") or os.environ.get("GIT_INDEX_FILE"):
        return None
    start, end = (os.environ.get(f"PRE_COMMIT_{side}_REF") for side in ("FROM", "TO"))
    head = git.commit("HEAD")
    is_staged = bool(git.staged(head))
    if start and end:
        if git.commit(end) != head:
            raise InputError(f"only what is checked out can be reviewed: check out {end} first")
        if is_staged:
            raise InputError("staged changes would count as part of those commits: stash them")
        return start
    asked = process.arguments(os.getppid())
    if not is_staged or any(map(_NAMES_FILES.fullmatch, asked)):
        raise InputError(
            "this hook reviews a change, and pre-commit was not asked about one: "
            "stage it, or use `pre-commit run --from-ref REV --to-ref HEAD`. "
            "To leave this hook out, set SKIP=reviewstate-check"
        )
    return None
