"""`gate on` and `gate off`: choosing one project's reviewers, in the user's config."""

import contextlib
import itertools
import os
import re
import shlex
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reviewstate.caller import require_person
from reviewstate.config import paths
from reviewstate.config.load import Config, project_entry, refuse_inside
from reviewstate.config.settings import ReviewerSection
from reviewstate.context import Context
from reviewstate.gate.trial import Trial, is_missing, is_used, project_tree, try_out
from reviewstate.hosts import NAMES, all_hosts
from reviewstate.reviewers.presets import ALIASES, PRESETS
from reviewstate.reviewers.spec import (
    SELF,
    check_placeholders,
    defined_by,
    gives_verdict,
    reviewer_named,
)
from reviewstate.reviewers.tree import Tree
from reviewstate.util import lock
from reviewstate.util.documents import Document
from reviewstate.util.errors import BusyError, Error, InputError
from reviewstate.util.files import make_private_directory
from reviewstate.util.jsontext import Object

_SHELL_SYNTAX = re.compile(r"[|&;<>$`*?~()\n]|^\w+=")
_FILES = re.compile(r"""(["']?)\{files\}\1""")
_LOCK_SECONDS = 10


class Switched(NamedTuple):
    """A project's reviewers, as `gate on` or `gate off` left them."""

    project: str
    reviewers: list[str]
    config: str
    trials: tuple[Trial, ...] = ()
    # Tools that have settings in the project, but are not installed.
    left_out: tuple[str, ...] = ()
    # Every reviewer is a preset or a model, so none of them runs the tests.
    lacks_command: bool = False

    def to_json(self) -> Object:
        """Return the result as the commands print it."""
        return {
            "project": self.project,
            "reviewers": self.reviewers,
            "config": self.config,
            "trials": [trial.to_json() for trial in self.trials],
            "left_out": list(self.left_out),
        }


def switch_on(
    config: Config, root: str, names: Sequence[str], commands: Sequence[str], dry_run: bool
) -> Switched:
    """Add the named reviewers, or else the project's own tools, and a check for each command."""
    config.require("review.reviewers")
    trusting = config.with_reviewers(config.review.reviewers)
    tree = project_tree(root)
    added = [ALIASES.get(name, name) for name in names]
    left_out: list[str] = []
    if not added:
        added, left_out = _own_tools(trusting, tree)
    checks: dict[str, list[str]] = {}
    for command in map(_words, commands):
        checks[_name_for(config, root, command, checks)] = command
    wanted = _local_first(trusting, [*config.review.reviewers, *added], list(checks))
    if not wanted:
        raise _nothing_found(root, left_out)
    reviewers = [
        defined_by(name, ReviewerSection(checks[name], "exit-code"), trusted=True)
        if name in checks
        else reviewer_named(trusting, name)
        for name in wanted
        if name != SELF
    ]
    trials = tuple(try_out(reviewer, tree) for reviewer in reviewers)
    if not dry_run:
        _record(config, root, wanted, checks)
    return Switched(
        project=paths.project_of(root),
        reviewers=wanted,
        config=config.path,
        trials=trials,
        left_out=tuple(left_out),
        lacks_command=all(reviewer.preset or reviewer.gives_verdict for reviewer in reviewers),
    )


def switch_off(config: Config, root: str, names: Sequence[str] = ()) -> Switched:
    """Take the named reviewers off the project, or else all."""
    kept = _without(config, names) if names else []
    if kept and not config.trusts_project:  # a list of its own would make it trusted
        raise InputError(
            "this project has no reviewers of its own, only those of all projects: edit "
            f"{config.path}, or first run `reviewstate gate on`, which lets them run its code"
        )
    _record(config, root, kept, {})
    return Switched(paths.project_of(root), kept, config.path)


def _without(config: Config, names: Sequence[str]) -> list[str]:
    config.require("review.reviewers")
    present = [ALIASES.get(name, name) for name in config.review.reviewers]
    unwanted = [ALIASES.get(name, name) for name in names]
    for name in unwanted:
        if name not in present:
            listed = ", ".join(present) or "none"
            raise InputError(f"{name} is not a reviewer of this project, which has {listed}")
    return [name for name in config.review.reviewers if ALIASES.get(name, name) not in unwanted]


def _own_tools(config: Config, tree: Tree) -> tuple[list[str], list[str]]:
    """Name the tools that the project uses: those that are installed, and those that are not."""
    presets = [reviewer_named(config, name) for name in PRESETS]
    used = [each for each in presets if is_used(each, tree)]
    missing = [each.name for each in used if is_missing(each, tree)]
    installed = [each.name for each in used if each.name not in missing]
    return installed, [name for name in missing if name not in config.review.reviewers]


