"""Running sessions and their runs."""

from sqlalchemy import exists, func, select

from reviewstate.model.records import Presence
from reviewstate.store.queries.shapes import add, change, get, p, put, remove
from reviewstate.store.tables import mail, presence, runs, sessions

_FROM_SESSION = ("id", "name", "host", "cwd")
_OWN = [name for name in Presence._fields if name not in _FROM_SESSION]
_RUN = ("hops", "blocks", "earlier_answer", "said", "since")
_columns = [sessions.c[name] for name in _FROM_SESSION] + [presence.c[name] for name in _OWN]
_unread = exists().where(mail.c.recipient == presence.c.session, mail.c.read_at.is_(None))

PRESENCE_LIST = select(*_columns).select_from(presence.join(sessions))
PRESENCE_GET = PRESENCE_LIST.where(presence.c.session == p("session"))
PRESENCE_NAMED = PRESENCE_LIST.where(sessions.c.name == p("name"))
PRESENCE_OF_PROCESS = PRESENCE_LIST.where(presence.c.process == p("process")).order_by(
    presence.c.seen_at.desc()
)
PRESENCE_RINGING = PRESENCE_LIST.where(presence.c.state == "busy", _unread)
PRESENCE_PUT = put(presence, ["session", "nudged", *_OWN])
PRESENCE_NUDGE = change(presence, ["session"], "nudged").where(presence.c.nudged != p("nudged"))
PRESENCE_WAITER = change(presence, ["session"], "waiter")
PRESENCE_REMOVE = remove(presence, "session")

RUN_GET = get(runs, "session", columns=_RUN)
RUN_PUT = put(runs, ["session", *_RUN])
RUN_RAISE_HOPS = add(runs, ["session", "hops"]).on_conflict_do_update(
    ["session"], set_={"hops": func.max(runs.c.hops, p("hops"))}
)
RUN_END_IN = put(runs, ["session", "ended_in"])
RUN_ENDED_IN = get(runs, "ended_in", columns=["session"])
