"""Sessions and their work as short blocks of lines, in which no id or name is cut."""

import os
from collections.abc import Sequence

from rich.cells import cell_len

from reviewstate.cli.layout import GAP, fit, flowed, padded, screen_width
from reviewstate.cli.output import BOLD, DIM, styled
from reviewstate.model.records import Session
from reviewstate.model.turns import Commit
from reviewstate.reports.summary import Summary
from reviewstate.util import clock
from reviewstate.util.strings import one_line, plural, rounded
from reviewstate.util.times import ago

_AGE_WIDTH = len("just now")
_INDENT = " " * (_AGE_WIDTH + len(GAP))
_WIDEST_HOST = 10
_WIDEST_PROJECT = 24
_COMMITS = 2


def describe_listed(sessions: Sequence[tuple[Session, bool]]) -> str:
    """Describe sessions for `session list`: a headline each, over its id, name and state.

    Each session comes with whether it is running.
    """
    width = screen_width()
    headlines = _Headlines([session for session, _ in sessions], width)
    lines = []
    for session, running in sessions:
        lines.append(headlines.of(session, running, one_line(session.title or session.brief)))
        facts = [session.id, session.name or ""]
        # `editing` tells nothing: a host's session keeps that state long after it has ended.
        if session.state != "editing":
            facts.append(session.state)
        if session.archived_at:
            facts.append("archived")
        if session.parent:
            facts.append(f"subagent of {session.parent}")
        lines += [_INDENT + styled(line, DIM) for line in flowed(facts, width - len(_INDENT))]
    return "\n".join(lines)


def describe_recent(summaries: Sequence[Summary], everything: bool) -> str:
    """Return a headline for each session, over what it did. With `everything`, cut nothing."""
    width = screen_width(everything)
    headlines = _Headlines([each.session for each in summaries], width)
    lines = []
    for each in summaries:
        lines.append(headlines.of(each.session, each.running, each.task))
        lines += [_INDENT + line for line in _work(each, width - len(_INDENT), everything)]
    return "\n".join(lines)


def describe_commit(commit: Commit) -> str:
    """Return a commit's short id and its subject."""
    return f"{commit.id[:10]} {commit.subject}"


def describe_size(summary: Summary) -> str:
    """Count a session's files, and their lines where those were recorded."""
    added = sum(file.added for file in summary.files)
    removed = sum(file.removed for file in summary.files)
    files = plural(len(summary.files), "file")
    if not added and not removed:
        return files
    return f"{files} +{added:,} -{removed:,}"


class _Headlines:
    """The first line of each of some sessions, aligned: when, which host, where, and the task."""

    def __init__(self, sessions: Sequence[Session], width: int) -> None:
        self.width = width
        self.host_width = min(_WIDEST_HOST, max(cell_len(each.host or "-") for each in sessions))
        widest = max(cell_len(_project(each)) for each in sessions)
        self.project_width = min(widest, _WIDEST_PROJECT, width // 6)

    def of(self, session: Session, running: bool, task: str) -> str:
        """Return one session's line."""
        age = "running" if running else ago(session.updated_at, clock.now())
        columns = [
            padded(age, _AGE_WIDTH),
            padded(fit(session.host or "-", self.host_width), self.host_width),
            padded(fit(_project(session), self.project_width), self.project_width),
        ]
        start = GAP.join(columns) + GAP
        return start + styled(fit(task or "(no title)", self.width - cell_len(start)), BOLD)


def _work(summary: Summary, width: int, everything: bool) -> list[str]:
    facts = [summary.session.name or summary.session.id]
    if summary.tokens.total:
        facts.append(f"{rounded(summary.tokens.total)} tokens")
    if summary.gate:
        facts.append(f"gate: {summary.gate.text}")
    lines = flowed(facts, width)
    if summary.files:
        lines.append(_files(summary, width))
    commits = summary.commits if everything else summary.commits[-_COMMITS:]
    for commit in reversed(commits):
        lines.append(fit(f"commit {describe_commit(commit)}", width))
    if len(summary.commits) > len(commits):
        lines.append(f"and {plural(len(summary.commits) - len(commits), 'earlier commit')}")
    return lines


def _files(summary: Summary, width: int) -> str:
    largest_first = sorted(summary.files, key=lambda file: file.added + file.removed, reverse=True)
    names = ", ".join(file.path for file in largest_first)
    return fit(f"{describe_size(summary)}: {names}", width)


def _project(session: Session) -> str:
    return os.path.basename(session.project or "") or session.project or "-"
