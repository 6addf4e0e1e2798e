"""The pre-commit tool runs `check --staged` also when it is asked about other than the index."""

import os

from reviewstate.core.errors import InputError
from reviewstate.system import process
from reviewstate.system.git import Git


def base_for_pre_commit(git: Git) -> str | None:
    """Return the base that pre-commit was asked to check from; refuse what has no base."""
    # Git names the index to the hooks of a commit, which may well be an empty one.
    if not os.environ.get("PRE_COMMIT") or os.environ.get("GIT_INDEX_FILE"):
        return None
    start, end = (os.environ.get(f"PRE_COMMIT_{side}_REF") for side in ("FROM", "TO"))
    head = git.commit("HEAD")
    if start and end and git.commit(end) != head:
        raise InputError(f"only what is checked out can be reviewed: check out {end} first")
    if start and end:
        return start
    asked = process.arguments(os.getppid())
    if not git.staged(head) or {"--all-files", "-a", "--files"}.intersection(asked):
        raise InputError(
            "reviewstate reviews a change, and pre-commit was not asked about one: "
            "stage it, or use `pre-commit run --from-ref REV --to-ref HEAD`. "
            "To leave this hook out, set SKIP=reviewstate-check"
        )
    return None
