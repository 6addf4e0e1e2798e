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
from reviewstate.gate.declared import Check, declared_checks, is_plainly_a_build
from reviewstate.gate.trial import Trial, is_missing, is_used, project_tree, try_out
from reviewstate.hosts import NAMES, all_hosts
from reviewstate.reviewers.presets import ALIASES, PRESETS
from reviewstate.reviewers.spec import (
    SELF,
    Reviewer,
    check_placeholders,
    defined_by,
    reviewer_named,
)
from reviewstate.reviewers.tree import Tree
from reviewstate.util import lock
from reviewstate.util.documents import Document
from reviewstate.util.errors import BusyError, Error, InputError
from reviewstate.util.files import make_private_directory
from reviewstate.util.jsontext import Object
from reviewstate.util.strings import one_line

_SHELL_SYNTAX = re.compile(r"[|&;<>$`*?~()\n]|^\w+=")
_FILES = re.compile(r"""(["']?)\{files\}\1""")
_LOCK_SECONDS = 10
# An agent would wait this long at every stop, so `gate on` chooses no slower command by itself.
_LONGEST_CHECK_SECONDS = 120


class Switched(NamedTuple):
    """A project's reviewers, as `gate on` or `gate off` left them."""

    project: str
    reviewers: list[str]
    config: str
    trials: tuple[Trial, ...] = ()
    # Tools that have settings in the project, but are not installed.
    left_out: tuple[str, ...] = ()
    # What was found and tried, and is left out because it does not work or takes too long.
    dropped: tuple[Trial, ...] = ()
    # Every reviewer is a preset or a model, so none of them runs the tests.
    lacks_command: bool = False

    def to_json(self) -> Object:
        """Return the result as the commands print it."""
        return {
            "project": self.project,
            "reviewers": self.reviewers,
            "config": self.config,
            "trials": [trial.to_json() for trial in self.trials],
            "left_out": [*self.left_out, *(trial.name for trial in self.dropped)],
        }


def switch_on(
    config: Config, root: str, names: Sequence[str], given: Sequence[Check], dry_run: bool
) -> Switched:
    """Add the named reviewers, or else the project's own tools, and a check for each command."""
    config.require("review.reviewers")
    trusting = config.with_reviewers(config.review.reviewers)
    tree = project_tree(root)
    added = [ALIASES.get(name, name) for name in names]
    left_out: list[str] = []
    declared: list[Check] = []
    # A command that is added later must not bring back the tools that the person took off.
    is_on_here = config.trusts_project and config.gate_is_on
    if not names and not (given and is_on_here):
        added, left_out = _own_tools(trusting, tree)
    if not (names or given or _has_own_tests(config)):
        declared = declared_checks(tree)
    checks = _named(config, root, given or declared)
    # What the person did not ask for must prove itself.
    chosen = {*([] if names else added), *(checks if declared else [])}
    chosen -= set(config.review.reviewers)
    wanted = list(dict.fromkeys([*config.review.reviewers, *added, *checks]))
    reviewers = [
        defined_by(name, checks[name], trusted=True)
        if name in checks
        else reviewer_named(trusting, name)
        for name in wanted
        if name != SELF
    ]
    reviewers.sort(key=_place_in_a_review)
    trials, dropped = _try_all(reviewers, tree, chosen)
    kept = [each for each in reviewers if each.name in {trial.name for trial in trials}]
    wanted = [each.name for each in kept] + [SELF] * (SELF in wanted)
    if not wanted:
        raise _nothing_found(root, left_out, dropped)
    if not dry_run:
        _record(config, root, wanted, {name: checks[name] for name in wanted if name in checks})
    return Switched(
        project=paths.project_of(root),
        reviewers=wanted,
        config=config.path,
        trials=tuple(trials),
        left_out=tuple(left_out),
        dropped=tuple(dropped),
        lacks_command=all(each.preset or each.gives_verdict or each.builds for each in kept),
    )


