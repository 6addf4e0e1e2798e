"""Asking a model, or a command of the user's, for one verdict on one diff."""

import json
import stat
import time
from collections.abc import Sequence
from typing import NamedTuple

from reviewstate.config import paths
from reviewstate.findings.finding import Finding, locate
from reviewstate.hosts import load_host
from reviewstate.hosts.reviewer import Assignment
from reviewstate.reviewers import verdict
from reviewstate.reviewers.command import (
    filled_in,
    reviewer_environment,
    write_job_files,
    write_private,
)
from reviewstate.reviewers.job import Job
from reviewstate.reviewers.spec import HOST, Reviewer
from reviewstate.reviewers.verdict import Verdict, brief, new_job_id
from reviewstate.util.errors import InputError
from reviewstate.util.jsontext import Object
from reviewstate.util.run import Completed, run, scratch_directory
from reviewstate.util.strings import byte_length
from reviewstate.vcs.patch import FileChange, render


class FollowUp(NamedTuple):
    """What a reviewer is reminded of, beside what is new."""

    whole: Sequence[FileChange]
    still_open: Sequence[Finding]
    # By fingerprint.
    objections: dict[str, str]
    dismissed: Sequence[Finding]

    def to_json(self) -> Object:
        """Return the findings as the job file and the prompt have them."""
        return {
            "open_findings": [
                _described(each) | {"objection": self.objections.get(each.fingerprint)}
                for each in self.still_open
            ],
            "dismissed": [_described(each) for each in self.dismissed],
        }


def ask(
    reviewer: Reviewer,
    job: Job,
    changes: Sequence[FileChange],
    follow_up: FollowUp | None,
    deadline: float,
) -> tuple[Verdict, int]:
    """Return a reviewer's verdict and the bytes that it was sent, or raise if it gives none."""
    job_id = new_job_id()
    instructions = brief(job.level, job_id, follow_up is not None)
    if follow_up:
        instructions += f"\n\n{json.dumps(follow_up.to_json(), ensure_ascii=False)}"

    def call(argv: list[str], cwd: str, prompt: str, **extra: str) -> Completed:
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
            brief=instructions,
            # Hosts refuse a prompt that is not UTF-8.
            diff=render(changes).decode(errors="replace"),
            whole_diff=render(follow_up.whole) if follow_up else None,
            checkout=job.tree.root,
            model=reviewer.model,
        )
        if reviewer.format == HOST:
            model = load_host(reviewer.name).reviewer
            argv, cwd, env, prompt = model.invocation(assignment)
            if reviewer.model:
                argv += ["--model", reviewer.model]
            result = call(argv, cwd, prompt, **env)
            answer = model.answer(result.stdout.decode(errors="replace"))
        else:
            facts: Object = {"job_id": job_id, "level": job.level}
            if reviewer.incremental:
                facts |= _memory_facts(scratch, follow_up or FollowUp(changes, [], {}, []))
            values = write_job_files(scratch, directory, changes, instructions, facts)
            names = _files(reviewer, job, changes)
            argv = filled_in(reviewer.command, names, values | {"cwd": directory})
            prompt = assignment.prompt(directory, facts.get("full_diff_path"))
            result = call(argv, directory, prompt)
            answer = result.stdout.decode(errors="replace")
            if not result.code and "{" not in answer:
                raise InputError("its answer holds no verdict. A linter or a test needs a `format`")
        given = verdict.read_answer(
            result, answer, job_id, follow_up.still_open if follow_up else ()
        )
        return given._replace(findings=locate(given.findings, directory)), byte_length(prompt)


def _memory_facts(scratch: str, follow_up: FollowUp) -> Object:
    whole = write_private(scratch, "whole.diff", render(follow_up.whole))
    return {"full_diff_path": whole, **follow_up.to_json()}


def _described(finding: Finding) -> Object:
    return {
        "id": finding.id,
        "rule": finding.rule,
        "file": finding.file,
        "line": finding.line,
        "code": finding.code,
        "message": finding.message,
    }


def _files(reviewer: Reviewer, job: Job, changes: Sequence[FileChange]) -> list[str]:
    return [
        change.path
        for change in changes
        if change.new and stat.S_ISREG(change.new.mode) and not change.left_out
        if reviewer.takes(change.path, job.tree)
    ]
