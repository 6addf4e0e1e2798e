"""Line diffs of bytes. Git makes them outside any repository, so no setting applies."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from reviewstate.util import limits
from reviewstate.util.errors import ToolError
from reviewstate.util.run import Completed, ProcessGroup, require_program, scratch_directory
from reviewstate.vcs.git import TIMEOUT


def hunks(pairs: Iterable[tuple[int, bytes, bytes]]) -> dict[int, bytes]:
    """Return the unified hunks for each numbered pair of old and new content."""
    with scratch_directory() as scratch:
        for side in "ab":
            os.mkdir(os.path.join(scratch, side))
        for number, old, new in pairs:
            Path(scratch, "a", str(number)).write_bytes(old)
            Path(scratch, "b", str(number)).write_bytes(new)
        if not os.listdir(os.path.join(scratch, "a")):
            return {}
        result = _git(scratch, "diff", "--no-index", "--text", "--no-renames", "a", "b")
    if result.code not in (0, 1):
        raise ToolError(f"git diff failed ({result.complaint})")
    # Git adds a nearby line to each hunk's header, which a scan of the hunk's lines would miss.
    output = re.sub(rb"(?m)^(@@ [-+0-9, ]+ @@).*", rb"\1", result.stdout)
    parts = re.split(rb"(?m)^diff --git a/a/(\d+) .*\n", output)[1:]
    diffs = zip(parts[::2], parts[1::2], strict=True)
    return {int(number): diff[diff.index(b"@@") :] for number, diff in diffs}


def _git(scratch: str, *args: str) -> Completed:
    env = {"GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1", "HOME": scratch, "LC_ALL": "C"}
    env["GIT_CEILING_DIRECTORIES"] = os.path.dirname(os.path.realpath(scratch))
    with ProcessGroup([require_program("git"), *args], scratch, env) as group:
        return group.finish(TIMEOUT, limits.DIFF)
