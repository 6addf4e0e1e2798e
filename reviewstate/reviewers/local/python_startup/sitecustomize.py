"""Make a Python's editable installs lead to the copy of the project that is being checked.

It also starts `reviewstate_probe`, where the result of each test is wanted.

This runs in the project's interpreter, which may be an old one, and so imports nothing of ours.
Putting the copy on PYTHONPATH would not do: a module that the copy lacks would still be found in
the original, and a type checker would see packages that it does not see there.
"""

from __future__ import annotations

import contextlib
import importlib
import os
import sys


def _is_inside(path: str, directory: str) -> bool:
    return (path + "/").startswith(directory + "/")


def _moved(path: str) -> str:
    top, *originals = os.environ["REVIEWSTATE_REDIRECT"].split("\n")
    real = os.path.realpath(path)
    if not os.path.isabs(path) or _is_inside(real, top):
        return path
    for original in originals:
        if _is_inside(real, original):
            moved = top + real[len(original) :]
            # A worktree lacks what git ignores, such as the environment itself.
            if os.path.exists(moved) or os.path.exists(moved + ".py"):
                return moved
    return path


def _redirect_search_path() -> None:
    prefixes = [os.path.realpath(prefix) for prefix in (sys.prefix, sys.base_prefix)]
    libraries = [prefix + name for prefix in prefixes for name in ("/lib", "/lib64")]
    for number, path in enumerate(sys.path):
        if not any(_is_inside(os.path.realpath(path), library) for library in libraries):
            sys.path[number] = _moved(path)


def _redirect_import_hooks() -> None:
    """Setuptools and the `editables` package each keep a table from module to path."""
    tables = [getattr(finder, "_redirections", {}) for finder in sys.meta_path]
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            tables.append(getattr(module, "MAPPING", {}))
            for places in getattr(module, "NAMESPACES", {}).values():
                places[:] = map(_moved, places)
    for table in tables:
        table.update({name: _moved(path) for name, path in table.items()})


def _run_the_shadowed_one() -> None:
    """Run the `sitecustomize` that this one hides, if there is one."""
    ours = sys.modules.pop(__name__)
    with contextlib.suppress(ImportError):
        importlib.import_module(__name__)
    sys.modules.setdefault(__name__, ours)


if __name__ == "sitecustomize":
    if "REVIEWSTATE_RESULTS" in os.environ:
        with contextlib.suppress(Exception):  # the command must run all the same
            importlib.import_module("reviewstate_probe").install()
    sys.path[:] = [path for path in sys.path if path != os.path.dirname(__file__)]
    if "REVIEWSTATE_REDIRECT" in os.environ:
        _redirect_search_path()
        _redirect_import_hooks()
    _run_the_shadowed_one()
