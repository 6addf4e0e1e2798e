"""Running a local tool on one tree."""

import contextlib
import os
import posixpath
import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reviewstate.core.errors import ToolError
from reviewstate.core.files.patch import FileChange
from reviewstate.core.review.findings import Finding
from reviewstate.core.review.verdict import new_job_id
from reviewstate.core.text.strings import clean
from reviewstate.reviewers import dependencies
from reviewstate.reviewers.command import (
    JOB_FILES,
    filled_in,
    reviewer_environment,
    write_job_files,
)
from reviewstate.reviewers.formats import format_named
from reviewstate.reviewers.formats.report import Report
from reviewstate.reviewers.mirror import Depth, mirrored
from reviewstate.reviewers.plans import Plan
from reviewstate.reviewers.sites import Task, tasks_for
from reviewstate.reviewers.spec import Reviewer
from reviewstate.reviewers.tree import Tree
from reviewstate.system import paths, tool_caches
from reviewstate.system.fingerprints import locate, relative_path
from reviewstate.system.run import Result, run
from reviewstate.system.scratch import scratch_directory

_FILES_PER_RUN = 500
_SEARCH_PATHS = ("PYTHONPATH", "MYPYPATH", "NODE_PATH")


class Scan(NamedTuple):
    """All that a tool found in a tree."""

    findings: list[Finding]
    # Those of the given files that it checked.
    covered: list[str]
    # The sub-projects in which it gave up at an error.
    halted: list[str]


class Tool:
    """A local reviewer, set to work on the changed `files` of a tree."""

    def __init__(self, reviewer: Reviewer, tree: Tree, files: Sequence[str]) -> None:
        self.reviewer = reviewer
        self.tree = tree
        self.files = list(files)
        if reviewer.is_given_files:
            self.files = list(filter(tree.is_file, files))
        self.format = format_named(reviewer.format)
        self.tasks = [task for task in tasks_for(reviewer, tree, self.files) if self._can_run(task)]

    def program(self, task: Task) -> str:
        """Find the copy of the tool that belongs to a task."""
        return self.reviewer.program(self.tree.root, self._start(task))

    def scan(self, deadline: float, changes: Sequence[FileChange] = (), level: str = "") -> Scan:
        """Run the tool in each sub-project. `changes` are for a command that asks for the diff."""
        deadline = min(deadline, time.monotonic() + self.reviewer.seconds)
        findings: Counter[Finding] = Counter()
        covered: set[str] = set()
        halted = []
        with self._directory() as top, self._job_files(top, changes, level) as values:
            for task in self.tasks:
                running = _Running(self, task, top, values, deadline)
                plan, report = running.first_that_works()
                # A file of two sub-projects is reported by both.
                findings |= Counter(running.located(report.findings))
                if report.halted:
                    halted.append(task.directory)
                else:
                    covered |= running.covered(plan, report)
        self._let_the_clock_tick()
        return Scan(list(findings.elements()), sorted(covered.intersection(self.files)), halted)

    def _start(self, task: Task) -> str:
        if self.reviewer.preset and self.reviewer.is_given_files:
            return posixpath.dirname(task.files[0])
        return task.directory

    def _can_run(self, task: Task) -> bool:
        """A sub-project that has not changed need not have the tool installed."""
        try:
            self.program(task)
        except ToolError:
            if task.files or self.reviewer.preset is None:
                raise
            return False
        return True

    @contextlib.contextmanager
    def _directory(self) -> Iterator[str]:
        depth = Depth.SOURCES
        if any(plan.writes for task in self.tasks for plan in task.plans):
            depth = Depth.BUILD
        elif not self.tasks or not self.tree.replaced:
            yield self.tree.root
            return
        elif self.reviewer.scope == "file" and self.reviewer.is_given_files:
            depth = Depth.FILES
        with mirrored(self.tree, depth, self.files) as top:
            yield top

    @contextlib.contextmanager
    def _job_files(
        self, top: str, changes: Sequence[FileChange], level: str
    ) -> Iterator[dict[str, str]]:
        words = [word for task in self.tasks for word in task.plans[0].command]
        if not any(name in word for word in words for name in (*JOB_FILES, "{scratch}")):
            yield {"cwd": top}
            return
        with scratch_directory() as scratch:
            values = write_job_files(scratch, top, changes, level, new_job_id())
            yield values | {"cwd": top, "scratch": scratch}

    def _let_the_clock_tick(self) -> None:
        """An edit in the same second as the last one, and of the same size, would go unseen."""
        if not (self.reviewer.preset and self.reviewer.preset.coarse_times):
            return
        on_disk = filter(os.path.isfile, (f"{self.tree.root}/{path}" for path in self.files))
        newest = int(max(map(os.path.getmtime, on_disk), default=0))
        if newest == int(time.time()):
            time.sleep(max(0, newest + 1.02 - time.time()))


