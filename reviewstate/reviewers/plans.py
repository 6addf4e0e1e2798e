"""Fitting a preset's command to the sub-project in which it is to run."""

import configparser
import json
import os
import posixpath
import re
import tomllib
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from reviewstate.core.text.jsontext import as_object
from reviewstate.reviewers.dependencies import own_directories, parents
from reviewstate.reviewers.tree import Tree

_BUILT = "^(venv|env|build|dist)/"


class Site(NamedTuple):
    """A sub-project: a directory of a tree."""

    tree: Tree
    directory: str

    def text(self, name: str) -> str:
        """Return the text of one of its files, which is empty if that is missing."""
        return self.tree.text(posixpath.join(self.directory, name))

    def has(self, name: str) -> bool:
        """Tell whether it has a file of this name, which may be an ignored one."""
        return self.tree.read(posixpath.join(self.directory, name)) is not None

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


def as_given(site: Site, command: list[str]) -> list[Plan]:
    """Run the command as it is."""
    return [Plan(command)]


def mypy(site: Site, command: list[str]) -> list[Plan]:
    """Check what the settings name; or else everything, or failing that only the packages."""
    command = [*command, *_interpreter(site, "--python-executable")]
    settings = _mypy_settings(site)
    excluded = _listed(settings.get("exclude"), separator="\n\n")

    def is_under(targets: list[str]) -> Callable[[str], bool]:
        return lambda path: _is_under(path, targets) and not _searches(excluded, path)

    named = _listed(settings.get("files"))
    for module in _listed(settings.get("packages")) + _listed(settings.get("modules")):
        place = module.replace(".", "/")
        named += [place, f"*/{place}", f"{place}.py", f"*/{place}.py"]
    if named:
        return [Plan(command, is_under(named))]
    everything = Plan([*command, "--exclude", _BUILT, "."], is_under(["."]))
    # Two scripts or tests of one name in different directories make mypy give up.
    packages = {path.partition("/")[0] for path in site.paths() if _marks_package(path)}
    packages -= {"test", "tests"}
    if not packages:
        return [everything]
    return [everything, Plan([*command, "--", *sorted(packages)], is_under(list(packages)))]


def pyright(site: Site, command: list[str]) -> list[Plan]:
    """Check what the settings include, with the project's own Python."""
    settings = _json_with_comments(site.text("pyrightconfig.json")) or _tool_table(site, "pyright")
    included = _listed(settings.get("include")) or ["."]
    excluded = _listed(settings.get("exclude")) + _listed(settings.get("ignore"))

    def checks(path: str) -> bool:
        return _is_under(path, included) and not _is_under(path, excluded)

    return [Plan([*command, *_interpreter(site, "--pythonpath")], checks)]


def bandit(site: Site, command: list[str]) -> list[Plan]:
    """Name the settings, which Bandit does not look for when it is given files."""
    options = []
    if site.has(".bandit"):
        options += ["--ini", ".bandit"]
    for name in ("bandit.yaml", "bandit.yml"):
        if site.has(name):
            options += ["-c", name]
    if _tool_table(site, "bandit"):
        options += ["-c", "pyproject.toml"]
    return [Plan([command[0], *options, *command[1:]])]


def tsc(site: Site, command: list[str]) -> list[Plan]:
    """Build a project that has references, since checking it would read stale output or nothing."""
    if _json_with_comments(site.text("tsconfig.json")).get("references"):
        return [Plan([command[0], "--build", *command[1:]], writes=True)]
    quiet = ["--noEmit", "--emitDeclarationOnly", "false"]
    # A composite project must save its state. No run may read it: tsc 7 then leaves errors out.
    state = ["--incremental", "--tsBuildInfoFile", f"{{scratch}}/{site.directory}/tsbuildinfo"]
    return [Plan([*command, "--project", ".", *quiet, *state])]


def golangci(site: Site, command: list[str]) -> list[Plan]:
    """Run in each module, wherever the settings are."""
    if not site.has("go.mod"):
        return []
    return [Plan(command)]


def clippy(site: Site, command: list[str]) -> list[Plan]:
    """Run once for a whole Cargo workspace, and leave its lock file as it is."""
    above = (Site(site.tree, directory) for directory in parents(site.directory))
    if any("[workspace" in outer.text("Cargo.toml") for outer in above):
        return []
    if site.has("Cargo.lock"):
        return [Plan([*command[:2], "--locked", *command[2:]])]
    return [Plan(command, writes=True)]


def _interpreter(site: Site, option: str) -> list[str]:
    for directory in own_directories(site.tree.root, site.directory):
        if os.path.exists(f"{directory}/python"):
            return [option, f"{directory}/python"]
    return []


def _marks_package(path: str) -> bool:
    return re.fullmatch(r"src/.*\.py|\w+/__init__\.py", path) is not None


def _is_under(path: str, targets: list[str]) -> bool:
    for target in targets:
        pattern = posixpath.normpath(target.replace("$MYPY_CONFIG_FILE_DIR", "."))
        pattern = pattern.replace("**/", "*")
        if pattern == "." or fnmatchcase(path, pattern) or fnmatchcase(path, f"{pattern}/*"):
            return True
    return False


def _searches(patterns: list[str], path: str) -> bool:
    try:
        return any(re.search(pattern, path) for pattern in patterns)
    except re.error:  # mypy will say so itself
        return False


def _listed(value: Any, separator: str = ",") -> list[str]:
    if isinstance(value, str):
        value = value.split(separator)
    if not isinstance(value, list):
        return []
    return [item.strip() for item in value if isinstance(item, str) and item.strip()]


def _mypy_settings(site: Site) -> dict[str, Any]:
    tables = [_ini_section(site, name) for name in ("mypy.ini", ".mypy.ini")]
    tables += [_tool_table(site, "mypy"), _ini_section(site, "setup.cfg")]
    return next(filter(None, tables), {})


# Settings that cannot be read count as none here. The tool then says what is wrong with them.


def _ini_section(site: Site, name: str) -> dict[str, Any]:
    parser = configparser.RawConfigParser()
    try:
        parser.read_string(site.text(name))
        return dict(parser["mypy"])
    except (configparser.Error, KeyError):
        return {}


def _tool_table(site: Site, tool: str) -> dict[str, Any]:
    try:
        document = tomllib.loads(site.text("pyproject.toml"))
    except tomllib.TOMLDecodeError:
        return {}
    return as_object(as_object(document.get("tool")).get(tool))


def _json_with_comments(text: str) -> dict[str, Any]:
    plain = re.sub(r'(?s)("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', r"\1", text)
    try:
        return as_object(json.loads(re.sub(r",(\s*[]}])", r"\1", plain)))
    except ValueError:
        return {}
