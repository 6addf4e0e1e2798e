"""Running a local tool on one tree."""

import contextlib
import os
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reviewstate.config import paths
from reviewstate.findings.finding import Finding, to_stored
from reviewstate.findings.sarif import TOOL_ERROR
from reviewstate.reviewers import dependencies
from reviewstate.reviewers.command import JOB_FILES, write_job_files
from reviewstate.reviewers.formats import Report, finding_at
from reviewstate.reviewers.local.mirror import Depth, mirrored
from reviewstate.reviewers.local.task import Task, TaskRun, cache_directory, program_for, tasks_for
from reviewstate.reviewers.presets.plans import Plan
from reviewstate.reviewers.spec import Reviewer
from reviewstate.reviewers.tree import Tree
from reviewstate.reviewers.verdict import brief, new_job_id
from reviewstate.secrets.scan import redact
from reviewstate.util import files
from reviewstate.util.errors import ToolError
from reviewstate.util.jsontext import Object
from reviewstate.util.run import scratch_directory
from reviewstate.util.strings import one_line
from reviewstate.vcs.patch import FileChange
from reviewstate.vcs.snapshots import take_for_review


class Scan(NamedTuple):
    """All that a tool found in a tree."""

    findings: list[Finding]
    # Those of the given files that it checked.
    covered: list[str]
    # The sub-projects in which it gave up at an error.
    halted: list[str]
    # The first of those errors, for the person.
    halted_at: str = ""
    # What the project's own list of old findings kept the tool from reporting.
    accepted: tuple[Finding, ...] = ()

    def to_json(self) -> Object:
        """Return the scan as the cache stores it."""
        findings = {"findings": to_stored(self.findings), "accepted": to_stored(self.accepted)}
        return self._asdict() | findings


