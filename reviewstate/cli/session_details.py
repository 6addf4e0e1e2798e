"""The text of `session show`: labelled lines for a session's fields and its work."""

import sys
from typing import Any

from reviewstate.cli.layout import fit, flat, screen_width, wrapped
from reviewstate.cli.output import when
from reviewstate.cli.summary import describe_commit, describe_size
from reviewstate.gate.messages import describe_tests, describe_weakened
from reviewstate.model.handoff import NextTurn
from reviewstate.records.sessions import SessionDetails
from reviewstate.reports.summary import Summary
from reviewstate.util import jsontext
from reviewstate.util.strings import one_line

_LABEL_WIDTH = 14
_PROSE_FIELDS = ("title", "brief")
_MOST_ITEMS = 20
_ANSWER_LINES = 30


def describe_session(details: SessionDetails) -> str:
    """Return a line for each field that is set and each module, then the session's work."""
    summary = details.summary
    lines = []
    for key, value in _fields(details).items():
        lines += _field(key, value)
    for draft in summary.modules:
        standing = "approved" if draft.approved else "not approved"
        lines += _unwrapped("module", f"{draft.module.id} ({standing}) {draft.path}")
    if details.next_turn:
        lines += _prose("next", one_line(_describe_turn(details.next_turn), 2000))
    return "\n".join(lines + _work(details.work))


def _fields(details: SessionDetails) -> dict[str, Any]:
    work = details.work
    fields = {**work.session.to_json(), "workspace": details.summary.workspace}
    fields["title"] = work.session.title or work.task
    fields["branch"] = work.branch
    if work.running:
        fields["state"] += ", running"
    del fields["driver"]  # another name for the host
    if sys.stdout.isatty():  # leave out what is the default, or is shown elsewhere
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
    if key in _PROSE_FIELDS:
        return _prose(label, one_line(value, 2000))
    if key.endswith("_at") and sys.stdout.isatty():
        return _unwrapped(label, f"{value[:19]}Z ({when(value)})")
    return _unwrapped(label, value)


def _work(work: Summary) -> list[str]:
    lines = []
    if work.gate:
        reviewer = f" ({work.gate.reviewer})" if work.gate.reviewer else ""
        lines += _prose("gate", work.gate.text + reviewer)
        lines += _labelled("tests", describe_tests(work.gate.tests))
        if work.gate.weakened:
            lines += _labelled("weakened", describe_weakened(work.gate.weakened).split("\n")[1:])
    if work.files:
        files = _at_most([flat(file.path) for file in work.files], _MOST_ITEMS, "files")
        lines += _labelled("files", [describe_size(work), *files])
    commits = [fit(describe_commit(commit), _text_width()) for commit in reversed(work.commits)]
    lines += _labelled("commits", _at_most(commits, _MOST_ITEMS, "commits"))
    tokens = work.tokens
    if tokens.total:
        fresh = f"{tokens.input_tokens:,} in, {tokens.output_tokens:,} out"
        cached = f"cache: {tokens.cache_read_tokens:,} read, {tokens.cache_write_tokens:,} written"
        lines += _labelled("tokens", [f"{tokens.total:,} in all: {fresh}", cached])
    if work.last_answer:
        answer = wrapped(work.last_answer.strip(), _text_width())
        lines += _labelled("last answer", _at_most(answer, _ANSWER_LINES, "lines"))
    if work.resume_command:
        lines += _unwrapped("resume", work.resume_command)
    return lines


def _describe_turn(turn: NextTurn) -> str:
    who = turn.role or "anyone"
    how = "may start unattended" if turn.unattended else "waits for a person"
    return f"{who} ({turn.kind}; {how}): {turn.reason or ''}"


def _at_most(lines: list[str], most: int, what: str) -> list[str]:
    """Cut a list short for a terminal, and say how many of `what` are left out."""
    if not sys.stdout.isatty() or len(lines) <= most + 1:
        return lines
    return [*lines[:most], f"and {len(lines) - most:,} more {what}: pipe this to see all"]


def _text_width() -> int:
    return screen_width(unlimited=not sys.stdout.isatty()) - _LABEL_WIDTH


def _unwrapped(label: str, text: str) -> list[str]:
    """Label a text that stays on one line so that it can be copied: an id, path or command."""
    return _labelled(label, [flat(text)])


def _prose(label: str, text: str) -> list[str]:
    return _labelled(label, wrapped(text, _text_width()))


def _labelled(label: str, lines: list[str]) -> list[str]:
    """Put the label before the first line, and indent the others to match."""
    labelled = []
    for line in lines:
        labelled.append(f"{label:<{_LABEL_WIDTH}}{line}".rstrip())
        label = ""
    return labelled
