"""Sharing a tool's work out among a repository's sub-projects, and running it in each."""

import os
import posixpath
import re
import shlex
import shutil
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from reviewstate.config import paths
from reviewstate.findings.finding import Finding, locate, relative_path
from reviewstate.reviewers import dependencies
from reviewstate.reviewers.command import filled_in, reviewer_environment
from reviewstate.reviewers.dependencies import parents
from reviewstate.reviewers.formats import Report, format_named
from reviewstate.reviewers.local.mirror import Redirect
from reviewstate.reviewers.presets import Preset
from reviewstate.reviewers.presets.plans import Plan, SubProject, as_given
from reviewstate.reviewers.spec import Reviewer
from reviewstate.reviewers.tree import Tree
from reviewstate.secrets.scan import redact
from reviewstate.util import files
from reviewstate.util.hashing import digest_json
from reviewstate.util.run import Completed, run
from reviewstate.util.strings import clean

# Projects in these are seldom meant to build, so they are checked only when they change.
_FIXTURE_OR_VENDORED = re.compile(
    r"(^|/)(_*fixtures_*|testdata|templates?|_*examples?|vendor|third_party|node_modules)(/|$)"
)

_FILES_PER_RUN = 500
_LONGEST_COMMAND = 200


class Task(NamedTuple):
    """One sub-project's share of a review."""

    directory: str
    plans: list[Plan]
    # The changed files in it that the tool takes.
    files: list[str]


def tasks_for(reviewer: Reviewer, tree: Tree, files: Sequence[str]) -> list[Task]:
    """Share out the changed `files`. A whole-project tool also runs where none has changed."""
    preset = reviewer.preset
    if preset is None:
        tasks = [Task("", as_given(SubProject(tree, ""), reviewer.command), list(files))]
        return [task for task in tasks if task.files or not reviewer.is_given_files]
    if reviewer.is_given_files:
        homes = {path: _nearest_home(preset, tree, path) for path in files}
        directories = {home for home in homes.values() if home is not None}
    else:
        directories = _sub_projects(preset, tree, files)
    plans = {
        each: preset.plan(SubProject(tree, each), reviewer.command) for each in sorted(directories)
    }
    shares: dict[str, list[str]] = {directory: [] for directory in plans if plans[directory]}
    for path in files:
        home = next((parent for parent in parents(path) if parent in shares), None)
        if home is not None:
            shares[home].append(path)
    return [
        Task(directory, plans[directory], share)
        for directory, share in shares.items()
        if share or not (reviewer.is_given_files or _FIXTURE_OR_VENDORED.search(directory))
    ]


def has_settings(preset: Preset, project: SubProject) -> bool:
    """Tell whether a directory holds settings for this tool."""
    if any(map(project.has, preset.settings.split())):
        return True
    return any(text in project.text(name) for name, text in preset.sections)


def _nearest_home(preset: Preset, tree: Tree, path: str) -> str | None:
    """The nearest directory with settings, or else with a manifest, or else the top."""
    projects = [SubProject(tree, parent) for parent in parents(path)]
    with_manifest = (
        project for project in projects if any(map(project.has, preset.manifests.split()))
    )
    if preset.stops_at_manifests:
        return next((project.directory for project in with_manifest), None)
    for project in projects:
        if has_settings(preset, project) and preset.plan(project, [preset.command]):
            return project.directory
    if preset.needs_settings:
        return None
    return next(with_manifest, projects[-1]).directory


def _sub_projects(preset: Preset, tree: Tree, files: Sequence[str]) -> set[str]:
    """All of them, since a change in one can break another that uses it."""
    names = {*preset.settings.split(), *preset.manifests.split(), *dict(preset.sections)}
    markers = [path for path in tree.versions if posixpath.basename(path) in names]
    one_in_each = {posixpath.dirname(path): path for path in (*markers, *files)}
    homes = {_nearest_home(preset, tree, path) for path in one_in_each.values()}
    return {home for home in homes if home is not None}


def program_for(reviewer: Reviewer, tree: Tree, task: Task) -> str:
    """Find the copy of the tool that belongs to a task."""
    if reviewer.preset and reviewer.is_given_files:
        return reviewer.program(tree.root, posixpath.dirname(task.files[0]))
    return reviewer.program(tree.root, task.directory)


