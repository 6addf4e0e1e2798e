"""Reading a Copilot subagent's rows out of its parent's transcript, where they are mixed in.

A subagent's location is `PATH#ID`.
"""

import functools
import io
import os
import re
from typing import BinaryIO, NamedTuple

from reviewstate.util import files, limits

_AGENT = rb'"agentId": ?"([\w-]{1,200})"'
_STARTED = rb'"type": ?"subagent\.started"'
_MOVED = rb'"type": ?"session\.(?:resume|context_changed)"'


class _Line(NamedTuple):
    offset: int
    size: int


def split(location: str) -> tuple[str, str]:
    """Split a location into the file's path and the subagent's id, which is "" for the parent."""
    found = re.fullmatch(r"(?s)(.*\.jsonl)#([\w-]+)", location)
    if found:
        return found[1], found[2]
    return location, ""


def locations_in(path: str) -> list[str]:
    """List the subagents in a file, oldest first."""
    try:
        return [f"{path}#{agent}" for agent in _lines_by_agent(path)]
    except OSError:
        return []


def excerpt(path: str, agent: str) -> BinaryIO:
    """Return the file's first line, and those that name this subagent or say where it worked."""
    lines = _lines_by_agent(path).get(agent, [])
    copy = io.BytesIO()
    with files.open_regular(path) as file:
        copy.write(file.readline(limits.TRANSCRIPT_LINE))
        for line in lines:
            file.seek(line.offset)
            copy.write(file.read(line.size))
    return copy


def _lines_by_agent(path: str) -> dict[str, list[_Line]]:
    found = os.stat(path)
    return _scan(path, (found.st_ino, found.st_size, found.st_mtime_ns))


@functools.lru_cache(maxsize=1)
def _scan(path: str, version: tuple[int, ...]) -> dict[str, list[_Line]]:
    """Find the lines of each subagent in one pass over the file.

    `version` is only part of the cache's key, so that a changed file is scanned again.
    """
    lines: dict[str, list[_Line]] = {}
    move = None
    with files.open_regular(path) as file:
        for text in iter(lambda: file.readline(limits.TRANSCRIPT_LINE), b""):
            line = _Line(file.tell() - len(text), len(text))
            agents = set(map(bytes.decode, re.findall(_AGENT, text)))
            if not agents and re.search(_MOVED, text):
                move = line
            for agent in agents:
                if agent in lines or re.search(_STARTED, text):
                    _add(lines.setdefault(agent, []), line, move)
    return lines


def _add(own: list[_Line], line: _Line, last_move: _Line | None) -> None:
    """Add a line to a subagent's, after the last change of directory if it lacks that.

    The session may have moved into an excluded directory, where nothing may be stored.
    """
    if last_move and (not own or own[-1].offset < last_move.offset):
        own.append(last_move)
    own.append(line)
