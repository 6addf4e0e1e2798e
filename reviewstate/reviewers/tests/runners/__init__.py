"""Getting a result for each test out of a command that we do not change.

The command only gets more environment variables. Each module here has a `read`, which finds its
runner's results in what the command wrote or printed, and returns none if that did not run.
"""

import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from reviewstate.reviewers.local.mirror import PYTHON_STARTUP
from reviewstate.reviewers.tests.results import ChosenTests

_NODE_PROBE = os.path.join(os.path.dirname(os.path.abspath(__file__)), "node_probe.cjs")


class Finished(NamedTuple):
    """A command that has ended, and where to look for its results."""

    # Where it ran, and the directory that the probes wrote into.
    top: str
    results: str
    output: str
    # The words that start a runner in this project, given the runner's name.
    launcher: Callable[[str], str]
    # The globs of its JUnit reports, and when it began, in nanoseconds.
    reports: Sequence[str] = ()
    began: int = 0

    def path_of(self, file: str) -> str:
        """Return a file's path in the workspace. One outside it stays absolute."""
        return os.path.realpath(file).removeprefix(f"{self.top}/") if file else ""


def write_plan(results: str, top: str, selection: ChosenTests | None, thorough: bool) -> None:
    """Tell the probes which tests to run, and with `thorough` not to stop at a failure."""
    plan = {
        "files": [f"{top}/{file}" for file in selection.files] if selection else None,
        "ids": selection.ids if selection else None,
        "thorough": thorough,
    }
    with open(f"{results}/plan.json", "w", encoding="utf-8") as file:
        json.dump(plan, file)


def with_probes(given: Mapping[str, str], results: str, has_go: bool) -> dict[str, str]:
    """Add to an environment what makes the known runners report each test."""
    env = dict(given, REVIEWSTATE_RESULTS=results)

    def add(name: str, value: str, separator: str = " ") -> None:
        env[name] = separator.join(filter(None, [value, env.get(name)]))

    if PYTHON_STARTUP not in env.get("PYTHONPATH", "").split(":"):
        add("PYTHONPATH", PYTHON_STARTUP, ":")
    add("PYTEST_ADDOPTS", "-rfEps")
    add("NODE_OPTIONS", f"--require {json.dumps(_NODE_PROBE, ensure_ascii=False)}")
    if has_go:
        # Not `-json`, with which `go vet` exits 0 despite its findings.
        env.setdefault("GOFLAGS", _saved_go_flags())
        add("GOFLAGS", "-v")
    return env


def _saved_go_flags() -> str:
    """Return what `go env -w` has set, which the variable would otherwise hide."""
    import platformdirs

    path = os.environ.get("GOENV") or platformdirs.user_config_dir("go") + "/env"
    try:
        with open(path, encoding="utf-8") as file:
            found = re.search(r"(?m)^GOFLAGS=(.*)", file.read())
    except OSError:
        return ""
    return found[1] if found else ""
