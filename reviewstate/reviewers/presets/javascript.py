"""The plans of the presets for JavaScript and TypeScript."""

import functools
import posixpath
import re

from reviewstate.reviewers.dependencies import own_directories
from reviewstate.reviewers.presets.plans import (
    Plan,
    SubProject,
    is_under,
    json_with_comments,
    with_extended,
)
from reviewstate.util.jsontext import as_object, as_text

_FLAT_ENDINGS = ("js", "mjs", "cjs", "ts", "mts", "cts")
_ESLINTRC_ENDINGS = ("", ".js", ".cjs", ".json", ".yml", ".yaml")
# Before this, `--noEmit` left out the errors of declarations.
_CHECKS_DECLARATIONS = (5, 6)


def eslint(project: SubProject, command: list[str]) -> list[Plan]:
    """Check a file as `eslint .` would, where the project runs that."""
    is_flat = any(project.has(f"eslint.config.{ending}") for ending in _FLAT_ENDINGS)
    if not is_flat:
        return _with_eslintrc(project, command)
    options = []
    if project.has("eslint-suppressions.json"):  # fixing a suppressed finding is no failure
        options.append("--pass-on-unpruned-suppressions")
    if _version_of(project, "eslint") >= (9,):  # these show a file for which no rule ran
        options.append("--stats")
    return [Plan([command[0], *options, *command[1:]])]


def _with_eslintrc(project: SubProject, command: list[str]) -> list[Plan]:
    """An .eslintrc within a package only adds to the one above, and is run from there."""
    if not project.has("package.json") and any(map(_eslintrc_text, project.above())):
        return []
    named = [path for path in project.paths() if posixpath.basename(path).startswith(".eslintrc")]
    declared = " ".join([_eslintrc_text(project), *map(project.text, named)])
    declared += " ".join(re.findall(r'"[^"]*\beslint [^"]*"', project.text("package.json")))

    def skips(path: str) -> bool:
        # It takes only .js by itself. Settings that it extends may add TypeScript.
        is_typescript = path.endswith((".ts", ".tsx", ".mts", ".cts"))
        is_declared = re.search(r"typescript|\btsx?\b", declared) or project.has("tsconfig.json")
        return is_typescript and not is_declared

    return [Plan(command, skips=skips)]


def _eslintrc_text(project: SubProject) -> str:
    text = "".join(project.text(f".eslintrc{ending}") for ending in _ESLINTRC_ENDINGS)
    settings = json_with_comments(project.text("package.json")).get("eslintConfig")
    return text + str(settings or "")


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


def prettier(project: SubProject, command: list[str]) -> list[Plan]:
    """Run at the top unless a directory ignores files itself: only one ignore file is read."""
    if project.directory and not project.has(".prettierignore"):
        return []
    return [Plan(command)]


def tsc(project: SubProject, command: list[str]) -> list[Plan]:
    """Build a project that has references, since checking it would read stale output or nothing."""
    checks = functools.partial(_has_types_checked, project)
    settings = json_with_comments(project.text("tsconfig.json"))
    if settings.get("references"):
        return [Plan([command[0], "--build", *command[1:]], checks, writes=True)]

    def skips(path: str) -> bool:
        """Settings that name no files may only be there for the packages to extend."""
        names_files = settings.keys() & {"files", "include"}
        return not names_files and _nearest_tsconfig(project, path).directory != project.directory

    declares = any(_has_tsc_option(project, "file", each) for each in ("declaration", "composite"))
    if declares and () < _version_of(project, "typescript") < _CHECKS_DECLARATIONS:
        return [Plan([*command, "--project", "."], checks, writes=True, skips=skips)]
    quiet = ["--noEmit", "--emitDeclarationOnly", "false"]
    # A composite project must save its state. No run may read it: tsc 7 then leaves errors out.
    state = ["--incremental", "--tsBuildInfoFile", f"{{scratch}}/{project.directory}/tsbuildinfo"]
    return [Plan([*command, "--project", ".", *quiet, *state], checks, skips=skips)]


def _has_types_checked(project: SubProject, path: str) -> bool:
    """Some files of a TypeScript program are only parsed."""
    directives = re.findall(r"(?m)^\s*//\s*@ts-(check|nocheck)\b", project.text(path))
    if "nocheck" in directives or _has_tsc_option(project, path, "noCheck"):
        return False
    is_declaration = path.endswith((".d.ts", ".d.mts", ".d.cts"))
    if is_declaration and _has_tsc_option(project, path, "skipLibCheck"):
        return False
    if directives or not path.endswith((".js", ".jsx", ".mjs", ".cjs")):
        return True
    return _has_tsc_option(project, path, "checkJs")


def _has_tsc_option(project: SubProject, path: str, option: str) -> bool:
    """Go by the nearest tsconfig.json. Settings that it takes from a package are not seen."""
    home = _nearest_tsconfig(project, path)
    for _, settings in with_extended(home.text, json_with_comments(home.text("tsconfig.json"))):
        options = as_object(settings.get("compilerOptions"))
        if option in options:
            return options[option] is True
    return False


def _nearest_tsconfig(project: SubProject, path: str) -> SubProject:
    file = SubProject(project.tree, posixpath.join(project.directory, path))
    return next((each for each in file.above() if each.has("tsconfig.json")), project)


def _version_of(project: SubProject, package: str) -> tuple[int, ...]:
    """Return the version of the project's own copy of a package, or () if it has none."""
    for programs in own_directories(project.tree.root, project.directory):
        manifest = project.tree.text(f"{posixpath.dirname(programs)}/{package}/package.json")
        if version := as_text(json_with_comments(manifest).get("version")):
            return tuple(map(int, re.findall(r"\d+", version)[:2]))
    return ()
