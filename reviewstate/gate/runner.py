"""Running one reviewer on one change."""

import json
import os
import re
import stat
import time
from typing import NamedTuple

from reviewstate.core.errors import InputError, ToolError
from reviewstate.core.files.patch import FileChange, render
from reviewstate.core.review.findings import Finding
from reviewstate.core.review.sarif import read_sarif
from reviewstate.core.review.verdict import brief, read_verdict
from reviewstate.core.text import jsontext
from reviewstate.core.text.strings import decode
from reviewstate.gate.changed_lines import on_changed_lines
from reviewstate.gate.reviewers import PLACEHOLDER, Reviewer
from reviewstate.hosts import inherited_variables, load_host
from reviewstate.hosts.base import REVIEWER_VARIABLE
from reviewstate.hosts.reviewer import Assignment
from reviewstate.system import files, paths
from reviewstate.system.fingerprints import locate
from reviewstate.system.run import Result, environment, run
from reviewstate.system.scratch import scratch_directory

_FILES_PER_RUN = 500


class Job(NamedTuple):
    # Where the reviewed files are on disk.
    directory: str
    project: str
    changes: list[FileChange]
    identity: str
    level: str
    # The store to keep reviewers out of, if it is not in the usual place.
    database: str | None = None


def new_job_id() -> str:
    return os.urandom(16).hex()


def run_reviewer(reviewer: Reviewer, job: Job, deadline: float) -> list[Finding]:
    with scratch_directory() as scratch:
        review = _Run(reviewer, job, scratch, min(deadline, time.monotonic() + reviewer.seconds))
        return review.lint() if reviewer.format == "sarif" else review.judge()


class _Run:
    def __init__(self, reviewer: Reviewer, job: Job, scratch: str, deadline: float) -> None:
        self.reviewer, self.job, self.scratch, self.deadline = reviewer, job, scratch, deadline
        self.id, self.diff = new_job_id(), render(job.changes)
        self.brief = f"{brief(job.level, self.id)}\n\nThe files are in {job.directory}."
        diff_path = self._write("change.diff", self.diff)
        names = list(dict.fromkeys(change.path for change in job.changes))
        facts = {"job_id": self.id, "level": job.level, "files": names, "diff_path": diff_path}
        self.values = {
            "cwd": job.directory,
            "diffPath": diff_path,
            "briefPath": self._write("brief.txt", os.fsencode(self.brief)),
            "jobPath": self._write("job.json", json.dumps(facts).encode()),
        }

    def judge(self) -> list[Finding]:
        # Hosts refuse a prompt that is not UTF-8.
        diff = self.diff.decode(errors="replace")
        assignment = Assignment(
            root=self.job.directory,
            project=self.job.project,
            database=paths.database_path(self.job.database),
            scratch=self.scratch,
            brief=brief(self.job.level, self.id),
            diff=diff,
        )
        if self.reviewer.format == "host":
            host = load_host(self.reviewer.name)
            argv, cwd, env, prompt = host.reviewer.invocation(assignment)
            argv += ["--model", self.reviewer.model] if self.reviewer.model else []
            result = self._run(argv, cwd, prompt.encode(errors="replace"), **env)
            answer = host.reviewer.answer(decode(result.stdout))
        else:
            stdin = assignment.prompt(self.job.directory).encode(errors="replace")
            result = self._run(self._command(self._files()), self.job.directory, stdin)
            answer = decode(result.stdout)
        try:
            findings = read_verdict(answer, self.id)
        except InputError as error:
            raise ToolError(result.complaint if result.code else str(error)) from None
        if result.code and not any(finding.blocks for finding in findings):
            raise ToolError(f"it said pass, but failed ({result.complaint})")
        return locate(findings, self.job.directory)

    def lint(self) -> list[Finding]:
        names = self._files() if "{files}" in self.reviewer.command else [""]
        findings: list[Finding] = []
        for start in range(0, len(names), _FILES_PER_RUN):
            command = self._command(names[start : start + _FILES_PER_RUN])
            findings += _sarif(self._run(command, self.job.directory, b""))
        return on_changed_lines(locate(findings, self.job.directory), self.job.changes)

    def _files(self) -> list[str]:
        names = [
            change.path
            for change in self.job.changes
            if change.new and stat.S_ISREG(change.new.mode)
            if change.path.endswith(self.reviewer.suffixes or "")
        ]
        # A name must not pass for an option, or for a file of options.
        return [f"./{name}" if name.startswith(("-", "@")) else name for name in names]

    def _command(self, names: list[str]) -> list[str]:
        argv = []
        for word in self.reviewer.command:
            if word == "{files}":
                argv += names
            else:
                argv.append(re.sub(PLACEHOLDER, lambda found: self.values[found[1]], word))
        return argv

    def _run(self, argv: list[str], cwd: str, stdin: bytes, **extra: str) -> Result:
        env = environment(**{REVIEWER_VARIABLE: "1"}, **extra)
        for name in (*inherited_variables(), "REVIEWSTATE_SESSION", "RUFF_OUTPUT_FILE"):
            env.pop(name, None)
        seconds = max(0.0, self.deadline - time.monotonic())
        return run([self.reviewer.program(), *argv[1:]], cwd, env, seconds, stdin)

    def _write(self, name: str, data: bytes) -> str:
        path = os.path.join(self.scratch, name)
        files.create_private(path)
        with open(path, "wb") as file:
            file.write(data)
        return path


def _sarif(result: Result) -> list[Finding]:
    try:
        findings = read_sarif(jsontext.parse_object(result.stdout, "its output"))
    except InputError as error:
        raise ToolError(result.complaint if result.code else str(error)) from None
    # Linters exit 1, some 2 or more, for findings; a failure without any is no clean result.
    if result.code and not findings:
        raise ToolError(f"it found nothing, but failed (exit {result.code})")
    return findings
