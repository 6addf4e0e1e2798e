"""Fitting a preset's command to the sub-project in which it is to run.

This reads the tools' own settings. Those that cannot be read count as none here, and the tool then
says what is wrong with them.
"""

import configparser
import json
import posixpath
import re
import tomllib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from reviewstate.reviewers.dependencies import parents
from reviewstate.reviewers.tree import Tree
from reviewstate.util.jsontext import Object, as_object

_WILDCARDS = {"**/": "(.*/)?", "*": "[^/]*", "?": "[^/]"}


class SubProject(NamedTuple):
    """A sub-project: a directory of a tree."""

    tree: Tree
    directory: str

    def text(self, name: str) -> str:
        """Return the text of one of its files, which is empty if that is missing."""
        return self.tree.text(posixpath.join(self.directory, name))

    def has(self, name: str) -> bool:
        """Tell whether it has a file of this name, which may be an ignored one."""
        return self.tree.read(posixpath.join(self.directory, name)) is not None

    def above(self) -> list["SubProject"]:
        """List the directories above it, the nearest first."""
        return [SubProject(self.tree, directory) for directory in parents(self.directory)]

    def paths(self) -> list[str]:
        """List its files, by their paths from it."""
        prefix = posixpath.join(self.directory, "")
        return [path[len(prefix) :] for path in self.tree.versions if path.startswith(prefix)]


class Plan(NamedTuple):
    """One way to run a tool in a sub-project."""

    command: list[str]
    # Whether the run checks a file, given by its path from the sub-project.
    checks: Callable[[str], bool] = lambda path: True
    # It writes into the project, so it must have a copy.
    writes: bool = False
    # The project's own run never comes to this file, so no finding in it counts.
    skips: Callable[[str], bool] = lambda path: False


def as_given(project: SubProject, command: list[str]) -> list[Plan]:
    """Run the command as it is."""
    return [Plan(command)]


def shellcheck(project: SubProject, command: list[str]) -> list[Plan]:
    """Leave out scripts for other shells, whatever their names end in."""

    def skips(path: str) -> bool:
        return re.match(r"#!.*\b(zsh|fish|t?csh)\b", project.text(path)) is not None

    return [Plan(command, skips=skips)]


def ini_sections(text: str) -> dict[str, Object]:
    """Parse an INI file."""
    parser = configparser.RawConfigParser()
    try:
        parser.read_string(text)
    except configparser.Error:
        return {}
    return {name: dict(parser[name]) for name in parser.sections()}


def toml_document(text: str) -> Object:
    """Parse a TOML file."""
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return {}


def tool_table(pyproject: str, tool: str) -> Object:
    """Return one tool's table from the text of a pyproject.toml."""
    return as_object(as_object(toml_document(pyproject).get("tool")).get(tool))


def json_with_comments(text: str) -> Object:
    """Parse an object that may have comments and trailing commas."""
    plain = re.sub(r'(?s)("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', r"\1", text.lstrip("\ufeff"))
    try:
        return as_object(json.loads(re.sub(r",(\s*[]}])", r"\1", plain)))
    except ValueError:
        return {}


def with_extended(read: Callable[[str], str], first: Object) -> Iterator[tuple[str, Object]]:
    """Yield settings and then the JSON files that they extend, each after its directory."""
    pending = [("", first)]
    seen = set()
    while pending:
        directory, settings = pending.pop()
        yield directory, settings
        for name in strings(settings.get("extends")):
            path = posixpath.normpath(posixpath.join(directory, name))
            if path not in seen:
                seen.add(path)
                text = read(path) or read(f"{path}.json")
                pending.append((posixpath.dirname(path), json_with_comments(text)))


def strings(value: Any) -> list[str]:
    """Read a setting that is one string or a list of them."""
    if not isinstance(value, list):
        value = [value]
    return [item for item in value if isinstance(item, str)]


def is_under(path: str, globs: list[str]) -> bool:
    """Tell whether a glob names this file or a directory above it. Only `**` crosses a slash."""
    for glob in map(posixpath.normpath, globs):
        parts = re.findall(r"\*\*/|.", f"{glob}/".removeprefix("./"))
        if re.match("".join(_WILDCARDS.get(each, re.escape(each)) for each in parts), f"{path}/"):
            return True
    return False
