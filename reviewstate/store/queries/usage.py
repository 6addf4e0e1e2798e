"""Token usage."""

from sqlalchemy import case, func, select

from reviewstate.model.transcripts import Tokens
from reviewstate.store.queries.shapes import add, p
from reviewstate.store.tables import sessions, usage

_sums = [func.coalesce(func.sum(usage.c[name]), 0).label(name) for name in Tokens._fields]
_COUNTS = (*Tokens._fields, "cache_write_1h_tokens")
_add = add(usage, ["id", "session", "at", "model", *_COUNTS])

_new = _add.excluded
# A fork may be read before the session that it copied.
_earliest = {
    "at": func.min(usage.c.at, _new.at),
    "session": case((_new.at < usage.c.at, _new.session), else_=usage.c.session),
    "model": func.coalesce(usage.c.model, _new.model),
}
_highest = {name: func.max(usage.c[name], _new[name]) for name in _COUNTS}
_latest = {name: _new[name] for name in _COUNTS}

# A response may come in several rows, each with the counts so far.
USAGE_PUT = _add.on_conflict_do_update(["id"], set_={**_earliest, **_highest})
USAGE_REPLACE = _add.on_conflict_do_update(["id"], set_={**_earliest, **_latest})

# A subagent may start subagents of its own.
_family = select(p("session").label("id")).cte("family", recursive=True)
_family = _family.union(select(sessions.c.id).where(sessions.c.parent == _family.c.id))
USAGE_OF_SESSION = select(*_sums).where(usage.c.session.in_(select(_family.c.id)))

SCAN_USAGE = select(
    usage.c.session, usage.c.at, usage.c.model, *(usage.c[name] for name in _COUNTS)
).where(usage.c.at.between(p("since"), p("until")))
SCAN_USAGE_SESSIONS = select(
    sessions.c.id,
    sessions.c.parent,
    sessions.c.host,
    sessions.c.branch,
    func.coalesce(sessions.c.project, sessions.c.cwd).label("project"),
)
USAGE_RESPONSES = select(usage.c.at, usage.c.model, *(usage.c[name] for name in _COUNTS)).where(
    usage.c.session.in_(select(_family.c.id))
)
