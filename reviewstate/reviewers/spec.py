"""From a reviewer's name to its definition."""

import os
import re
import sys
from typing import NamedTuple

from reviewstate import hosts
from reviewstate.core.config.merged import Config
from reviewstate.core.errors import InputError, ToolError
from reviewstate.core.times import parse_seconds
from reviewstate.reviewers.presets import PRESETS
from reviewstate.system.run import require_program

SELF = "self"
# The format of an agent CLI's preset: a verdict, which its host knows how to ask for.
HOST = "host"
PLACEHOLDER = r"(?<!\$)\{([A-Za-z_]\w*)\}"
_PLACEHOLDERS = ("jobPath", "cwd", "diffPath", "briefPath", "files")


class Reviewer(NamedTuple):
    """A preset, or a command from the user's config."""

    name: str
    command: list[str]
    format: str
    seconds: float
    external: bool
    model: str = ""
    version: str = ""
    # The endings of the files that it is given; empty for all.
    suffixes: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()

    def program(self) -> str:
        """Find the program. One installed beside reviewstate is found even where PATH is bare."""
        return require_program(self.command[0], os.path.dirname(sys.executable))


def reviewer_named(config: Config, name: str) -> Reviewer:
    """Look a reviewer up, or say what is wrong with its definition."""
    given = config.reviewer(name)
    reviewer = Reviewer(
        name=name,
        command=list(given.command),
        format=given.format,
        seconds=parse_seconds(given.timeout),
        external=False,
        model=given.model,
        version=given.version,
    )
    if given.command:
        _check_placeholders(name, reviewer.command)
    elif name in PRESETS:
        preset = PRESETS[name]
        reviewer = reviewer._replace(
            command=list(preset.command),
            format=preset.format,
            suffixes=preset.suffixes,
            settings=preset.settings,
        )
    elif name in hosts.NAMES:
        reviewer = reviewer._replace(command=[name], format=HOST)
    else:
        known = ", ".join([*PRESETS, *hosts.NAMES, SELF])
        raise InputError(
            f"unknown reviewer {name!r}: use one of {known}, "
            f"or give it a command under [reviewers.{name}] in {config.path}"
        )
    if given.external is None:
        return reviewer._replace(external=reviewer.format != "sarif")
    return reviewer._replace(external=given.external)


def why_unusable(config: Config, name: str) -> str | None:
    """Say if a reviewer's program is missing; raise if the reviewer is unknown or ill-defined."""
    try:
        if name != SELF:
            reviewer_named(config, name).program()
    except ToolError as error:
        return str(error)
    return None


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
