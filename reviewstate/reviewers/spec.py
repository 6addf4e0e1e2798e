"""From a reviewer's name to its definition."""

import os
import posixpath
import re
import sys
from typing import NamedTuple

from reviewstate import hosts
from reviewstate.config.load import Config
from reviewstate.config.settings import ReviewerSection, Scope
from reviewstate.reviewers.dependencies import own_directories
from reviewstate.reviewers.policy import matches
from reviewstate.reviewers.presets import ALIASES, PRESETS, Preset
from reviewstate.reviewers.tree import Tree
from reviewstate.util.errors import InputError, ToolError
from reviewstate.util.run import find_program, require_program
from reviewstate.util.times import parse_seconds

SELF = "self"
# The format of an agent CLI's preset: a verdict, which its host knows how to ask for.
HOST = "host"
PLACEHOLDER = r"(?<!\$)\{([A-Za-z_]\w*)\}"
_PLACEHOLDERS = ("jobPath", "cwd", "diffPath", "briefPath", "files")
_VERDICTS = ("verdict", HOST)


class Reviewer(NamedTuple):
    """A preset, or a command from the user's config."""

    name: str
    command: list[str]
    format: str
    # Globs of the files that it takes; empty for all.
    files: list[str]
    scope: Scope
    seconds: float
    external: bool
    # Whether it may run the project's own code.
    trusted: bool
    # For a verdict: whether it takes follow-ups, and how large a diff it takes at once.
    incremental: bool
    max_bytes: int
    model: str = ""
    version: str = ""
    preset: Preset | None = None
    # For a test command: the globs of its JUnit reports, and whether an old failure blocks too.
    reports: tuple[str, ...] = ()
    must_pass: bool = False
    # It is a build, which runs before the others.
    builds: bool = False
    # The builds to run before it in a copy of the project.
    built_by: tuple["Reviewer", ...] = ()

    @property
    def gives_verdict(self) -> bool:
        """Whether it judges a diff, as opposed to a tool that checks files."""
        return self.format in _VERDICTS

    @property
    def lacks_trust(self) -> bool:
        """Whether it would run the code of a project that the user has not named."""
        return self.preset is not None and self.preset.runs_project_code and not self.trusted

    @property
    def is_given_files(self) -> bool:
        """Whether it checks the files that it is given, and not the whole project."""
        return "{files}" in self.command

    @property
    def is_given_diff(self) -> bool:
        """Whether its command names a file that describes the change."""
        return any("{diffPath}" in word or "{jobPath}" in word for word in self.command)

    @property
    def is_project_check(self) -> bool:
        """Whether it passes or fails the project as a whole, without being told what changed."""
        is_told = self.is_given_files or self.is_given_diff
        return self.format == "exit-code" and self.scope == "project" and not is_told

    @property
    def excuses_old_failures(self) -> bool:
        """Whether it is a check that blocks only for what a change broke."""
        return self.is_project_check and not self.must_pass

    @property
    def settings(self) -> list[str]:
        """The names of the files that may hold a preset's settings."""
        if self.preset is None:
            return []
        return [*self.preset.settings.split(), *(name for name, _ in self.preset.sections)]

    def takes(self, path: str, tree: Tree) -> bool:
        """Tell whether this file is of a kind that it reviews."""
        if not self.files or matches(path, self.files):
            return True
        if self.preset is None or not self.preset.shebang or posixpath.splitext(path)[1]:
            return False
        interpreters = "|".join(self.preset.shebang.split())
        return re.match(rf"#!.*\b({interpreters})\b", tree.text(path)[:200]) is not None

    def program(self, root: str | None = None, directory: str = "") -> str:
        """Find the program: in a trusted workspace `root`, its own copy for `directory` first."""
        name = self.command[0]
        if root and self.trusted and not self.gives_verdict:
            own = self.own_program(root, directory)
            if own:
                return own
        # One installed beside reviewstate is found even where PATH is bare.
        return require_program(name, os.path.dirname(sys.executable))

    def own_program(self, root: str, directory: str) -> str | None:
        """Find the project's own copy of the program."""
        name = self.command[0]
        if "/" in name:
            return find_program(os.path.join(root, os.path.expanduser(name)))
        names = [name]
        if self.preset and self.preset.preferred:
            names.insert(0, self.preset.preferred)
        places = (f"{place}/{each}" for place in own_directories(root, directory) for each in names)
        return next(filter(None, map(find_program, places)), None)


