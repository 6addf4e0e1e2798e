"""Making sure that a copy's tests run the copy's code. Otherwise a new failure would look old."""

import contextlib
import os
import shlex
from collections.abc import Sequence

from reviewstate.config import paths
from reviewstate.reviewers import dependencies
from reviewstate.reviewers.spec import Reviewer
from reviewstate.reviewers.tests.command_line import spelled_out
from reviewstate.reviewers.tests.results import CaseResult, RunnerResults
from reviewstate.reviewers.tree import Tree, Workspace
from reviewstate.util import files
from reviewstate.util.run import find_program

# These run things somewhere else, where the project's files may be mounted or copied already.
_ELSEWHERE = ("docker", "docker-compose", "podman", "nerdctl", "kubectl", "vagrant", "ssh")


def built_since(workspace: Workspace, began: int) -> list[str]:
    """List the ignored paths that may have been built from the change, which began at a time."""
    found = []
    for name in sorted(workspace.ignored):
        path = f"{workspace.root}/{name}"
        is_package = os.path.basename(name) == "node_modules" or dependencies.is_environment(path)
        if is_package or dependencies.is_cache(path) or os.path.basename(name).startswith(".env"):
            continue
        inside = dependencies.files_if_small(path) if os.path.isdir(path) else [path]
        with contextlib.suppress(OSError):
            if inside is None or any(
                os.lstat(each).st_mtime_ns >= began * 10**6 for each in inside
            ):
                found.append(name)
    return found


def watch_for_containers(env: dict[str, str], results: str) -> None:
    """Put programs first on the PATH that leave a note, and then run the real ones."""
    os.mkdir(f"{results}/bin")
    for name in _ELSEWHERE:
        if real := find_program(name):
            note = shlex.quote(f"{results}/used-{name}")
            script = f'#!/bin/sh\n: >{note}\nexec {shlex.quote(real)} "$@"\n'
            files.write_bytes(f"{results}/bin/{name}", script.encode())
            os.chmod(f"{results}/bin/{name}", 0o700)
    env["PATH"] = f"{results}/bin:{env['PATH']}"


def doubt_about(
    reviewer: Reviewer,
    tree: Tree,
    top: str,
    results: str,
    found: Sequence[RunnerResults],
    changed: Sequence[str],
) -> str:
    """Say why a run in the copy at `top` may have used other code, or "" if nothing shows that."""
    for name in _ELSEWHERE:
        if (
            os.path.exists(f"{results}/used-{name}")
            or os.path.basename(reviewer.command[0]) == name
        ):
            return f"it uses {name}"
    originals = {tree.root, paths.project_of(tree.root)}
    # A word that is a whole path has been redirected into the copy.
    scripts = spelled_out([word for word in reviewer.command if not os.path.isabs(word)], tree)
    if any(original in scripts for original in originals):
        return "it names the project by its absolute path"
    if any(os.path.isabs(case.file) and _is_in(case.file, originals) for case in _cases(found)):
        return "it ran the project's own tests, and not the copy's"
    modules = {os.path.realpath(module) for each in found for module in each.modules}
    for module in sorted(each for each in modules if not paths.is_inside(each, top)):
        installed = module.rpartition("/site-packages/")[2]
        if installed == module and _is_in(module, originals) and _is_changed(module, changed):
            return f"it loaded {module}"
        if installed != module and _is_installed_from(installed, changed):
            return f"it loaded an installed {installed}"
    return ""


def _cases(found: Sequence[RunnerResults]) -> list[CaseResult]:
    return [case for each in found for case in each.cases]


def _is_in(path: str, directories: set[str]) -> bool:
    return any(paths.is_inside(path, directory) for directory in directories)


def _is_changed(module: str, changed: Sequence[str]) -> bool:
    """Tell whether a module is a changed file, or is compiled and so may be made from one."""
    return module.endswith((".so", *(f"/{path}" for path in changed)))


def _is_installed_from(installed: str, changed: Sequence[str]) -> bool:
    """Tell whether a file below site-packages is a changed one, or is compiled beside one."""
    if installed.endswith(".so"):
        name = installed.partition("/")[0].partition(".")[0]
        return any(name in os.path.splitext(path)[0].split("/") for path in changed)
    return any(f"/{path}".endswith(f"/{installed}") for path in changed)
