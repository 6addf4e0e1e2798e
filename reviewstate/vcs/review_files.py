"""What git is asked while the copy of a repository is prepared for a model reviewer."""

import os
from collections.abc import Sequence
from pathlib import Path

from reviewstate.util import files
from reviewstate.util.errors import ToolError
from reviewstate.vcs.git import Git, split


def unignored_files(root: str) -> list[str]:
    """List a checkout's tracked files, and then the untracked ones that it does not ignore."""
    git = Git(root)
    tracked = split(git.run("ls-files", "-z"))
    return tracked + git.status(filtered=False).untracked


def create_empty_repository(directory: str) -> None:
    """Make an existing directory a repository, with no hooks or ignore rules from a template."""
    Git(directory).run("--git-dir=.git", "init", "--quiet", "--template=")


def matching_paths(patterns: str, paths: Sequence[str], scratch: str) -> list[str]:
    """Return the paths that patterns in gitignore's syntax match, in any letter case.

    Git matches them in an empty repository below `scratch`, where no other pattern applies.
    """
    if not paths:
        return []
    repository = os.path.join(os.path.realpath(scratch), "exclusions")
    if not os.path.isdir(repository):
        files.make_private_directory(repository)
        create_empty_repository(repository)
    patterns_file = Path(repository, ".git", "patterns")
    patterns_file.write_bytes(os.fsencode(patterns))
    # The hosts' own matchers disregard case.
    settings = ("-c", f"core.excludesFile={patterns_file}", "-c", "core.ignoreCase=true")
    # Without `./`, a leading colon would be pathspec magic.
    asked = os.fsencode("".join(f"./{path}\0" for path in paths))
    git = Git(repository)
    result = git.attempt(*settings, "check-ignore", "--no-index", "-z", "--stdin", stdin=asked)
    # The exit code is 1 if nothing matches.
    if result.code not in (0, 1):
        raise ToolError(f"cannot tell which files to keep from the reviewer ({result.complaint})")
    return [path.removeprefix("./") for path in split(result.stdout)]
