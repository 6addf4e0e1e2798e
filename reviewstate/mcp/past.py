"""The MCP tools that read what other sessions did, by default in the caller's project only."""

import contextlib
import itertools
import os

from reviewstate.commands import brief, chat, search, turns
from reviewstate.commands.context import Context
from reviewstate.core.errors import InputError
from reviewstate.core.text.jsontext import Object
from reviewstate.core.text.strings import byte_length, cut, one_line
from reviewstate.system import paths

_PAGE_BYTES = 16_000
_EVENT_BYTES = 1000
_MOST_RANGES = 100
_ELSEWHERE = "belongs to another project: set all_projects to read it"


def session_brief(context: Context, session: str, all_projects: bool) -> str:
    """Return what it takes to go on with a session's work."""
    return brief.brief(context, _session_id(context, session, all_projects))


def conversation(context: Context, session: str, start: int, all_projects: bool) -> Object:
    """Return a page of entries from a sequence number on, and where the next page starts."""
    session_id = _session_id(context, session, all_projects)
    page: list[Object] = []
    room = _PAGE_BYTES
    with contextlib.closing(chat.entries(context, session_id, after=start - 1)) as entries:
        for entry in entries:
            # Tools' output is cut short, but not the first entry: a match may be at its end.
            limit = _PAGE_BYTES
            if page and entry.kind == "event":
                limit = _EVENT_BYTES
            fields = entry._replace(text=cut(entry.text, limit)).to_json()
            shown = {key: value for key, value in fields.items() if value}
            room -= byte_length(str(shown))
            if room < 0 and page:
                return {"entries": page, "next_start": entry.sequence}
            page.append(shown)
    return {"entries": page, "next_start": None}


def blame(context: Context, file: str, start: int, all_projects: bool) -> Object:
    """Return the runs of a file's lines that recorded turns wrote, from a line on."""
    with context.open_store() as store, store.read() as tx:
        caller = tx.sessions.find(context.caller or "")
    # A host may start its servers anywhere.
    directory = caller.cwd if caller else None
    path = os.path.realpath(os.path.join(directory or paths.require_cwd(), file))
    project = paths.project_of(os.path.dirname(path))
    if not (all_projects or _is_within(project, search.callers_scope(context).project)):
        raise InputError(f"{one_line(file)} {_ELSEWHERE}")
    lines = [each for each in turns.blame(context, path) if each.line >= start]
    ranges: list[Object] = []
    for (turn, _), group in itertools.groupby(lines, lambda each: (each.turn, each.certain)):
        run = list(group)
        if turn is None:
            continue
        if len(ranges) == _MOST_RANGES:
            return {"ranges": ranges, "next_start": run[0].line}
        more = {"last_line": run[-1].line, "prompt": one_line(turn.prompt)}
        ranges.append(run[0].to_json() | more)
    return {"ranges": ranges, "next_start": None}


def _is_within(project: str, callers: str | None) -> bool:
    """A submodule is a project of its own, but its files are the caller's too."""
    return callers is not None and os.path.commonpath([project, callers]) == callers


def _session_id(context: Context, session: str, all_projects: bool) -> str:
    project = search.callers_scope(context).project
    with context.open_store() as store, store.read() as tx:
        if session == "last" and not tx.sessions.match(session):
            # The caller is nearly always the latest itself, and wants the one before.
            session = tx.sessions.latest_in(project or "", but=context.caller) or session
        found = tx.sessions.show(session)
    if not all_projects and found.project != project:
        raise InputError(f"session {one_line(session)} {_ELSEWHERE}")
    return found.id