def reviewer_named(config: Config, name: str) -> Reviewer:
    """Look a reviewer up, or say what is wrong with its definition."""
    given = config.reviewer(name)
    reviewer = defined_by(name, given, config.trusts_project)
    if reviewer.builds and not (reviewer.command and reviewer.is_project_check):
        raise InputError(
            f'reviewer {name} builds, so it needs format = "exit-code" and a command for the '
            "whole project"
        )
    if reviewer.command:
        check_placeholders(name, reviewer.command)
        return reviewer
    if name in hosts.NAMES:
        return reviewer._replace(
            command=[name],
            format=HOST,
            external=given.external is not False,
            incremental=given.incremental is not False,
        )
    preset = PRESETS.get(ALIASES.get(name, name))
    if preset is None:
        known = ", ".join([*PRESETS, *hosts.NAMES, SELF])
        raise InputError(
            f"unknown reviewer {name!r}: use one of {known}, "
            f"or give it a command under [reviewers.{name}] in {config.path}"
        )
    return reviewer._replace(
        command=preset.command.split(),
        format=preset.format,
        files=reviewer.files or preset.files.split(),
        scope=given.scope or preset.scope,
        external=bool(given.external),
        preset=preset,
    )


def builds_of(config: Config, reviewer: Reviewer) -> tuple[Reviewer, ...]:
    """List the builds whose output a reviewer may read. For a build, those before it."""
    if reviewer.gives_verdict or reviewer.scope != "project":
        return ()
    if reviewer.preset and reviewer.preset.fixer:
        return ()
    names = [name for name in config.review.reviewers if config.reviewer(name).builds]
    if reviewer.name in names:
        names = names[: names.index(reviewer.name)]
    return tuple(reviewer_named(config, name) for name in names)


def defined_by(name: str, given: ReviewerSection, trusted: bool) -> Reviewer:
    """Make a reviewer of the user's table, with the defaults of its format."""
    is_verdict = given.format == "verdict"
    default_scope: Scope = "change" if is_verdict else "project"
    return Reviewer(
        name=name,
        command=list(given.command),
        format=given.format,
        files=list(given.files),
        scope=given.scope or default_scope,
        seconds=parse_seconds(given.timeout),
        external=is_verdict if given.external is None else given.external,
        trusted=trusted,
        incremental=is_verdict and bool(given.incremental),
        max_bytes=given.max_bytes,
        model=given.model,
        version=given.version,
        reports=tuple(given.reports),
        must_pass=given.must_pass,
        builds=given.builds,
    )


def why_unusable(config: Config, name: str) -> str | None:
    """Say if a reviewer's program is missing; raise if the reviewer is unknown or ill-defined."""
    try:
        if name != SELF:
            reviewer_named(config, name).program()
    except ToolError as error:
        return str(error)
    return None


def check_placeholders(name: str, command: list[str]) -> None:
    """Refuse a command with a placeholder that is unknown or misplaced."""
    for word in command:
        for found in re.findall(PLACEHOLDER, word):
            if found not in _PLACEHOLDERS:
                known = ", ".join(f"{{{each}}}" for each in _PLACEHOLDERS)
                raise InputError(
                    f"reviewer {name} has the unknown placeholder {{{found}}}: use {known}"
                )
            if found == "files" and word != "{files}":
                raise InputError(f"reviewer {name}: {{files}} must be an argument of its own")


def gives_verdict(config: Config, name: str) -> bool:
    """Tell whether the reviewer of this name judges a diff, as a model or the agent itself does."""
    return name == SELF or reviewer_named(config, name).gives_verdict
