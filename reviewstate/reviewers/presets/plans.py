"""Fitting a preset's command to the sub-project in which it is to run.

This reads the tools' own settings. Those that cannot be read count as none here, and the tool then
says what is wrong with them.
"""

import configparser
import functools
import json
import os
import posixpath
import re
import tomllib
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from reviewstate.reviewers.dependencies import own_directories, parents
from reviewstate.reviewers.tree import Tree
from reviewstate.util.jsontext import Object, as_object, as_objects

_BUILT = "^(venv|env|build|dist)/"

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


def as_given(project: SubProject, command: list[str]) -> list[Plan]:
    """Run the command as it is."""
    return [Plan(command)]


def mypy(project: SubProject, command: list[str]) -> list[Plan]:
    """Check what the settings name; or else everything, or failing that only the packages."""
    command = [*command, *_interpreter(project, "--python-executable")]
    settings = _mypy_settings(project)
    checks = functools.partial(_mypy_reports_on, project, settings)
    writes = any(key.endswith(("_report", "junit_xml")) for key in settings)
    if settings.keys() & {"files", "packages", "modules"}:
        return [Plan(command, checks, writes)]
    everything = ["--exclude", _BUILT, "."]
    targets = [everything]
    # Two scripts or tests of one name in different directories make mypy give up.
    packages = {path.partition("/")[0] for path in project.paths() if _marks_package(path)}
    packages -= {"test", "tests"}
    if packages:
        targets.append(["--", *sorted(packages)])
    targets.append(["--explicit-package-bases", *everything])
    return [Plan([*command, *each], checks, writes) for each in targets]


def pyright(project: SubProject, command: list[str]) -> list[Plan]:
    """Check what the settings include, with the project's own Python."""
    included = _pyright_globs(project, "include") or [project.directory]
    excluded = _pyright_globs(project, "exclude") or [posixpath.join(project.directory, "**/.*")]
    excluded += _pyright_globs(project, "ignore")

    def checks(path: str) -> bool:
        path = posixpath.join(project.directory, path)
        return is_under(path, included) and not is_under(path, excluded)

    return [Plan([*command, *_interpreter(project, "--pythonpath")], checks)]


def eslint(project: SubProject, command: list[str]) -> list[Plan]:
    """Do not fail because a finding that the project had suppressed in bulk is fixed."""
    if project.has("eslint-suppressions.json"):
        return [Plan([command[0], "--pass-on-unpruned-suppressions", *command[1:]])]
    return [Plan(command)]


def oxlint(project: SubProject, command: list[str]) -> list[Plan]:
    """Leave out what is in an ignored directory, which oxlint does not for a file it is given."""
    lines = [line.strip() for line in project.text(".eslintignore").splitlines()]
    if any(line.startswith("!") for line in lines):
        return [Plan(command)]
    names = [line.rstrip("/") for line in lines if line and not line.startswith("#")]
    globs = [name if "/" in name else f"**/{name}" for name in names]
    options = [f"--ignore-pattern={glob}/**" for glob in globs]
    relative = [glob.lstrip("/") for glob in globs]
    return [Plan([command[0], *options, *command[1:]], lambda path: not is_under(path, relative))]


def bandit(project: SubProject, command: list[str]) -> list[Plan]:
    """Name the settings, which Bandit does not look for when it is given files."""
    options = []
    if project.has(".bandit"):
        options += ["--ini", ".bandit"]
    for name in ("bandit.yaml", "bandit.yml"):
        if project.has(name):
            options += ["-c", name]
    if tool_table(project.text("pyproject.toml"), "bandit"):
        options += ["-c", "pyproject.toml"]
    return [Plan([command[0], *options, *command[1:]])]


def tsc(project: SubProject, command: list[str]) -> list[Plan]:
    """Build a project that has references, since checking it would read stale output or nothing."""
    checks = functools.partial(_has_types_checked, project)
    if json_with_comments(project.text("tsconfig.json")).get("references"):
        return [Plan([command[0], "--build", *command[1:]], checks, writes=True)]
    quiet = ["--noEmit", "--emitDeclarationOnly", "false"]
    # A composite project must save its state. No run may read it: tsc 7 then leaves errors out.
    state = ["--incremental", "--tsBuildInfoFile", f"{{scratch}}/{project.directory}/tsbuildinfo"]
    return [Plan([*command, "--project", ".", *quiet, *state], checks)]


def golangci(project: SubProject, command: list[str]) -> list[Plan]:
    """It reports nothing in a generated file."""
    return [Plan(command, functools.partial(_is_not_generated, project))]


