"""Running one reviewer on one change."""

import json
import os
import re
import stat
import time

from reviewstate.core.files.patch import render
from reviewstate.core.review.findings import Finding
from reviewstate.core.review.verdict import brief, new_job_id
from reviewstate.hosts import inherited_variables, load_host
from reviewstate.hosts.base import REVIEWER_VARIABLE
from reviewstate.hosts.reviewer import Assignment
from reviewstate.reviewers.changed_lines import on_changed_lines
from reviewstate.reviewers.formats import READERS, verdict
from reviewstate.reviewers.job import Job
from reviewstate.reviewers.spec import HOST, PLACEHOLDER, Reviewer
from reviewstate.system import files, paths
from reviewstate.system.fingerprints import locate
from reviewstate.system.run import Result, environment, run
from reviewstate.system.scratch import scratch_directory

_FILES_PER_RUN = 500


def run_reviewer(reviewer: Reviewer, job: Job, deadline: float) -> list[Finding]:
    """Return what a reviewer finds in a job, or raise if it gives no usable answer in time."""
    deadline = min(deadline, time.monotonic() + reviewer.seconds)
    with scratch_directory() as scratch:
        running = _Run(reviewer, job, scratch, deadline)
        if reviewer.format in READERS:
            return running.lint()
        return locate(running.ask(), job.directory)


class _Run:
    def __init__(self, reviewer: Reviewer, job: Job, scratch: str, deadline: float) -> None:
        self.reviewer = reviewer
        self.job = job
        self.scratch = scratch
        self.deadline = deadline
        self.id = new_job_id()
        self.diff = render(job.changes)
        self.brief = brief(job.level, self.id)
        diff_path = self._write("change.diff", self.diff)
        facts = {"job_id": self.id, "level": job.level, "files": job.paths, "diff_path": diff_path}
        placed_brief = f"{self.brief}\n\nThe files are in {job.directory}."
        self.values = {
            "cwd": job.directory,
            "diffPath": diff_path,
            "briefPath": self._write("brief.txt", os.fsencode(placed_brief)),
            "jobPath": self._write("job.json", json.dumps(facts).encode()),
        }

    def ask(self) -> list[Finding]:
        assignment = Assignment(
            root=self.job.directory,
            project=self.job.project,
            database=paths.database_path(self.job.database),
            scratch=self.scratch,
            brief=self.brief,
            # Hosts refuse a prompt that is not UTF-8.
            diff=self.diff.decode(errors="replace"),
        )
        if self.reviewer.format == HOST:
            return self._ask_host(assignment)
        prompt = assignment.prompt(self.job.directory)
        result = self._run(self._command(self._files()), self.job.directory, prompt)
        return verdict.read(result, result.stdout.decode(errors="replace"), self.id)

    def lint(self) -> list[Finding]:
        batches: list[list[str]] = [[]]
        if "{files}" in self.reviewer.command:
            names = self._files()
            batches = [names[n : n + _FILES_PER_RUN] for n in range(0, len(names), _FILES_PER_RUN)]
        findings: list[Finding] = []
        for batch in batches:
            result = self._run(self._command(batch), self.job.directory)
            findings += READERS[self.reviewer.format](result)
        return on_changed_lines(locate(findings, self.job.directory), self.job.changes)

    def _ask_host(self, assignment: Assignment) -> list[Finding]:
        host = load_host(self.reviewer.name)
        argv, cwd, env, prompt = host.reviewer.invocation(assignment)
        if self.reviewer.model:
            argv += ["--model", self.reviewer.model]
        result = self._run(argv, cwd, prompt, **env)
        answer = host.reviewer.answer(result.stdout.decode(errors="replace"))
        return verdict.read(result, answer, self.id)

    def _files(self) -> list[str]:
        return [
            _as_argument(change.path)
            for change in self.job.changes
            if change.new and stat.S_ISREG(change.new.mode)
            if change.path.endswith(self.reviewer.suffixes or "")
        ]

    def _command(self, names: list[str]) -> list[str]:
        argv = []
        for word in self.reviewer.command:
            if word == "{files}":
                argv += names
            else:
                argv.append(re.sub(PLACEHOLDER, lambda found: self.values[found[1]], word))
        return argv

    def _run(self, argv: list[str], cwd: str, stdin: str = "", **extra: str) -> Result:
        env = environment(**{REVIEWER_VARIABLE: "1"}, **extra)
        for name in (*inherited_variables(), "REVIEWSTATE_SESSION", "RUFF_OUTPUT_FILE"):
            env.pop(name, None)
        seconds = max(0.0, self.deadline - time.monotonic())
        argv = [self.reviewer.program(), *argv[1:]]
        return run(argv, cwd, env, seconds, stdin.encode(errors="replace"))

    def _write(self, name: str, data: bytes) -> str:
        path = os.path.join(self.scratch, name)
        files.create_private(path)
        with open(path, "wb") as file:
            file.write(data)
        return path


def _as_argument(name: str) -> str:
    """A name must not pass for an option, or for a file of options."""
    if name.startswith(("-", "@")):
        return f"./{name}"
    return name
