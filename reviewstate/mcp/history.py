"""The MCP tools that read what sessions did."""

import contextlib
import itertools
import os

from reviewstate.context import Context
from reviewstate.mcp.access import ProjectAccess
from reviewstate.reports import brief, conversation
from reviewstate.reports.search import find
from reviewstate.reports.search.hit import Hit
from reviewstate.secrets.scan import redact, redact_values
from reviewstate.secrets.tool_calls import without_secret_files
from reviewstate.store.repositories.search import Scope
from reviewstate.turns.blame import blame, with_reasons
from reviewstate.util.errors import InputError
from reviewstate.util.jsontext import Object
from reviewstate.util.strings import byte_length, cut, one_line

_PAGE_BYTES = 16_000
_EVENT_BYTES = 1000
_MOST_RANGES = 100


def search(context: Context, text: str, all_projects: bool, limit: int) -> list[Hit]:
    """Find text in what was said and done, and in mail."""
    access = ProjectAccess(context, all_projects)
    scope = Scope() if all_projects else Scope(projects=[access.project])
    with context.open_store() as store:
        return find(store, text, scope, limit, access.directory, redacted=True)


def session_brief(context: Context, session: str, all_projects: bool) -> str:
    """Return what it takes to go on with a session's work."""
    return brief.brief(context, _session_id(context, session, all_projects))


def conversation_page(context: Context, session: str, start: int, all_projects: bool) -> Object:
    """Return a page of entries from a sequence number on, and where the next page starts."""
    session_id = _session_id(context, session, all_projects)
    page: list[Object] = []
    bytes_left = _PAGE_BYTES
    with contextlib.closing(conversation.entries(context, session_id, after=start - 1)) as entries:
        for entry in without_secret_files(entries):
            # Tools' output is cut short, but not the first entry: a match may be at its end.
            limit = _PAGE_BYTES
            if page and entry.kind == "event":
                limit = _EVENT_BYTES
            fields = redact_values(entry.to_json())
            fields["text"] = cut(fields["text"], limit)
            shown = {key: value for key, value in fields.items() if value}
            bytes_left -= byte_length(str(shown))
            if bytes_left < 0 and page:
                return {"entries": page, "next_start": entry.sequence}
            page.append(shown)
    return {"entries": page, "next_start": None}


def blamed_ranges(context: Context, file: str, start: int, all_projects: bool) -> Object:
    """Return the runs of a file's lines that recorded turns wrote, from a line on."""
    access = ProjectAccess(context, all_projects)
    path = os.path.realpath(os.path.join(access.directory, file))
    access.require_file(path)
    lines = blame(context, path, only_this_path=not all_projects)[max(0, start - 1) :]
    with context.open_store() as store:
        lines = with_reasons(store, path, lines)
    ranges: list[Object] = []
    for (turn, _), group in itertools.groupby(lines, lambda each: (each.turn, each.certain)):
        run = list(group)
        if turn is None:
            continue
        if len(ranges) == _MOST_RANGES:
            return {"ranges": ranges, "next_start": run[0].line}
        more = {"last_line": run[-1].line, "prompt": one_line(redact(turn.prompt))}
        if run[0].reason and run[0].reason.text:
            more["reason"] = one_line(redact(run[0].reason.text))
        ranges.append(run[0].to_json() | more)
    return {"ranges": ranges, "next_start": None}


def _session_id(context: Context, session: str, all_projects: bool) -> str:
    """Resolve a session's name to its id, and refuse one that the caller may not read."""
    access = ProjectAccess(context, all_projects)
    with context.open_store() as store, store.read() as tx:
        if session == "last" and not tx.sessions.match(session):
            # The caller is nearly always the latest itself, and wants the one before.
            session = tx.sessions.latest_in(access.project, but=context.caller) or session
        found = tx.sessions.show(session)
    access.require(found.project, f"session {session}")
    if found.state == "deleted":
        raise InputError(f"session {one_line(session)} was deleted")
    return found.id
