"""Asking a model, or a command of the user's, for a verdict on a diff."""

import stat
import time

from reviewstate.core.errors import InputError
from reviewstate.core.files.patch import render
from reviewstate.core.review.findings import Finding
from reviewstate.core.review.verdict import brief, new_job_id
from reviewstate.hosts import load_host
from reviewstate.hosts.reviewer import Assignment
from reviewstate.reviewers.command import filled_in, reviewer_environment, write_job_files
from reviewstate.reviewers.formats import verdict
from reviewstate.reviewers.job import Job
from reviewstate.reviewers.spec import HOST, Reviewer
from reviewstate.system import paths
from reviewstate.system.fingerprints import locate
from reviewstate.system.run import Result, run
from reviewstate.system.scratch import scratch_directory


def ask(reviewer: Reviewer, job: Job, deadline: float) -> list[Finding]:
    """Return what a reviewer finds in a job, or raise if it gives no usable answer in time."""
    job_id = new_job_id()

    def call(argv: list[str], cwd: str, prompt: str, **extra: str) -> Result:
        seconds = max(0.0, min(reviewer.seconds, deadline - time.monotonic()))
        argv = [reviewer.program(), *argv[1:]]
        stdin = prompt.encode(errors="replace")
        return run(argv, cwd, reviewer_environment(**extra), seconds, stdin)

    with scratch_directory() as scratch, job.directory() as directory:
        assignment = Assignment(
            root=directory,
            project=job.project,
            database=paths.database_path(job.database),
            scratch=scratch,
            brief=brief(job.level, job_id),
            # Hosts refuse a prompt that is not UTF-8.
            diff=render(job.changes).decode(errors="replace"),
        )
        if reviewer.format == HOST:
            model = load_host(reviewer.name).reviewer
            argv, cwd, env, prompt = model.invocation(assignment)
            if reviewer.model:
                argv += ["--model", reviewer.model]
            result = call(argv, cwd, prompt, **env)
            answer = model.answer(result.stdout.decode(errors="replace"))
        else:
            values = write_job_files(scratch, directory, job.changes, job.level, job_id)
            argv = filled_in(reviewer.command, _files(reviewer, job), values | {"cwd": directory})
            result = call(argv, directory, assignment.prompt(directory))
            answer = result.stdout.decode(errors="replace")
            if not result.code and "{" not in answer:
                raise InputError("its answer holds no verdict. A linter or a test needs a `format`")
        return locate(verdict.read(result, answer, job_id), directory)


def _files(reviewer: Reviewer, job: Job) -> list[str]:
    return [
        change.path
        for change in job.changes
        if change.new and stat.S_ISREG(change.new.mode)
        if reviewer.takes(change.path, job.tree)
    ]
