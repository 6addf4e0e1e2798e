"""The MCP tools that read what sessions did, and the limits of what an agent may read."""

import contextlib
import itertools
import os

from reviewstate.config import paths
from reviewstate.config.load import is_supplied_by, load_config
from reviewstate.context import Context
from reviewstate.reports import brief
from reviewstate.reports import conversation as chat
from reviewstate.reports import search as history
from reviewstate.reports.search import Hit
from reviewstate.secrets.scan import redact, redact_values
from reviewstate.secrets.tool_calls import without_secret_files
from reviewstate.store.repositories.search import Scope
from reviewstate.turns import blame as turns
from reviewstate.util.errors import InputError, RefusedError
from reviewstate.util.jsontext import Object
from reviewstate.util.strings import byte_length, cut, one_line

_PAGE_BYTES = 16_000
_EVENT_BYTES = 1000
_MOST_RANGES = 100


def search(context: Context, text: str, all_projects: bool, limit: int) -> list[Hit]:
    """Find text in what was said and done, and in mail."""
    reach = Reach(context, all_projects)
    scope = Scope() if all_projects else Scope(project=reach.project)
    with context.open_store() as store:
        return history.find(store, text, scope, limit, redacted=True)


def session_brief(context: Context, session: str, all_projects: bool) -> str:
    """Return what it takes to go on with a session's work."""
    return brief.brief(context, _session_id(context, session, all_projects))


def conversation(context: Context, session: str, start: int, all_projects: bool) -> Object:
    """Return a page of entries from a sequence number on, and where the next page starts."""
    session_id = _session_id(context, session, all_projects)
    page: list[Object] = []
    room = _PAGE_BYTES
    with contextlib.closing(chat.entries(context, session_id, after=start - 1)) as entries:
        for entry in without_secret_files(entries):
            # Tools' output is cut short, but not the first entry: a match may be at its end.
            limit = _PAGE_BYTES
            if page and entry.kind == "event":
                limit = _EVENT_BYTES
            fields = redact_values(entry.to_json())
            fields["text"] = cut(fields["text"], limit)
            shown = {key: value for key, value in fields.items() if value}
            room -= byte_length(str(shown))
            if room < 0 and page:
                return {"entries": page, "next_start": entry.sequence}
            page.append(shown)
    return {"entries": page, "next_start": None}


def blame(context: Context, file: str, start: int, all_projects: bool) -> Object:
    """Return the runs of a file's lines that recorded turns wrote, from a line on."""
    reach = Reach(context, all_projects)
    path = os.path.realpath(os.path.join(reach.directory, file))
    reach.require_file(path)
    lines = [each for each in turns.blame(context, path) if each.line >= start]
    ranges: list[Object] = []
    for (turn, _), group in itertools.groupby(lines, lambda each: (each.turn, each.certain)):
        run = list(group)
        if turn is None:
            continue
        if len(ranges) == _MOST_RANGES:
            return {"ranges": ranges, "next_start": run[0].line}
        more = {"last_line": run[-1].line, "prompt": one_line(redact(turn.prompt))}
        ranges.append(run[0].to_json() | more)
    return {"ranges": ranges, "next_start": None}


def _session_id(context: Context, session: str, all_projects: bool) -> str:
    reach = Reach(context, all_projects)
    with context.open_store() as store, store.read() as tx:
        if session == "last" and not tx.sessions.match(session):
            # The caller is nearly always the latest itself, and wants the one before.
            session = tx.sessions.latest_in(reach.project, but=context.caller) or session
        found = tx.sessions.show(session)
    reach.require(found.project, f"session {session}")
    if found.state == "deleted":
        raise InputError(f"session {one_line(session)} was deleted")
    return found.id


class Reach:
    """The projects that one call may read. `all_projects` is what the call asked for."""

    def __init__(self, context: Context, all_projects: bool = False) -> None:
        with context.open_store() as store, store.read() as tx:
            caller = tx.sessions.find(context.caller or "")
        # A host may start its servers anywhere, so the session's own directory comes first.
        if caller and caller.cwd and caller.project:
            self.directory, self.project = caller.cwd, caller.project
        else:
            self.directory = paths.require_cwd()
            self.project = paths.project_of(self.directory)

        config = load_config(None, context.chosen_config)
        is_planted = is_supplied_by(paths.workspace_root(self.directory), config.path)
        self.may_widen = config.privacy.mcp_all_projects and not is_planted
        self.is_widened = all_projects
        if all_projects and not self.may_widen:
            raise RefusedError(
                "all_projects is refused: only the user can allow it, "
                "with `mcp_all_projects = true` under [privacy] in their own config"
            )

    def require(self, project: str | None, what: str) -> None:
        """Refuse `what`, which belongs to `project`, if that is out of reach."""
        if self.is_widened or project == self.project:
            return
        remedy = ": set all_projects to read it" if self.may_widen else ""
        raise InputError(f"{one_line(what)} belongs to another project{remedy}")

    def require_file(self, path: str) -> None:
        """Refuse a file of another project. Those of a submodule are the caller's too."""
        project = paths.project_of(os.path.dirname(path))
        holds_projects = paths.is_home(self.project) or not paths.is_checkout(self.project)
        if paths.is_inside(project, self.project) and not holds_projects:
            return
        self.require(project, path)
