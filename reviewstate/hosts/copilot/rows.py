"""Looking up single facts in a Copilot transcript, without parsing all of its rows."""

import contextlib
import os
import re
from collections.abc import Iterator

from reviewstate.hosts.entries import time_of
from reviewstate.util import files, limits
from reviewstate.util.errors import InputError
from reviewstate.util.jsontext import Object, as_object, as_text, parse_object

_TAIL = 256 * limits.KIB
_ABOUT_BACKGROUND = rb'shellId|"(?:subagent\.\w+|user\.message|session\.resume|agentStop)"'
_SHELL_GOES_ON = r"<command [^>]*?shellId: ([^\s>]+)(?:>| moved to background| is still running)"
_SHELL_ENDED = r"<shellId: (\S+) completed|<command with id: (\S+) stopped"


def block_reason_in(row: Object) -> str:
    """Return the reason with which a stop hook sent the agent back, if this row has one."""
    data = as_object(row.get("data"))
    if row.get("type") != "hook.end" or data.get("hookType") != "agentStop":
        return ""
    return as_text(as_object(data.get("output")).get("reason")).strip()


def has_hook_since(transcript: str, at: int) -> bool:
    """Tell whether the transcript has the row of a hook that began at or after `at`."""
    rows = _rows(transcript, rb'"hook\.start"', last_bytes=_TAIL)
    return any(time_of(row) >= at for row in rows)


def is_block_reason(transcript: str, prompt: str) -> bool:
    """Tell whether a prompt is what a stop hook has just answered."""
    rows = _rows(transcript, rb'"agentStop"', last_bytes=_TAIL)
    reasons = list(filter(None, map(block_reason_in, rows)))
    if not reasons:
        return False
    return prompt.strip() == reasons[-1]


def forked_from(transcript: str) -> str:
    """Return the session that this one is a fork of, or ""."""
    source = ""
    for row in _rows(transcript, rb'"infoType": ?"fork"'):
        message = as_text(as_object(row.get("data")).get("message"))
        found = re.match(r"(?s)Forked from .*?\(([0-9a-f-]{36})\) as ", message)
        if found:
            source = found[1]
    return source


def works_in_background(transcript: str) -> bool:
    """Tell whether a subagent or a shell command has started, and not yet ended."""
    running: set[str] = set()
    for row in _rows(transcript, _ABOUT_BACKGROUND):
        if row.get("type") == "session.resume":
            running.clear()
        _follow_subagents(row, running)
        _follow_shells(row, running)
    return bool(running)


def _follow_subagents(row: Object, running: set[str]) -> None:
    agent = as_text(row.get("agentId"))
    if not agent:
        return
    kind = row.get("type")
    has_stopped = kind == "hook.end" and as_object(row.get("data")).get("hookType") == "agentStop"
    # One that has finished can be given another prompt.
    if kind in ("subagent.started", "user.message"):
        running.add(agent)
    elif has_stopped or kind in ("subagent.completed", "subagent.failed"):
        running.discard(agent)


def _follow_shells(row: Object, running: set[str]) -> None:
    data = as_object(row.get("data"))
    if row.get("type") == "system.notification":
        running.discard(as_text(as_object(data.get("kind")).get("shellId")))
    elif row.get("type") == "tool.execution_complete":
        output = as_text(as_object(data.get("result")).get("content"))
        running.update(re.findall(_SHELL_GOES_ON, output))
        for completed, stopped in re.findall(_SHELL_ENDED, output):
            running.discard(completed or stopped)


def _rows(path: str, pattern: bytes, last_bytes: int | None = None) -> Iterator[Object]:
    """Yield the rows whose lines match `pattern`. A missing file or damaged line yields nothing."""
    wanted = re.compile(pattern)
    with contextlib.suppress(OSError), files.open_regular(path) as file:
        if last_bytes:
            file.seek(max(0, os.fstat(file.fileno()).st_size - last_bytes))
        lines = iter(lambda: file.readline(limits.TRANSCRIPT_LINE), b"")
        for line in filter(wanted.search, lines):
            with contextlib.suppress(InputError):
                yield parse_object(line, "the record")
