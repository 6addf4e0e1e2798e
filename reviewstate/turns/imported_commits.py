"""Finding the commits that a session made, from its shell calls and what they printed."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reviewstate.config import paths
from reviewstate.model.records import Entry
from reviewstate.util.errors import ToolError
from reviewstate.util.times import MINUTE, SECOND
from reviewstate.vcs.commits import commits_between
from reviewstate.vcs.git import Git

_MAKES_A_COMMIT = r"git\b[^\n|;&]{0,200}? (commit|cherry-pick|revert|rebase --continue)\b"
# What git prints for a new commit, and for an old one in a short log.
_REPORTED = r"(?m)(?:^|\\n|\"output\": ?\")\[[^\]\n]{1,200} ([0-9a-f]{7,64})\] (.+?)(?:$|\\n)"
_LOGGED = r"(?m)^\W{0,4}([0-9a-f]{7,64}) (?:\([^)\n]*\) )?(.+)$"
# A command that outlasts its call, as when a commit hook is slow, reports to a later one.
_LONGEST_COMMIT = 10 * MINUTE


class FinishedCall(NamedTuple):
    """A tool call with its result, if the transcript has one."""

    call: Entry
    result: Entry | None


class MadeCommit(NamedTuple):
    """A commit, and the call that made it."""

    id: str
    subject: str
    call: Entry


def commits_made(calls: Sequence[FinishedCall], project: str) -> list[MadeCommit]:
    """List the commits of calls that can run commands, oldest first."""
    committing = [each for each in calls if re.search(_MAKES_A_COMMIT, each.call.text)]
    if not committing:
        return []
    found: dict[str, MadeCommit] = {}
    # The repository has whole ids, so it goes first.
    for commit in (*_in_repository(committing, project), *_in_output(calls, committing)):
        found.setdefault(commit.id[:7], commit)
    return sorted(found.values(), key=lambda commit: commit.call.at)


def _in_repository(committing: Sequence[FinishedCall], project: str) -> Iterator[MadeCommit]:
    """Find the commits that were made while a call ran, with a subject that the call gave."""
    if not paths.is_checkout(project):
        return
    start, end = committing[0].call.at - SECOND, committing[-1].call.at + _LONGEST_COMMIT
    with contextlib.suppress(ToolError):
        for commit in commits_between(Git(project), start, end):
            for call, result in committing:
                ended_at = result.at if result else call.at
                is_during = call.at - SECOND <= commit.at <= ended_at + SECOND
                is_reported = result is not None and f" {commit.id[:7]}" in result.text
                if is_during and (_has_subject(call, commit.subject) or is_reported):
                    yield MadeCommit(commit.id, commit.subject, call)


def _in_output(
    calls: Sequence[FinishedCall], committing: Sequence[FinishedCall]
) -> Iterator[MadeCommit]:
    """Find the commits that git reported, or that a later log shows under a call's subject."""
    # The calls whose commit has not been seen yet.
    pending: list[Entry] = []
    commits = set(map(id, committing))
    for each in calls:
        output = each.result.text if each.result else ""
        pending = [call for call in pending if each.call.at - call.at < _LONGEST_COMMIT]
        reported = re.findall(_REPORTED, output) if id(each) in commits else []
        for commit_id, subject in reported:
            yield MadeCommit(commit_id, subject, each.call)
        if id(each) in commits and not reported and not _has_failed(each):
            pending.append(each.call)
        if not pending:
            continue
        seen = set()
        for commit_id, subject in re.findall(_REPORTED, output) + re.findall(_LOGGED, output):
            makers = [call for call in pending if _has_subject(call, subject)]
            if makers and subject not in seen:
                seen.add(subject)
                yield MadeCommit(commit_id, subject, makers[-1])
        pending = [call for call in pending if not any(_has_subject(call, one) for one in seen)]


def _has_failed(finished: FinishedCall) -> bool:
    return finished.result is not None and "nothing to commit" in finished.result.text


def _has_subject(call: Entry, subject: str) -> bool:
    """Tell whether a command gives this as a whole line or a whole word of its message."""
    command = call.text.replace("\\n", "\n").replace("\\", "")
    whole = rf"""(?m)(^|["']|-\w*m |--message=){re.escape(subject.strip())}($|["']| *[;&|])"""
    return subject.strip() in command and re.search(whole, command) is not None
