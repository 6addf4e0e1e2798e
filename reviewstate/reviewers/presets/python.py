"""The plans of the presets for Python."""

import functools
import os
import posixpath
import re
from fnmatch import fnmatchcase

from reviewstate.reviewers.dependencies import own_directories
from reviewstate.reviewers.presets.plans import (
    Plan,
    SubProject,
    ini_sections,
    is_under,
    json_with_comments,
    strings,
    toml_document,
    tool_table,
    with_extended,
)
from reviewstate.util.jsontext import Object, as_object, as_objects

_BUILT = "^(venv|env|build|dist)/"


def ruff(project: SubProject, command: list[str]) -> list[Plan]:
    """Heed what ruff itself does not for a file that it is given.

    It lists a file of `lint.exclude` as checked, and looks at no settings above the nearest.
    """
    unlinted = _ruff_globs(as_object(_ruff_settings(project).get("lint")), "exclude")
    is_nested_out = any(
        is_under(
            posixpath.relpath(project.directory, outer.directory or "."),
            _ruff_globs(_ruff_settings(outer), "exclude", "extend-exclude"),
        )
        for outer in project.above()
    )
    return [
        Plan(command, lambda path: not is_under(path, unlinted), skips=lambda path: is_nested_out)
    ]


def black(project: SubProject, command: list[str]) -> list[Plan]:
    """Leave out what the settings exclude, which Black does not for a file that it is given."""
    settings = tool_table(project.text("pyproject.toml"), "black")
    keys = ("exclude", "extend-exclude", "extend_exclude")
    patterns = [pattern for key in keys for pattern in strings(settings.get(key))]
    verbose = [f"(?x){pattern}" if "\n" in pattern else pattern for pattern in patterns]

    def skips(path: str) -> bool:
        try:
            return any(re.search(pattern, f"/{path}") for pattern in verbose)
        except re.error:
            return False

    return [Plan(command, skips=skips)]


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
    excluded = [*_pyright_globs(project, "exclude"), *_pyright_globs(project, "ignore")]
    excluded.append(posixpath.join(project.directory, "**/.*"))

    def checks(path: str) -> bool:
        path = posixpath.join(project.directory, path)
        return is_under(path, included) and not is_under(path, excluded)

    return [Plan([*command, *_interpreter(project, "--pythonpath")], checks)]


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
    # Whether Bandit heeds a plain directory here depends on how the project spells its target.
    listed = str(ini_sections(project.text(".bandit")).get("bandit", {}).get("exclude", ""))
    excluded = listed.replace(",", " ").split()
    return [Plan([command[0], *options, *command[1:]], skips=lambda path: is_under(path, excluded))]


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


def _ruff_settings(project: SubProject) -> Object:
    own = toml_document(project.text(".ruff.toml") or project.text("ruff.toml"))
    return own or tool_table(project.text("pyproject.toml"), "ruff")


def _ruff_globs(table: Object, *keys: str) -> list[str]:
    """For ruff, `*` crosses a slash, and a pattern without a slash matches at any depth."""
    patterns = [pattern for key in keys for pattern in strings(table.get(key))]
    globs = [re.sub(r"(?<!\*)\*(?!\*)", "**/*", pattern) for pattern in patterns]
    return globs + [f"**/{pattern}" for pattern in patterns if "/" not in pattern]