class Tool:
    """A local reviewer, set to work on the changed `files` of a tree."""

    def __init__(self, reviewer: Reviewer, tree: Tree, files: Sequence[str]) -> None:
        self.reviewer = reviewer
        self.tree = tree
        self.files = list(files)
        if reviewer.is_given_files:
            self.files = list(filter(tree.is_file, files))
        self.tasks = [task for task in tasks_for(reviewer, tree, self.files) if self._can_run(task)]

    def program(self, task: Task) -> str:
        """Find the copy of the tool that belongs to a task."""
        return program_for(self.reviewer, self.tree, task)

    def scan(self, deadline: float, changes: Sequence[FileChange] = (), level: str = "") -> Scan:
        """Run the tool in each sub-project. `changes` are for a command that asks for the diff."""
        deadline = min(deadline, time.monotonic() + self.reviewer.seconds)
        findings: Counter[Finding] = Counter()
        covered: set[str] = set()
        halted = []
        errors = []
        accepted = []
        with (
            self.directory() as top,
            self._placeholders(top, changes, level) as values,
            watched(self.reviewer, self.tree.root, top),
        ):
            build_copy(self.reviewer, self.tree, top, deadline)
            for task in self.tasks:
                running = TaskRun(self.reviewer, self.tree, task, values, deadline)
                plan, report = self._run_task(running)
                accepted += running.located(list(report.accepted))
                # A file of two sub-projects is reported by both.
                findings |= Counter(running.own_findings(plan, report))
                if report.halted_by:
                    halted.append(task.directory)
                    errors += running.located([report.halted_by])
                else:
                    covered |= running.covered(plan, report, self.files)
        self._let_the_clock_tick()
        checked = sorted(covered.intersection(self.files))
        halted_at = _in_words(errors[0]) if errors else ""
        return Scan(list(findings.elements()), checked, halted, halted_at, tuple(accepted))

    def _run_task(self, running: TaskRun) -> tuple[Plan, Report]:
        """Run one task. An error where nothing has changed does not cost the others' results."""
        try:
            return running.first_that_works()
        except ToolError as error:
            if running.task.files or not any(task.files for task in self.tasks):
                raise
            message = f"in {running.task.directory or 'the top directory'}, {error}"
            failure = finding_at("", None, TOOL_ERROR, message)
            return running.task.plans[0], Report([failure], halted_by=failure)

    def _can_run(self, task: Task) -> bool:
        """Whether the tool is installed for a task. Where files have changed, it must be."""
        try:
            self.program(task)
        except ToolError:
            if task.files or self.reviewer.preset is None:
                raise
            return False
        return True

    def directory(self) -> contextlib.AbstractContextManager[str]:
        """Yield where to run: the workspace itself where that will do, and otherwise a mirror."""
        depth = self._mirror_depth()
        if depth is None:
            return contextlib.nullcontext(self.tree.root)
        return mirrored(self.tree, depth, self.files)

    def _mirror_depth(self) -> Depth | None:
        reviewer, tree = self.reviewer, self.tree
        if not self.tasks:
            return None
        if any(plan.writes for task in self.tasks for plan in task.plans):
            return Depth.BUILD
        writes = any(is_writer(each, tree.root) for each in (reviewer, *reviewer.built_by))
        if not (writes or tree.replaced or self._borrows_packages()):
            return None
        if reviewer.builds or reviewer.built_by:
            return Depth.BUILD
        if writes or self._borrows_packages():
            return Depth.SOURCES
        if reviewer.scope == "file" and reviewer.is_given_files:
            return Depth.FILES
        return Depth.SOURCES

    def _borrows_packages(self) -> bool:
        """Node looks for packages only beside the code, so a worktree must be copied to get any."""
        preset = self.reviewer.preset
        if preset and "*.js" not in preset.files.split():
            return False
        return bool(dependencies.borrowed_packages(self.tree.workspace))

    @contextlib.contextmanager
    def _placeholders(
        self, top: str, changes: Sequence[FileChange], level: str
    ) -> Iterator[dict[str, str]]:
        """Yield the placeholders' values, with the scratch files that they name."""
        if self.reviewer.preset and self.reviewer.preset.caches_paths and top != self.tree.root:
            with scratch_directory() as scratch:
                yield {"cwd": top, "cache": scratch}
            return
        words = [word for task in self.tasks for word in task.plans[0].command]
        if not any(name in word for word in words for name in (*JOB_FILES, "{scratch}")):
            yield {"cwd": top}
            return
        with scratch_directory() as scratch:
            job_id = new_job_id()
            facts = {"job_id": job_id, "level": level}
            values = write_job_files(scratch, top, changes, brief(level, job_id), facts)
            yield values | {"cwd": top, "scratch": scratch}

    def _let_the_clock_tick(self) -> None:
        """Wait out the second of the last edit, or the tool's cache could miss the next one."""
        if not (self.reviewer.preset and self.reviewer.preset.coarse_times):
            return
        on_disk = filter(os.path.isfile, (f"{self.tree.root}/{path}" for path in self.files))
        newest = int(max(map(os.path.getmtime, on_disk), default=0))
        if newest == int(time.time()):
            time.sleep(max(0, newest + 1.02 - time.time()))


def build_copy(reviewer: Reviewer, tree: Tree, top: str, deadline: float) -> None:
    """Run the builds that a reviewer needs, if `top` is a copy. The workspace is built already."""
    if top == tree.root:
        return
    for build in reviewer.built_by:
        (task,) = tasks_for(build, tree, [])
        done = TaskRun(build, tree, task, {"cwd": top}, deadline).run_whole(dict)
        if done.code:
            raise ToolError(f"{build.name} failed in a copy of the project ({done.complaint})")


def _in_words(error: Finding) -> str:
    text = ": ".join(filter(None, (error.place, error.message)))
    return one_line(redact(text), 400)


def is_writer(reviewer: Reviewer, root: str) -> bool:
    """Tell whether this check's last run in the project changed files that git does not ignore."""
    return reviewer.format == "exit-code" and os.path.exists(_writer_flag(reviewer, root))


@contextlib.contextmanager
def watched(reviewer: Reviewer, root: str, top: str) -> Iterator[None]:
    """Note whether a check changes the files at `top`: the workspace `root`, or its mirror."""
    if reviewer.format != "exit-code" or (top != root and not is_writer(reviewer, root)):
        yield
        return
    before = take_for_review(top, {}, filtered=False)
    yield
    if take_for_review(top, before.files, filtered=False).same_as(before):
        with contextlib.suppress(FileNotFoundError):
            os.unlink(_writer_flag(reviewer, root))
    else:
        files.write_bytes(_writer_flag(reviewer, root), b"")


def _writer_flag(reviewer: Reviewer, root: str) -> str:
    return f"{cache_directory(paths.project_of(root), *reviewer.command)}/writes"
