"""Noticing a check that changes the project's files, so that its next run can have a copy.

What it writes would pass for the agent's work. Other checks run in the workspace, where their
build caches are.
"""

import contextlib
import os
from collections.abc import Iterator

from reviewstate.reviewers.spec import Reviewer
from reviewstate.snapshot.take import take_for_review
from reviewstate.system import files, paths, tool_caches


def is_writer(reviewer: Reviewer, root: str) -> bool:
    """Tell whether this check's last run in the project changed files that git does not ignore."""
    return reviewer.format == "exit-code" and os.path.exists(_mark(reviewer, root))


@contextlib.contextmanager
def watched(reviewer: Reviewer, root: str, top: str) -> Iterator[None]:
    """Note whether a check changes the files at `top`: the workspace `root`, or its mirror."""
    if reviewer.format != "exit-code" or (top != root and not is_writer(reviewer, root)):
        yield
        return
    before = take_for_review(top, {}, filtered=False)
    yield
    if take_for_review(top, before.files, filtered=False).same_as(before):
        with contextlib.suppress(FileNotFoundError):
            os.unlink(_mark(reviewer, root))
    else:
        files.write_bytes(_mark(reviewer, root), b"")


def _mark(reviewer: Reviewer, root: str) -> str:
    return f"{tool_caches.directory_for(paths.project_of(root), *reviewer.command)}/writes"
