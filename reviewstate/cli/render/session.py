"""A session as a list of facts, and the list of sessions."""

import sys
from typing import Any

from reviewstate.cli.output import listing, warn_if_cut, when, write
from reviewstate.cli.render.layout import fit, flat, screen_width, wrapped
from reviewstate.cli.render.work import describe_commit, describe_listed, describe_size
from reviewstate.commands.details import SessionDetails, SessionSummary
from reviewstate.commands.page import Page
from reviewstate.core.text import jsontext
from reviewstate.core.text.strings import one_line
from reviewstate.core.workspace.handoff import NextTurn
from reviewstate.history.summary import Summary

_LABEL_WIDTH = 14
_PROSE = ("title", "brief")
_MOST_ITEMS = 20
_ANSWER_LINES = 30


def show_sessions(
    page: Page[SessionSummary], wants_json: bool, extra: list[str], empty: str
) -> None:
    """Print sessions: as blocks at a terminal, and elsewhere one a line with `extra` columns."""
    if page.items and not wants_json and sys.stdout.isatty():
        write(describe_listed([(each.session, each.running) for each in page.items]) + "\n")
        warn_if_cut(page.cut_at)
        return
    columns = ["id", "name", "state", "updated_at", *extra, "running", "host", "project", "title"]
    listing(page, wants_json, columns, empty=empty)


def describe(details: SessionDetails) -> str:
    """Return a line for each field that is set and each module, then the session's work."""
    summary = details.summary
    lines = []
    for key, value in _fields(details).items():
        lines += _field(key, value)
    for draft in summary.modules:
        standing = "approved" if draft.approved else "not approved"
        lines += _whole("module", f"{draft.module.id} ({standing}) {draft.path}")
    if details.next_turn:
        lines += _prose("next", one_line(_describe_turn(details.next_turn), 2000))
    return "\n".join(lines + _work(details.work))


def _fields(details: SessionDetails) -> dict[str, Any]:
    work = details.work
    fields = {**work.session.to_json(), "workspace": details.summary.workspace}
    fields |= {"title": work.session.title or work.task, "branch": work.branch}
    if work.running:
        fields["state"] += ", running"
    del fields["driver"]  # another name for the host
    if sys.stdout.isatty():  # a person is spared what is usual, or said twice
        if work.session.auto_continue:
            del fields["auto_continue"]
        if work.resume_command and len(work.session.resume_ids) == 1:
            del fields["resume_ids"]
        if work.session.cwd == work.session.project:
            del fields["cwd"]
    return {key: value for key, value in fields.items() if value not in (None, "", {})}


def _field(key: str, value: Any) -> list[str]:
    label = key.replace("_", " ")
    if not isinstance(value, str):
        return _prose(label, one_line(jsontext.dump(value), 2000))
    if key in _PROSE:
        return _prose(label, one_line(value, 2000))
    if key.endswith("_at") and sys.stdout.isatty():
        return _whole(label, f"{value[:19]}Z ({when(value)})")
    return _whole(label, value)


def _work(work: Summary) -> list[str]:
    lines = []
    if work.gate:
        reviewer = f" ({work.gate.reviewer})" if work.gate.reviewer else ""
        lines += _prose("gate", work.gate.text + reviewer)
    if work.files:
        files = _at_most([flat(file.path) for file in work.files], _MOST_ITEMS, "files")
        lines += _labelled("files", [describe_size(work), *files])
    commits = [fit(describe_commit(commit), _room()) for commit in reversed(work.commits)]
    lines += _labelled("commits", _at_most(commits, _MOST_ITEMS, "commits"))
    tokens = work.tokens
    if tokens.total:
        fresh = f"{tokens.input_tokens:,} in, {tokens.output_tokens:,} out"
        cached = f"cache: {tokens.cache_read_tokens:,} read, {tokens.cache_write_tokens:,} written"
        lines += _labelled("tokens", [f"{tokens.total:,} in all: {fresh}", cached])
    if work.last_answer:
        answer = wrapped(work.last_answer.strip(), _room())
        lines += _labelled("last answer", _at_most(answer, _ANSWER_LINES, "lines"))
    if work.resume_command:
        lines += _whole("resume", work.resume_command)
    return lines


def _describe_turn(turn: NextTurn) -> str:
    who = turn.role or "anyone"
    how = "may start unattended" if turn.unattended else "waits for a person"
    return f"{who} ({turn.kind}; {how}): {turn.reason or ''}"


def _at_most(lines: list[str], most: int, what: str) -> list[str]:
    if not sys.stdout.isatty() or len(lines) <= most + 1:
        return lines
    return [*lines[:most], f"and {len(lines) - most:,} more {what}: pipe this to see all"]


def _room() -> int:
    return screen_width(unlimited=not sys.stdout.isatty()) - _LABEL_WIDTH


def _whole(label: str, text: str) -> list[str]:
    """An id, a path or a command stays on one line, so that it can be copied."""
    return _labelled(label, [flat(text)])


def _prose(label: str, text: str) -> list[str]:
    return _labelled(label, wrapped(text, _room()))


def _labelled(label: str, lines: list[str]) -> list[str]:
    labelled = []
    for line in lines:
        labelled.append(f"{label:<{_LABEL_WIDTH}}{line}".rstrip())
        label = ""
    return labelled
