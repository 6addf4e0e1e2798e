"""The files that the user keeps from models, by an ignore file or by a host's deny rules.

A host cannot enforce these itself in a review: the rules name the repository, and not the copy.
"""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import NamedTuple

from reviewstate.hosts.reviewer import Assignment, read_text
from reviewstate.vcs.review_files import matching_paths

# Whichever host a file was written for, it holds for every reviewer.
_IGNORE_FILES = (".agentignore", ".aiexclude", ".aiignore", ".geminiignore", ".qwenignore")
_READ_RULE = r"(?:Read|ReadFile|ReadFileTool|read_file)(?:\((.*)\))?"


class Exclusion(NamedTuple):
    """Patterns in gitignore's syntax, and the real path of the directory that they start from."""

    directory: str
    patterns: str


def from_ignore_files(directories: Iterable[str], names: Sequence[str]) -> list[Exclusion]:
    """Read the ignore files of these names that any of the directories has."""
    found = []
    for directory in directories:
        for name in names:
            patterns = read_text(os.path.join(directory, name))
            if patterns:
                found.append(Exclusion(directory, patterns))
    return found


def from_absolute_glob(glob: str) -> Exclusion:
    """Exclude what a glob matches, even if it reaches the repository through a link."""
    literal = re.split(r"[*?\[\\]", glob)[0]
    if literal == glob:
        directory, name = os.path.split(os.path.realpath(glob))
        return Exclusion(directory, f"/{name}")
    directory = literal[: literal.rindex("/") + 1]
    return Exclusion(os.path.realpath(directory), f"/{glob.removeprefix(directory)}")


def from_read_rules(assignment: Assignment, rules: Iterable[str]) -> list[Exclusion]:
    """Translate the `Read(PATH)` rules among those that Claude or Qwen denies."""
    found = []
    for rule in rules:
        match = re.fullmatch(_READ_RULE, rule.strip())
        if match is None:
            continue
        path = match[1] or "*"
        if path.startswith("//"):
            found.append(from_absolute_glob(path[1:]))
        elif path.startswith("~/"):
            found.append(from_absolute_glob(os.path.expanduser(path)))
        else:
            # A relative rule starts where the session did, which may be any directory.
            pattern = path if path.startswith("/") else f"**/{path.removeprefix('./')}"
            found += [Exclusion(place, pattern) for place in assignment.places]
    return found


def excluded_names(
    assignment: Assignment, names: Sequence[str], exclusions: Sequence[Exclusion]
) -> set[str]:
    """Return the files among `names` that an ignore file or one of the `exclusions` covers."""
    name_by_path: dict[str, str] = {}
    for place in assignment.places:
        name_by_path |= {f"{place}/{name}": name for name in names}
    directories = _directories(assignment, names)
    excluded = set()
    for exclusion in {*exclusions, *from_ignore_files(directories, _IGNORE_FILES)}:
        prefix = os.path.join(exclusion.directory, "")
        below = [path.removeprefix(prefix) for path in name_by_path if path.startswith(prefix)]
        for path in matching_paths(exclusion.patterns, below, assignment.scratch):
            excluded.add(name_by_path[prefix + path])
    return excluded


def _directories(assignment: Assignment, names: Sequence[str]) -> list[str]:
    """List every directory above one of the files, to look for ignore files in.

    An ignore file may itself be ignored by git, so it need not be among `names`.
    """
    relative = set()
    for directory in {os.path.dirname(name) for name in names}:
        relative.update([PurePath(directory), *PurePath(directory).parents])
    return [str(place / directory) for place in assignment.places for directory in relative]
