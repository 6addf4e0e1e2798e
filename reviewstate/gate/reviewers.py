"""Who the configured reviewers are."""

import os
import re
import sys
from itertools import product
from pathlib import PurePath
from typing import NamedTuple

from reviewstate.core.config.merged import Config
from reviewstate.core.errors import InputError, ToolError
from reviewstate.core.hashing import digest
from reviewstate.core.times import parse_seconds
from reviewstate.hosts import NAMES
from reviewstate.system import files
from reviewstate.system.run import require_program

SELF = "self"
PRESETS = ("ruff", *NAMES, SELF)
PLACEHOLDER = r"(?<!\$)\{([A-Za-z_]\w*)\}"
_PLACEHOLDERS = ("jobPath", "cwd", "diffPath", "briefPath", "files")
# A project's own ruff settings may ask for fixes, and a review must change nothing.
_RUFF = ["ruff", "check", "--output-format=sarif", "--no-fix", "--no-fix-only", "--no-cache"]
_RUFF_SETTINGS = ("ruff.toml", ".ruff.toml", "pyproject.toml")


class Reviewer(NamedTuple):
    name: str
    command: list[str]
    # verdict or sarif; for an agent CLI's preset, host.
    format: str
    seconds: float
    external: bool
    model: str = ""
    version: str = ""
    # The endings of the files it is given; empty for all.
    suffixes: tuple[str, ...] = ()

    def program(self) -> str:
        # A tool installed beside reviewstate is found even where PATH is bare.
        return require_program(self.command[0], os.path.dirname(sys.executable))


def reviewer_named(config: Config, name: str) -> Reviewer:
    given = config.reviewer(name)
    kind: str
    suffixes: tuple[str, ...] = ()
    if given.command:
        command, kind = list(given.command), given.format
        _check_placeholders(name, command)
    elif name == "ruff":
        command, kind = [*_RUFF, "--force-exclude", "--", "{files}"], "sarif"
        suffixes = (".py", ".pyi")
    elif name in NAMES:
        command, kind = [name], "host"
    else:
        raise InputError(
            f"unknown reviewer {name!r}: use one of {', '.join(PRESETS)}, "
            f"or give it a command under [reviewers.{name}] in {config.path}"
        )
    seconds, external = (
        parse_seconds(given.timeout),
        kind != "sarif" if given.external is None else given.external,
    )
    model, version = given.model, given.version
    return Reviewer(name, command, kind, seconds, external, model, version, suffixes)


def why_unusable(config: Config, name: str) -> str | None:
    """Says if a reviewer's program is missing; raises if the reviewer is unknown or ill-defined."""
    try:
        if name != SELF:
            reviewer_named(config, name).program()
    except ToolError as error:
        return str(error)
    return None


def version_of(reviewer: Reviewer, root: str, changed: list[str]) -> str:
    """Changes with the program and any script it is given, and costs no process to learn."""
    parts = [reviewer.version]
    for path in (reviewer.program(), *reviewer.command[1:]):
        if os.path.isabs(path) and os.path.isfile(path) and _is_program(path, reviewer):
            found = os.stat(path)
            parts.append(f"{os.path.realpath(path)} {found.st_size} {found.st_mtime_ns}")
    directories = {str(parent) for path in changed for parent in PurePath(path).parents}
    for directory, name in product(
        sorted(directories), _RUFF_SETTINGS if reviewer.suffixes else ()
    ):
        if os.path.isfile(path := os.path.join(root, directory, name)):
            parts.append(f"{directory} {digest(files.read_bytes(path))}")
    return "\n".join(parts)


def _is_program(path: str, reviewer: Reviewer) -> bool:
    """Other files named in a command may be the reviewer's own output."""
    scripts = (".py", ".sh", ".js", ".mjs", ".ts", ".rb", ".pl", ".jar")
    return path == reviewer.program() or path.endswith(scripts) or os.access(path, os.X_OK)


def _check_placeholders(name: str, command: list[str]) -> None:
    for word in command:
        for found in re.findall(PLACEHOLDER, word):
            if found not in _PLACEHOLDERS:
                known = ", ".join(f"{{{each}}}" for each in _PLACEHOLDERS)
                raise InputError(
                    f"reviewer {name} has the unknown placeholder {{{found}}}: use {known}"
                )
            if found == "files" and word != "{files}":
                raise InputError(f"reviewer {name}: {{files}} must be an argument of its own")