class _Running:
    """One task, in the workspace or in its mirror at `top`."""

    def __init__(
        self, tool: Tool, task: Task, top: str, values: dict[str, str], deadline: float
    ) -> None:
        self.tool = tool
        self.task = task
        self.top = top
        self.root = tool.tree.root
        self.cwd = os.path.join(top, task.directory).rstrip("/") or "/"
        self.deadline = deadline
        self.program = tool.program(task)
        self.values = dict(values)
        preset = tool.reviewer.preset
        if preset and "{cache}" in f"{task.plans[0].command} {preset.environment}":
            owner = (self.root, task.directory, tool.reviewer.name, tool.tree.name)
            self.values["cache"] = tool_caches.directory_for(*owner)

    def first_that_works(self) -> tuple[Plan, Report]:
        first = self.task.plans[0], self._run_plan(self.task.plans[0])
        # A syntax error has a line. What has none is about the choice of files.
        if not first[1].halted or all(finding.line for finding in first[1].findings):
            return first
        for plan in self.task.plans[1:]:
            report = self._run_plan(plan)
            if not report.halted or all(finding.line for finding in report.findings):
                return plan, report
        return first

    def located(self, findings: list[Finding]) -> list[Finding]:
        """Give findings the paths and the words that they would have in the workspace."""
        if self.tool.reviewer.format == "exit-code":
            return [each._replace(rule=self.tool.reviewer.name) for each in findings]
        findings = [each._replace(message=self._without_top(each.message)) for each in findings]
        return [
            each._replace(file=self._through_link(each.file))
            for each in locate(findings, self.top, self.cwd)
        ]

    def covered(self, plan: Plan, report: Report) -> set[str]:
        if report.checked is None:
            return {path for path in self.task.files if plan.checks(self._from_here(path))}
        checked = {clean(relative_path(path, self.top, self.cwd)) for path in report.checked}
        return {path for path in self.tool.files if clean(path) in checked}

    def _run_plan(self, plan: Plan) -> Report:
        if not self.tool.reviewer.is_given_files:
            return self._read(plan.command, [])
        names = [self._from_here(path) for path in self.task.files]
        findings: list[Finding] = []
        checked: list[str] = []
        for start in range(0, len(names), _FILES_PER_RUN):
            batch = names[start : start + _FILES_PER_RUN]
            report = self._read(plan.command, batch)
            findings += report.findings
            checked += self._checked(report, batch)
        return Report(findings, checked)

    def _checked(self, report: Report, batch: list[str]) -> list[str]:
        if report.checked is not None:
            return report.checked
        preset = self.tool.reviewer.preset
        # Only a pass needs to say what it covers.
        if preset is None or not preset.lister or self.tool.tree.name == "before":
            return batch
        listed = self._run([self.program, *preset.lister.split()], batch, merged=False)
        names = os.fsdecode(listed.stdout).splitlines()
        return names + [name for name in batch if clean(name) != name]

    def _read(self, command: list[str], names: list[str]) -> Report:
        return self.tool.format.read(self._run(command, names, self.tool.format.MERGED))

    def _run(self, command: list[str], names: list[str], merged: bool) -> Result:
        words = [self.program, *command[1:]]
        if self.tool.reviewer.preset is None:
            words = [self._in_mirror(word) for word in words]
        seconds = max(0.0, self.deadline - time.monotonic())
        argv = filled_in(words, names, self.values)
        return run(argv, self.cwd, self._environment(), seconds, merged=merged)

    def _environment(self) -> dict[str, str]:
        reviewer = self.tool.reviewer
        env = reviewer_environment(NO_COLOR="1", PYTHONDONTWRITEBYTECODE="1", PWD=self.cwd)
        for name, value in reviewer.preset.environment if reviewer.preset else ():
            env[name] = value.format(**self.values)
        own = []
        if reviewer.trusted:
            own = dependencies.own_directories(self.root, self.task.directory)
        env["PATH"] = ":".join([*own, env["PATH"]])
        if self.top == paths.project_of(self.root) or reviewer.scope == "file":
            return env
        # An editable install leads to the main checkout's code, which is not the code to check.
        for name in filter(env.__contains__, _SEARCH_PATHS):
            env[name] = ":".join(map(self._in_mirror, env[name].split(":")))
        places = [os.path.dirname(self.program), *env["PATH"].split(":")]
        environments = filter(dependencies.is_environment, map(os.path.dirname, places))
        sources = [path for each in environments for path in dependencies.editable_paths(each)]
        moved = [self._in_mirror(path) for path in sources if self._in_mirror(path) != path]
        if moved:
            env["PYTHONPATH"] = ":".join(
                dict.fromkeys([*env.get("PYTHONPATH", "").split(":"), *moved])
            )
            env["PYTHONPATH"] = env["PYTHONPATH"].strip(":")
        return env

    def _in_mirror(self, word: str) -> str:
        """Redirect a path into the project's own code. Its packages stay where they are."""
        if not os.path.isabs(word) or "/node_modules/" in word:
            return word
        if dependencies.is_environment(os.path.dirname(os.path.dirname(word))):
            return word
        real = os.path.realpath(word)
        for top in (self.root, paths.project_of(self.root)):
            if paths.is_inside(real, top):
                moved = os.path.normpath(os.path.join(self.top, os.path.relpath(real, top)))
                return moved if os.path.exists(moved) else word
        return word

    def _from_here(self, path: str) -> str:
        return posixpath.relpath(path, self.task.directory or ".")

    def _without_top(self, message: str) -> str:
        tops = "|".join(re.escape(top) for top in (self.top, self.root))
        return re.sub(f"({tops})/", "", message)

    def _through_link(self, file: str) -> str:
        """A package that the mirror only links to has the same path on both sides."""
        if not file.startswith(f"{self.root}/"):
            return file
        inside = os.path.relpath(file, self.root)
        if os.path.realpath(f"{self.top}/{inside}") == file:
            return inside
        return file
