"""Sessions, their key/value state, and facts about the whole store."""

from sqlalchemy import case, exists, func, select

from reviewstate.model.records import Session
from reviewstate.store.queries import fates
from reviewstate.store.queries.shapes import add, add_new, change, get, listed, p, put, remove
from reviewstate.store.tables import facts, gates, purged, session_values, sessions, turns

# A session reads as blocked while its change is handed over. That is never stored in its row,
# so the state that it had comes back.
_handed_over = exists().where(gates.c.session == sessions.c.id, gates.c.handed_over.is_not(None))
_state = case((_handed_over, "blocked"), else_=sessions.c.state).label("state")
_saved_state = case((_handed_over & (p("state") == "blocked"), sessions.c.state), else_=p("state"))
_columns = [_state if name == "state" else sessions.c[name] for name in Session._fields]
_all = select(*_columns).where(sessions.c.pruned_at.is_(None))

SESSION_GET = _all.where(sessions.c.id == p("id"))
SESSION_NAMED = _all.where(sessions.c.name == p("name"), sessions.c.state != "deleted").limit(10)
SESSION_PREFIXED = _all.where(sessions.c.id.between(p("low"), p("high")))
SESSION_LIST = (
    _all.where(
        sessions.c.state != "deleted",
        (p("archived") == 1) | sessions.c.archived_at.is_(None),
        sessions.c.updated_at >= p("since"),
        p("projects").is_(None) | sessions.c.project.in_(listed("projects")),
        p("host").is_(None) | (sessions.c.host == p("host")),
        p("state").is_(None) | (_state == p("state")),
        (p("subagents") == 1) | sessions.c.parent.is_(None),
    )
    .order_by(sessions.c.updated_at.desc())
    .limit(p("limit"))
)
_latest_turn = (
    select(turns.c.started_at)
    .where(turns.c.session == sessions.c.id)
    .order_by(turns.c.number.desc())
    .limit(1)
    .scalar_subquery()
)
SESSION_LIST_LATEST = (
    get(sessions, "project", columns=["id"])
    .where(sessions.c.id.is_distinct_from(p("but")))
    .where(sessions.c.state != "deleted", sessions.c.parent.is_(None))
    .order_by(_latest_turn.desc().nulls_last(), sessions.c.updated_at.desc())
    .limit(1)
)
SESSION_LIST_PROJECTS = select(sessions.c.project).where(sessions.c.project.is_not(None)).distinct()
SESSION_LIST_HOSTS = select(sessions.c.host).where(sessions.c.host.is_not(None)).distinct()
SESSION_SUBAGENTS = _all.where(sessions.c.parent == p("id"))
SESSION_ADD = add(sessions, ["imported_at", *Session._fields])
SESSION_CONDEMN = change(sessions, ["id"], "pruned_at").values(state="deleted")
SESSION_REMOVE_CONDEMNED = remove(sessions, "id").where(sessions.c.pruned_at.is_not(None))
SESSION_CONDEMNED = get(sessions, "id", columns=["pruned_at"])
SESSION_SAVE = change(sessions, ["id"], *Session._fields[1:]).values(state=_saved_state)
SESSION_TOUCH = change(sessions, ["id"]).values(updated_at=func.max(sessions.c.updated_at, p("at")))
SESSION_IMPORTED = change(sessions, ["id"], "imported_at")
SESSION_REMOVE = remove(sessions, "id")
SESSION_STRIP = tuple(
    remove(table, "session")
    for table, fate in fates.FATES.items()
    if fate.delete is fates.OnDelete.REMOVED
    if "session" in table.c  # any other goes with the row that owns it
)

PURGED_GET = get(purged, "id", columns=["at"])
PURGED_PUT = put(purged, ["id", "at", "by_prune"])
PURGED_ADD = add_new(purged, ["id", "at", "by_prune"])

VALUE_GET = get(session_values, "session", "key", columns=["value"])
VALUE_LIST = get(session_values, "session", columns=["key", "value"]).order_by("key")
VALUE_REMOVE = remove(session_values, "session", "key")
VALUE_PUT = put(session_values, ["session", "key", "value"])

FACT_GET = get(facts, "name", columns=["value"])
FACT_PUT = put(facts, ["name", "value"])