def _try_all(
    reviewers: list[Reviewer], tree: Tree, chosen: set[str]
) -> tuple[list[Trial], list[Trial]]:
    """Try each in turn. Return the trials of those to keep, and of the `chosen` ones to drop."""
    kept, dropped = [], []
    for reviewer in reviewers:
        is_chosen = reviewer.name in chosen
        if is_chosen and reviewer.preset is None:
            reviewer = reviewer._replace(seconds=_LONGEST_CHECK_SECONDS)
        trial = try_out(reviewer, tree)
        tree.workspace.forget_ignored()
        if not is_chosen or trial.status != "broken":
            kept.append(trial)
            continue
        again = [reviewer.name]
        if reviewer.preset is None:
            again = ["--build" if reviewer.builds else "--run", shlex.join(reviewer.command)]
        advice = f"To add it all the same: reviewstate gate on {shlex.join(again)}"
        dropped.append(trial._replace(detail=f"{one_line(trial.detail, 400)}\n{advice}"))
    return kept, dropped


def _has_own_tests(config: Config) -> bool:
    """A project whose commands are chosen already gets no second copy of its tests."""
    formats = [config.reviewer(name).format for name in config.review.reviewers]
    return "exit-code" in formats


def _named(config: Config, root: str, checks: Sequence[Check]) -> dict[str, ReviewerSection]:
    sections: dict[str, ReviewerSection] = {}
    for check in checks:
        section = ReviewerSection(_words(check.command), "exit-code", builds=check.builds)
        sections[_name_for(config, root, section, sections)] = section
    return sections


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


def _nothing_found(root: str, left_out: list[str], dropped: list[Trial]) -> InputError:
    if dropped:
        causes = "\n".join(f"{trial.name}: {trial.detail}" for trial in dropped)
        return InputError(f"nothing that was found in {root} works:\n{causes}")
    if left_out:
        return InputError(
            f"{root} has settings for {', '.join(left_out)}, but no copy is installed: "
            "install the project's dependencies, and try again"
        )
    return InputError(
        f"no tests, linter or type checker were found in {root}: install one and try again, "
        f'name one ({", ".join([*PRESETS, *NAMES])}), or add your tests with --run "COMMAND"'
    )


def _place_in_a_review(reviewer: Reviewer) -> tuple[bool, bool]:
    """Builds come first, and models last."""
    return reviewer.gives_verdict, not reviewer.builds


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


def _name_for(
    config: Config, root: str, check: ReviewerSection, chosen: dict[str, ReviewerSection]
) -> str:
    """Reviewers are shared by all projects, so another command gets another name."""

    def runs_it(name: str) -> bool:
        given = chosen.get(name) or config.reviewer(name)
        return list(given.command) == list(check.command) and given.format == "exit-code"

    def is_free(name: str) -> bool:
        return config.reviewer(name) == ReviewerSection() and name not in chosen

    for name in config.review.reviewers:
        if runs_it(name):
            return name
    return next(name for name in _possible_names(root, check) if runs_it(name) or is_free(name))


def _possible_names(root: str, check: ReviewerSection) -> Iterator[str]:
    stem = "check"
    if check.builds:
        stem = "build"
    elif re.search("test|jest", " ".join(check.command)):
        stem = "tests"
    folder = os.path.basename(paths.project_of(root))
    with_folder = "-".join([stem, *re.findall(r"\w+", folder)])
    yield stem
    yield with_folder
    for number in itertools.count(2):
        yield f"{with_folder}-{number}"


def _record(
    config: Config, root: str, names: list[str], checks: dict[str, ReviewerSection]
) -> None:
    make_private_directory(os.path.dirname(config.path))
    with lock.transient(f"{config.path}.lock", time.monotonic() + _LOCK_SECONDS) as held:
        if not held:
            raise BusyError(f"another command is changing {config.path}: try again")
        document = Document(config.path)
        for name, check in checks.items():
            table = dict(document.table("reviewers").get(name, {}))
            table |= {"command": list(check.command), "format": "exit-code"}
            if check.builds:
                table["builds"] = True
            document.put("reviewers", name, table)
        spelled = project_entry(config, root) or paths.with_tilde(paths.project_of(root))
        document.put("projects", spelled, {"reviewers": names})
        if document.changed:
            document.save()


def turn_on(
    context: Context,
    reviewers: Sequence[str],
    commands: Sequence[str],
    builds: Sequence[str],
    dry_run: bool,
) -> Switched:
    """Give this project its reviewers, and trust it to run its own code. An agent may not."""
    root = _persons_project(context, "turn the gate on")
    checks = [Check(command, builds=True) for command in builds]
    checks += [Check(command, is_plainly_a_build(command)) for command in commands]
    switched = switch_on(context.config(), root, reviewers, checks, dry_run)
    for trial in switched.dropped:
        context.warn(f"{trial.name} is left out: {trial.detail}")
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