def _nothing_found(root: str, left_out: list[str]) -> InputError:
    if left_out:
        return InputError(
            f"{root} has settings for {', '.join(left_out)}, but no copy is installed: "
            "install the project's dependencies, and try again"
        )
    return InputError(
        f"no linter or type checker was found in {root}: install one and try again, name one "
        f'({", ".join([*PRESETS, *NAMES])}), or add your tests with --run "COMMAND"'
    )


def _local_first(config: Config, names: list[str], checks: list[str]) -> list[str]:
    """A model's review costs the most, and is wasted on code that a tool would refuse."""

    def is_model(name: str) -> bool:
        return name not in checks and gives_verdict(config, name)

    return sorted(dict.fromkeys([*names, *checks]), key=is_model)


def _words(command: str) -> list[str]:
    """Split a command, or hand it to a shell if it needs one."""
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise InputError(f"--run {command}: {error}") from None
    if not words:
        raise InputError("--run is empty: give a command")
    if _SHELL_SYNTAX.search(command) and "{files}" in words:
        words = ["sh", "-c", _FILES.sub('"$@"', command), "sh", "{files}"]
    elif _SHELL_SYNTAX.search(command):
        words = ["sh", "-c", command]
    check_placeholders("--run", words)
    return words


def _name_for(config: Config, root: str, command: list[str], chosen: dict[str, list[str]]) -> str:
    """Reviewers are shared by all projects, so another command gets another name."""

    def runs_it(name: str) -> bool:
        given = config.reviewer(name)
        is_defined = list(given.command) == command and given.format == "exit-code"
        return is_defined or chosen.get(name) == command

    def is_free(name: str) -> bool:
        return config.reviewer(name) == ReviewerSection() and name not in chosen

    for name in config.review.reviewers:
        if runs_it(name):
            return name
    return next(name for name in _possible_names(root, command) if runs_it(name) or is_free(name))


def _possible_names(root: str, command: list[str]) -> Iterator[str]:
    stem = "tests" if "test" in " ".join(command) else "check"
    folder = os.path.basename(paths.project_of(root))
    with_folder = "-".join([stem, *re.findall(r"\w+", folder)])
    yield stem
    yield with_folder
    for number in itertools.count(2):
        yield f"{with_folder}-{number}"


def _record(config: Config, root: str, names: list[str], checks: dict[str, list[str]]) -> None:
    make_private_directory(os.path.dirname(config.path))
    with lock.transient(f"{config.path}.lock", time.monotonic() + _LOCK_SECONDS) as held:
        if not held:
            raise BusyError(f"another command is changing {config.path}: try again")
        document = Document(config.path)
        for name, command in checks.items():
            known = dict(document.table("reviewers").get(name, {}))
            document.put("reviewers", name, known | {"command": command, "format": "exit-code"})
        spelled = project_entry(config, root) or _with_tilde(paths.project_of(root))
        document.put("projects", spelled, {"reviewers": names})
        if document.changed:
            document.save()


def _with_tilde(project: str) -> str:
    home = os.path.realpath(os.path.expanduser("~"))
    if project.startswith(f"{home}/"):
        return "~" + project.removeprefix(home)
    return project


def turn_on(
    context: Context, reviewers: Sequence[str], commands: Sequence[str], dry_run: bool
) -> Switched:
    """Give this project its reviewers, and trust it to run its own code. An agent may not."""
    root = _persons_project(context, "turn the gate on")
    switched = switch_on(context.config(), root, reviewers, commands, dry_run)
    for trial in switched.trials:
        if trial.status != "ok":
            context.warn(f"{trial.name}: {trial.detail}")
    for name in switched.left_out:
        context.warn(
            f"{name} has settings here, but is not installed, so it is left out. "
            "To add it, install it and run `reviewstate gate on` again"
        )
    return switched


def turn_off(context: Context, reviewers: Sequence[str] = ()) -> Switched:
    """Take these reviewers off this project, or else all. An agent may not."""
    root = _persons_project(context, "turn the gate off")
    return switch_off(context.config(), root, reviewers)


def has_hooks() -> bool:
    """Tell whether any host is connected, without which only `check` uses the gate."""
    for host in all_hosts():
        with contextlib.suppress(Error, OSError):
            if host.installer.diagnose():
                return True
    return False


def _persons_project(context: Context, action: str) -> str:
    root = paths.workspace_root(paths.require_cwd())
    if not paths.is_checkout(root):
        raise InputError(f"{root} is not in a git repository: run this inside your project")
    refuse_inside(root, context.database(), context.config().path)
    with context.open_store() as store:
        require_person(store, action)
    return root
