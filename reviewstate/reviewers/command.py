"""A reviewer's command line and environment, and the files that its placeholders name."""

import json
import os
import re
from collections.abc import Mapping, Sequence

from reviewstate.hosts import inherited_variables
from reviewstate.hosts.base import REVIEWER_VARIABLE
from reviewstate.reviewers.spec import PLACEHOLDER
from reviewstate.util import files
from reviewstate.util.jsontext import Object
from reviewstate.util.run import environment
from reviewstate.vcs.patch import FileChange, render

JOB_FILES = ("{diffPath}", "{briefPath}", "{jobPath}")


def write_job_files(
    scratch: str, directory: str, changes: Sequence[FileChange], brief: str, facts: Object
) -> dict[str, str]:
    """Write the diff, the brief and the job file, and return their paths by placeholder."""
    diff_path = write_private(scratch, "change.diff", render(changes))
    names = dict.fromkeys(path for each in changes for path in (each.renamed_from, each.path))
    job = facts | {"files": list(filter(None, names)), "diff_path": diff_path}
    placed_brief = f"{brief}\n\nThe files are in {directory}."
    return {
        "diffPath": diff_path,
        "briefPath": write_private(scratch, "brief.txt", placed_brief.encode(errors="replace")),
        "jobPath": write_private(scratch, "job.json", json.dumps(job).encode()),
    }


def filled_in(command: Sequence[str], names: Sequence[str], values: Mapping[str, str]) -> list[str]:
    """Replace a command's placeholders."""
    argv: list[str] = []
    for word in command:
        if word == "{files}":
            argv += map(_as_argument, names)
        else:
            argv.append(re.sub(PLACEHOLDER, lambda found: values.get(found[1], found[0]), word))
    return argv


def reviewer_environment(**extra: str) -> dict[str, str]:
    """Return our environment, without what would make a reviewer pass for the agent."""
    env = environment(**{REVIEWER_VARIABLE: "1"}, **extra)
    for name in (*inherited_variables(), "REVIEWSTATE_SESSION", "RUFF_OUTPUT_FILE"):
        env.pop(name, None)
    return env


def _as_argument(name: str) -> str:
    """A name must not pass for an option, or for a file of options."""
    if name.startswith(("-", "@")):
        return f"./{name}"
    return name


def write_private(scratch: str, name: str, data: bytes) -> str:
    """Write a file that only its owner can read, and return its path."""
    path = os.path.join(scratch, name)
    files.create_private(path)
    with open(path, "wb") as file:
        file.write(data)
    return path
