"""Token usage."""

from sqlalchemy import func, select

from reviewstate.core.usage import Tokens
from reviewstate.store.db.tables import sessions, usage
from reviewstate.store.queries.shapes import add, p

_sums = [func.coalesce(func.sum(usage.c[name]), 0).label(name) for name in Tokens._fields]
_add = add(usage, ["id", "session", "at", "model", *Tokens._fields])
_subagents = select(sessions.c.id).where(sessions.c.parent == p("session"))

# A response may come in several rows, each with the counts so far.
USAGE_PUT = _add.on_conflict_do_update(
    ["id"], set_={name: func.max(usage.c[name], _add.excluded[name]) for name in Tokens._fields}
)
USAGE_OF_SESSION = select(*_sums).where(usage.c.session.in_(_subagents.union(select(p("session")))))