class TaskRun:
    """One task. `values` fill the placeholders, and its `cwd` is the workspace or a mirror."""

    def __init__(
        self, reviewer: Reviewer, tree: Tree, task: Task, values: dict[str, str], deadline: float
    ) -> None:
        self.reviewer = reviewer
        self.tree = tree
        self.task = task
        self.deadline = deadline
        self.top = values["cwd"]
        self.cwd = os.path.join(self.top, task.directory).rstrip("/") or "/"
        self.redirect = Redirect(tree.root, self.top)
        self.format = format_named(reviewer.format)
        self.program = program_for(reviewer, tree, task)
        self.values = dict(values)
        preset = reviewer.preset
        keeps_cache = preset and "{cache}" in f"{task.plans[0].command} {preset.environment}"
        if keeps_cache and "cache" not in values:
            # Cargo goes by times, and would take what it built from a copy for the workspace's.
            side = f"{tree.name} {self.top == tree.root}"
            owner = (tree.root, task.directory, reviewer.name, side)
            self.values["cache"] = cache_directory(*owner)

    def first_that_works(self) -> tuple[Plan, Report]:
        """Try the plans in turn, until the tool accepts one's choice of files."""
        refused = []
        for plan in self.task.plans:
            report = self._run_plan(plan)
            # A syntax error has a line. What has none is about the choice of files.
            if not report.halted_by or all(finding.line for finding in report.findings):
                return plan, report
            refused.append((plan, report))
        return refused[0]

    def located(self, findings: list[Finding]) -> list[Finding]:
        """Give findings the paths and the words that they would have in the workspace."""
        findings = [
            each._replace(message=self.redirect.without_top(each.message)) for each in findings
        ]
        if self.reviewer.format == "exit-code":
            return [self._with_command(each) for each in findings]
        return [
            each._replace(file=self.redirect.through_link(each.file))
            for each in locate(findings, self.top, self.cwd)
        ]

    def own_findings(self, plan: Plan, report: Report) -> list[Finding]:
        """Locate a run's findings, less those that the project's own run would not come to."""
        findings = [
            each
            for each in self.located(report.findings)
            if not (each.file and plan.skips(self._from_here(each.file)))
        ]
        preset = self.reviewer.preset
        if preset is None or not preset.fixer:
            return findings
        return [self._with_fix(each, preset.fixer) for each in findings]

    def _with_fix(self, finding: Finding, fixer: str) -> Finding:
        """Add the command that formats a finding's file."""
        command = f"{fixer} {shlex.quote(self._from_here(finding.file))}"
        where = f" in {self.task.directory}" if self.task.directory else ""
        return finding._replace(message=f"{finding.message} Run `{command}`{where}.")

    def run_whole(self, extend: Callable[[dict[str, str]], dict[str, str]]) -> Completed:
        """Run the command as it is given, with an environment that `extend` has added to."""
        return self._run(self.task.plans[0].command, [], merged=True, extend=extend)

    def covered(self, plan: Plan, report: Report, files: Sequence[str]) -> set[str]:
        """Tell which of the changed `files` a run has checked."""
        found = self.task.files
        if report.checked is not None:
            # Resolving a path is slow, and a whole project has thousands.
            changed = {clean(posixpath.basename(path)) for path in files}
            likely = [each for each in report.checked if clean(posixpath.basename(each)) in changed]
            checked = {clean(relative_path(path, self.top, self.cwd)) for path in likely}
            found = [path for path in files if clean(path) in checked]
        found = [path for path in found if plan.checks(self._from_here(path))]
        found = [path for path in found if not plan.skips(self._from_here(path))]
        covered = {path for path in found if not self._is_muted(path, report.muted)}
        if self.reviewer.is_given_files:
            return covered
        # No tool lists its settings or its lock file, though it goes by them.
        names = (*self.reviewer.settings, *self.reviewer.files)
        return covered | {path for path in self.task.files if posixpath.basename(path) in names}

    def _is_muted(self, path: str, patterns: Sequence[str]) -> bool:
        spellings = (path, self._from_here(path))
        try:
            return any(re.search(pattern, each) for pattern in patterns for each in spellings)
        except re.error:  # another language's dialect
            return True

    def _run_plan(self, plan: Plan) -> Report:
        if not self.reviewer.is_given_files:
            report = self._read(plan.command, [])
            return report._replace(checked=self._checked(report, []))
        prefix = self.reviewer.preset.path_prefix if self.reviewer.preset else ""
        names = [
            prefix + path for path in map(self._from_here, self.task.files) if not plan.skips(path)
        ]
        findings: list[Finding] = []
        accepted: tuple[Finding, ...] = ()
        checked: list[str] = []
        for start in range(0, len(names), _FILES_PER_RUN):
            batch = names[start : start + _FILES_PER_RUN]
            report = self._read(plan.command, batch)
            findings += report.findings
            accepted += report.accepted
            listed = self._checked(report, batch)
            checked += batch if listed is None else listed
        return Report(findings, checked, accepted=accepted)

    def _checked(self, report: Report, batch: list[str]) -> list[str] | None:
        preset = self.reviewer.preset
        # Only a pass needs to say what it covers.
        if preset is None or not preset.lister or self.tree.name == "before":
            return report.checked
        spelled = {finding.file for finding in report.findings}
        if batch and {relative_path(file, self.cwd, self.cwd) for file in spelled} >= set(batch):
            return batch
        listed = self._run(shlex.split(preset.lister), batch, merged=False)
        names = [line.removeprefix("  - ") for line in os.fsdecode(listed.stdout).splitlines()]
        return names + [name for name in batch if clean(name) != name]

    def _read(self, command: list[str], names: list[str]) -> Report:
        result = self._run(command, names, self.format.MERGED)
        report = f"{self.values.get('scratch')}/report"
        if "{scratch}/report" in command and os.path.exists(report):
            result = result._replace(stdout=files.read_bytes(report))
            os.unlink(report)
        return self.format.read(result)

    def _run(
        self,
        command: list[str],
        names: list[str],
        merged: bool,
        extend: Callable[[dict[str, str]], dict[str, str]] = dict,
    ) -> Completed:
        words = list(command)
        if words[0] == self.reviewer.command[0]:
            words[0] = self.program
        if self.reviewer.preset is None:
            words = [self.redirect.word(word) for word in words]
        seconds = max(0.0, self.deadline - time.monotonic())
        argv = filled_in(words, names, self.values)
        return run(argv, self.cwd, extend(self._environment()), seconds, merged=merged)

    def _environment(self) -> dict[str, str]:
        reviewer = self.reviewer
        env = reviewer_environment(NO_COLOR="1", PYTHONDONTWRITEBYTECODE="1", PWD=self.cwd)
        for name, value in reviewer.preset.environment if reviewer.preset else ():
            env[name] = value.format(**self.values)
        own = []
        if reviewer.trusted:
            own = dependencies.own_directories(self.tree.root, self.task.directory)
        env["PATH"] = ":".join([*own, env["PATH"]])
        if reviewer.scope == "file":
            return env
        return self.redirect.environment(env)

    def _with_command(self, failure: Finding) -> Finding:
        """Name the check and its command in a failure, so that the agent can run it again."""
        command = redact(shlex.join(self.reviewer.command))
        subject = f"`{command}`" if len(command) <= _LONGEST_COMMAND else "It"
        return failure._replace(rule=self.reviewer.name, message=f"{subject} {failure.message}")

    def _from_here(self, path: str) -> str:
        return posixpath.relpath(path, self.task.directory or ".")


def cache_directory(*owner: str) -> str:
    """Return the private directory of this owner, and mark it as used."""
    directory = os.path.join(_caches_directory(), digest_json(owner)[:24])
    files.make_private_directory(directory)
    os.utime(directory)
    return directory


def remove_unused_caches(cutoff: int) -> None:
    """Remove those that were last used before this time."""
    if not os.path.isdir(_caches_directory()):
        return
    with os.scandir(_caches_directory()) as entries:
        for entry in entries:
            if entry.stat(follow_symlinks=False).st_mtime_ns // 10**6 <= cutoff:
                shutil.rmtree(entry.path, ignore_errors=True)


def _caches_directory() -> str:
    return os.path.join(paths.user_directory("cache"), "tools")
