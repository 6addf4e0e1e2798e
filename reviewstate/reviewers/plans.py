"""Fitting a preset's command to the sub-project in which it is to run."""

import configparser
import functools
import json
import os
import posixpath
import re
import tomllib
from collections.abc import Callable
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
    writes = any(key.endswith(("_report", "junit_xml")) for key in settings)
    if settings.keys() & {"files", "packages", "modules"}:
        return [Plan(command, writes=writes)]
    everything = ["--exclude", _BUILT, "."]
    targets = [everything]
    # Two scripts or tests of one name in different directories make mypy give up.
    packages = {path.partition("/")[0] for path in site.paths() if _marks_package(path)}
    packages -= {"test", "tests"}
    if packages:
        targets.append(["--", *sorted(packages)])
    targets.append(["--explicit-package-bases", *everything])
    return [Plan([*command, *each], writes=writes) for each in targets]


def pyright(site: Site, command: list[str]) -> list[Plan]:
    """Check what the settings include, with the project's own Python."""
    settings = _json_with_comments(site.text("pyrightconfig.json")) or _tool_table(site, "pyright")
    included = _listed(settings.get("include")) or ["."]
    excluded = _listed(settings.get("exclude")) or ["**/.*", "**/node_modules"]
    excluded += _listed(settings.get("ignore"))

    def checks(path: str) -> bool:
        return _is_under(path, included) and not _is_under(path, excluded)

    return [Plan([*command, *_interpreter(site, "--pythonpath")], checks)]


def eslint(site: Site, command: list[str]) -> list[Plan]:
    """Do not fail because a finding that the project had suppressed in bulk is fixed."""
    if site.has("eslint-suppressions.json"):
        return [Plan([command[0], "--pass-on-unpruned-suppressions", *command[1:]])]
    return [Plan(command)]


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
    settings = _json_with_comments(site.text("tsconfig.json"))
    checks = functools.partial(_has_types_checked, site, settings)
    if settings.get("references"):
        return [Plan([command[0], "--build", *command[1:]], checks, writes=True)]
    quiet = ["--noEmit", "--emitDeclarationOnly", "false"]
    # A composite project must save its state. No run may read it: tsc 7 then leaves errors out.
    state = ["--incremental", "--tsBuildInfoFile", f"{{scratch}}/{site.directory}/tsbuildinfo"]
    return [Plan([*command, "--project", ".", *quiet, *state], checks)]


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


def _has_types_checked(site: Site, settings: dict[str, Any], path: str) -> bool:
    """Some files of a TypeScript program are only parsed."""
    directives = re.findall(r"(?m)^\s*//\s*@ts-(check|nocheck)\b", site.text(path))
    if "nocheck" in directives or as_object(settings.get("compilerOptions")).get("noCheck"):
        return False
    if directives or not path.endswith((".js", ".jsx", ".mjs", ".cjs")):
        return True
    # `extends` is not followed, so a file may be called uncovered that is not.
    above = parents(posixpath.join(site.directory, path))
    names = ("tsconfig.json", "tsconfig.base.json", "tsconfig.app.json")
    texts = (Site(site.tree, each).text(name) for each in above for name in names)
    options = (as_object(_json_with_comments(text).get("compilerOptions")) for text in texts)
    return next((each["checkJs"] for each in options if "checkJs" in each), False) is True


def _is_under(path: str, globs: list[str]) -> bool:
    """Tell whether a glob names this file or a directory above it. Only `**` crosses a slash."""
    wildcards = {"**/": "(.*/)?", "*": "[^/]*", "?": "[^/]"}
    for glob in map(posixpath.normpath, globs):
        parts = re.findall(r"\*\*/|.", f"{glob}/".removeprefix("./"))
        if re.match("".join(wildcards.get(each, re.escape(each)) for each in parts), f"{path}/"):
            return True
    return False


def _listed(value: Any) -> list[str]:
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, str)]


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