def clippy(project: SubProject, command: list[str]) -> list[Plan]:
    """Run once for a whole Cargo workspace, and leave its lock file as it is."""
    above = (SubProject(project.tree, directory) for directory in parents(project.directory))
    if any("[workspace" in outer.text("Cargo.toml") for outer in above):
        return []
    if project.has("Cargo.lock"):
        return [Plan([*command[:2], "--locked", *command[2:]])]
    return [Plan(command, writes=True)]


def _interpreter(project: SubProject, option: str) -> list[str]:
    for directory in own_directories(project.tree.root, project.directory):
        if os.path.exists(f"{directory}/python"):
            return [option, f"{directory}/python"]
    return []


def _marks_package(path: str) -> bool:
    return re.fullmatch(r"src/.*\.py|\w+/__init__\.py", path) is not None


def _mypy_settings(project: SubProject) -> Object:
    """Return them in the shape that they have in pyproject.toml."""
    for name in ("mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg"):
        if name.endswith(".toml"):
            table = tool_table(project.text(name), "mypy")
            if table:
                return table
            continue
        sections = ini_sections(project.text(name))
        if "mypy" in sections:
            overrides = [
                {**options, "module": re.split(r"\s*,\s*", title.removeprefix("mypy-"))}
                for title, options in sections.items()
                if title.startswith("mypy-")
            ]
            return {**sections["mypy"], "overrides": overrides}
    return {}


def _mypy_reports_on(project: SubProject, settings: Object, path: str) -> bool:
    """mypy lists a file among its sources even if it is told to ignore its errors."""
    if re.search(r"(?m)^# mypy:.*\bignore[-_]errors\b", project.text(path)):
        return False
    # `shop.*` includes `shop` itself, and the package may be in any directory.
    dotted = "." + posixpath.splitext(path)[0].removesuffix("/__init__").replace("/", ".")
    ignored = settings.get("ignore_errors")
    for override in as_objects(settings.get("overrides")):
        modules = strings(override.get("module"))
        modules += [each.removesuffix(".*") for each in modules]
        if any(fnmatchcase(dotted, f"*.{each}") for each in modules):
            ignored = override.get("ignore_errors", ignored)
    return str(ignored).lower() not in ("true", "yes", "on", "1")


def _pyright_globs(project: SubProject, key: str) -> list[str]:
    """Return one list of globs, as paths from the top of the workspace."""
    own = json_with_comments(project.text("pyrightconfig.json"))
    own = own or tool_table(project.text("pyproject.toml"), "pyright")
    for directory, settings in with_extended(project.text, own):
        if key in settings:
            return [
                posixpath.join(project.directory, directory, each)
                for each in strings(settings[key])
            ]
    return []


def _has_types_checked(project: SubProject, path: str) -> bool:
    """Some files of a TypeScript program are only parsed."""
    directives = re.findall(r"(?m)^\s*//\s*@ts-(check|nocheck)\b", project.text(path))
    if "nocheck" in directives or _has_tsc_option(project, path, "noCheck"):
        return False
    if directives or not path.endswith((".js", ".jsx", ".mjs", ".cjs")):
        return True
    return _has_tsc_option(project, path, "checkJs")


def _has_tsc_option(project: SubProject, path: str, option: str) -> bool:
    """Go by the nearest tsconfig.json. Settings that it takes from a package are not seen."""
    above = [
        SubProject(project.tree, each) for each in parents(posixpath.join(project.directory, path))
    ]
    home = next((each for each in above if each.has("tsconfig.json")), project)
    for _, settings in with_extended(home.text, json_with_comments(home.text("tsconfig.json"))):
        options = as_object(settings.get("compilerOptions"))
        if option in options:
            return options[option] is True
    return False


def _is_not_generated(project: SubProject, path: str) -> bool:
    return re.search(r"(?m)^// Code generated .* DO NOT EDIT\.$", project.text(path)) is None


def ini_sections(text: str) -> dict[str, Object]:
    """Parse an INI file."""
    parser = configparser.RawConfigParser()
    try:
        parser.read_string(text)
    except configparser.Error:
        return {}
    return {name: dict(parser[name]) for name in parser.sections()}


def tool_table(pyproject: str, tool: str) -> Object:
    """Return one tool's table from the text of a pyproject.toml."""
    try:
        document = tomllib.loads(pyproject)
    except tomllib.TOMLDecodeError:
        return {}
    return as_object(as_object(document.get("tool")).get(tool))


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
