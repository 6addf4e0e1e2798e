"""What has expired, and its removal in small steps."""

from sqlalchemy import Table, and_, exists, func, select

from reviewstate.store.db.tables import chat, finding_turns, ledgers, mail, sessions
from reviewstate.store.queries import fates
from reviewstate.store.queries.shapes import get, p, remove


def _key(table: Table, expiry: fates.Expiry) -> list[str]:
    return expiry.key.split() or table.primary_key.columns.keys()


_expiries = [
    (table, fate.prune)
    for table, fate in fates.FATES.items()
    if isinstance(fate.prune, fates.Expiry)
]

RETENTIONS = {table.name: expiry.retention for table, expiry in _expiries}
# One lists keys, and the other removes one row by them if it still qualifies.
OLD_ROWS = {
    table.name: get(table, columns=_key(table, expiry)).where(expiry.when)
    for table, expiry in _expiries
}
EXPIRE_ROW = {
    table.name: remove(table, *_key(table, expiry)).where(expiry.when)
    for table, expiry in _expiries
}

_cutoff = p("cutoff")
_not_archived = sessions.c.archived_at.is_(None) | (sessions.c.state == "deleted")
_has_unread = exists().where(mail.c.recipient == sessions.c.id, mail.c.read_at.is_(None))
_parents = sessions.alias("parents")
# A subagent goes when its parent does.
_has_parent = exists().where(_parents.c.id == sessions.c.parent)

OLD_SESSIONS = select(sessions.c.id.label("session")).where(
    sessions.c.pruned_at.is_not(None)
    | and_(
        sessions.c.updated_at <= _cutoff,
        func.coalesce(sessions.c.imported_at, 0) <= _cutoff,
        _not_archived,
        ~_has_parent,
        ~_has_unread | (p("unread") == 1),
    )
)
OLD_SESSION = OLD_SESSIONS.where(sessions.c.id == p("id"))
OLD_LEDGERS = (
    select(ledgers.c.session)
    .join(sessions)
    .where(ledgers.c.updated_at <= _cutoff, _not_archived)
    .where(func.coalesce(sessions.c.imported_at, 0) <= _cutoff)
)
OLD_LEDGER = OLD_LEDGERS.where(ledgers.c.session == p("id"))

_count = select(func.count())

SESSION_ROWS = select(
    _count.where(chat.c.session == p("session")).label("chat"),
    _count.where(finding_turns.c.session == p("session")).label("findings"),
    _count.where(mail.c.recipient == p("session")).label("mail"),
)
CHAT_TAIL = (
    get(chat, "session", columns=["sequence"])
    .add_columns(func.length(chat.c.text).label("length"))
    .order_by(chat.c.sequence.desc())
    .limit(200)
)
CHAT_TRUNCATE = remove(chat, "session").where(chat.c.sequence >= p("sequence"))
