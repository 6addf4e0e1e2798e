"""Token usage."""

from sqlalchemy import func, select

from reviewstate.core.usage import Tokens
from reviewstate.store.db.tables import sessions, usage
from reviewstate.store.queries.shapes import add, p

_sums = [func.coalesce(func.sum(usage.c[name]), 0).label(name) for name in Tokens._fields]
_add = add(usage, ["id", "session", "at", "model", *Tokens._fields])

# A response may come in several rows, each with the counts so far.
USAGE_PUT = _add.on_conflict_do_update(
    ["id"], set_={name: func.max(usage.c[name], _add.excluded[name]) for name in Tokens._fields}
)

# A subagent may start subagents of its own.
_family = select(p("session").label("id")).cte("family", recursive=True)
_family = _family.union(select(sessions.c.id).where(sessions.c.parent == _family.c.id))
USAGE_OF_SESSION = select(*_sums).where(usage.c.session.in_(select(_family.c.id)))

USAGE_SINCE = select(
    usage.c.session, usage.c.at, usage.c.model, *(usage.c[name] for name in Tokens._fields)
).where(usage.c.at >= p("since"))
USAGE_SESSIONS = select(
    sessions.c.id,
    sessions.c.parent,
    func.coalesce(sessions.c.project, sessions.c.cwd).label("project"),
)
