"""What a project's tools need that git does not hold: packages, and generated files."""

import glob
import os
import posixpath
from collections.abc import Callable, Iterator
from itertools import islice

from reviewstate.config import paths
from reviewstate.reviewers.tree import Workspace

_ENVIRONMENTS = (".venv", "venv", "env")
_CACHES = ("__pycache__", ".eslintcache", ".DS_Store")
# An ignored directory with more files than this is too large to copy or to look through.
_SMALL = 2000


def parents(path: str) -> list[str]:
    """List the directories above a relative path, from the nearest up to the top, which is ""."""
    found = []
    while path:
        path = posixpath.dirname(path)
        found.append(path)
    return found


def own_directories(root: str, directory: str) -> list[str]:
    """List where a project keeps the programs for one of its directories, the nearest first.

    A worktree that has none of its own gets those of the main checkout.
    """
    places = ["node_modules/.bin", *(f"{name}/bin" for name in _ENVIRONMENTS)]
    candidates = [
        os.path.join(top, parent, place)
        for top in dict.fromkeys([root, paths.project_of(root)])
        for parent in parents(posixpath.join(directory, "file"))
        for place in places
    ]
    return [
        each
        for each in candidates
        if each.endswith(".bin") or is_environment(each[:-4])
        if os.path.isdir(each)
    ]


def is_environment(directory: str) -> bool:
    """Tell whether this is a Python environment, by venv or by conda."""
    return any(os.path.exists(f"{directory}/{mark}") for mark in ("pyvenv.cfg", "conda-meta"))


def is_cache(path: str) -> bool:
    """Tell whether a tool makes this anew when it is missing."""
    if os.path.basename(path) in _CACHES or path.endswith(".tsbuildinfo"):
        return True
    return os.path.exists(f"{path}/CACHEDIR.TAG") and not is_environment(path)


def files_if_small(directory: str) -> list[str] | None:
    """List the files below a directory, or return None if they are many."""
    found = (f"{top}/{name}" for top, _, names in os.walk(directory) for name in names)
    first = list(islice(found, _SMALL + 1))
    if len(first) > _SMALL:
        return None
    return first


def site_packages(environment: str) -> list[str]:
    """List where a Python environment keeps its packages."""
    return sorted(glob.glob(f"{glob.escape(environment)}/lib/python*/site-packages"))


def borrowed_packages(workspace: Workspace) -> dict[str, str]:
    """Map each `node_modules` that a worktree lacks to the one in the main checkout."""
    main = paths.project_of(workspace.root)
    if main == workspace.root:
        return {}
    manifests = (path for path in workspace.versions if posixpath.basename(path) == "package.json")
    borrowed = {}
    for manifest in manifests:
        places = [posixpath.join(parent, "node_modules") for parent in parents(manifest)]
        own = (f"{workspace.root}/{place}" for place in places)
        # A link to the main checkout's packages would also lead to the main checkout's code.
        if any(_has_packages(each) and not os.path.islink(each) for each in own):
            continue
        if _has_packages(f"{main}/{places[0]}"):
            borrowed[places[0]] = f"{main}/{places[0]}"
    return borrowed


def stamps(workspace: Workspace, takes: Callable[[str], bool]) -> Iterator[tuple[str, int]]:
    """Yield times that change with the installed packages, and with ignored files that count."""
    main = paths.project_of(workspace.root)
    # An environment may ignore only what is in it, and a worktree may use the main checkout's.
    places = {
        name: f"{top}/{name}"
        for top in (main, workspace.root)
        for name in _ENVIRONMENTS
        if is_environment(f"{top}/{name}")
    }
    places |= {name: f"{workspace.root}/{name}" for name in workspace.ignored}
    for name, path in sorted((places | borrowed_packages(workspace)).items()):
        if is_cache(path):
            continue
        if os.path.basename(name) == "node_modules":
            records = (".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml")
            watched = [f"{path}/{record}" for record in records]
            # Tools keep their caches in there too, under names with a dot.
            watched += glob.glob(f"{glob.escape(path)}/*")
        elif is_environment(path):
            watched = site_packages(path)
        elif os.path.isdir(path):
            watched = list(filter(takes, files_if_small(path) or []))
        else:
            watched = list(filter(takes, [path]))
        times = [os.lstat(each).st_mtime_ns for each in watched if os.path.lexists(each)]
        if times:
            yield name, sum(times)


def _has_packages(directory: str) -> bool:
    """Names with a dot do not count, since a tool makes the directory just for its cache."""
    return any(glob.iglob(f"{glob.escape(directory)}/*"))
