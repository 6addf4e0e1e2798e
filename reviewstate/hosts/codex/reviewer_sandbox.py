"""What the commands of a Codex reviewer can read: the copy, and the programs that they need."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from reviewstate.config import paths
from reviewstate.hosts.codex import HOST
from reviewstate.hosts.review_exclusions import Exclusion, from_absolute_glob
from reviewstate.hosts.reviewer import Assignment, store_paths
from reviewstate.util.jsontext import Object, as_object
from reviewstate.util.run import environment, require_program, run

# Codex's `:minimal` access may cover these, and a user may have files in them, as in /usr/src.
_SYSTEM_DIRECTORIES = ("/usr", "/etc", "/private/tmp", "/private/var/tmp")
# The user's shell may be one of Homebrew's, which are not in the system's directories.
_HOMEBREW = ("/opt/homebrew/bin", "/opt/homebrew/Cellar", "/opt/homebrew/opt")
# Codex gives its commands an `apply_patch` that is a link to its own binary.
_PRINT_BINARY = 'readlink "$(command -v apply_patch)"'
_SECONDS_TO_ANSWER = 20
_DENYING = ("deny", "none")
_PROJECT_TOKENS = (":workspace_roots", ":project_roots")


def file_access(assignment: Assignment, copy: str) -> dict[str, str]:
    """Return the `filesystem` table of the reviewer's permission profile."""
    readable = [copy, _installation(copy), *filter(os.path.exists, _HOMEBREW)]
    access = dict.fromkeys([":minimal", *readable], "read")
    # Codex itself lets its commands read the links that it keeps in there.
    needed = [*readable, os.path.join(HOST.home(), "tmp")]
    for path in _private_among_system_files(assignment):
        access |= dict.fromkeys(_all_but(needed, path), "deny")
    return access


def users_exclusions(assignment: Assignment, config: Object) -> list[Exclusion]:
    """Return what the permission profiles in a `config.toml` deny within the repository."""
    found = []
    for profile in as_object(config.get("permissions")).values():
        for path in _denied(assignment, as_object(as_object(profile).get("filesystem"))):
            # A profile that denies a directory above the project allows the project again.
            if os.path.isabs(path) and not paths.is_inside(assignment.project, path):
                found.append(from_absolute_glob(path))
    return found


def _denied(assignment: Assignment, filesystem: Object) -> Iterator[str]:
    """Yield the paths that the `filesystem` table of a permission profile denies."""
    for key, access in filesystem.items():
        starts = assignment.places if key in _PROJECT_TOKENS else [os.path.expanduser(key)]
        for start in starts:
            if access in _DENYING:
                yield start
            for below, access_below in as_object(access).items():
                if access_below in _DENYING:
                    yield os.path.normpath(os.path.join(start, below))


def _private_among_system_files(assignment: Assignment) -> list[str]:
    """List the user's private paths that lie in a system directory, which Codex could read."""
    private = [os.path.expanduser("~"), HOST.home(), "/tmp", "/var/tmp", assignment.scratch]
    private += [*assignment.places, *store_paths(assignment)]
    found = set()
    for path in map(os.path.realpath, filter(os.path.exists, private)):
        if any(paths.is_inside(path, directory) for directory in _SYSTEM_DIRECTORIES):
            found.add(path)
    # A path inside another is covered by that.
    return sorted(path for path in found if found.isdisjoint(map(str, Path(path).parents)))


def _all_but(needed: list[str], path: str) -> Iterator[str]:
    """Yield the paths to deny so that all of `path` is hidden, except what is `needed` in it.

    Codex allows nothing below a denied directory, so such a directory is denied entry by entry.
    """
    if os.path.islink(path) or any(paths.is_inside(path, each) for each in needed):
        return
    if not any(paths.is_inside(each, path) for each in needed):
        yield path
        return
    for name in os.listdir(path):
        yield from _all_but(needed, os.path.join(path, name))


def _installation(copy: str) -> str:
    """Find Codex's binary, which starts each command, or its package, which also has `rg`.

    The `codex` on PATH is often a script or a version manager's shim, so Codex is asked.
    """
    program = require_program(HOST.name, os.path.dirname(sys.executable))
    argv = [program, "sandbox", "-c", 'default_permissions=":read-only"']
    argv += ["--", "/bin/sh", "-c", _PRINT_BINARY]
    printed = os.fsdecode(run(argv, copy, environment(), _SECONDS_TO_ANSWER).stdout).strip()
    binary = Path(printed if os.path.isfile(printed) else program).resolve()
    package = binary.parent.parent
    if (package / "codex-package.json").exists():
        return str(package)
    return str(binary)
