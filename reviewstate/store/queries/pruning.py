"""What has expired, and its removal in small steps.

Constants are used through their modules: any upper-case tuple here would be compiled as SQL.
"""

from typing import Any

from sqlalchemy import (
    ColumnElement,
    Integer,
    Table,
    Text,
    and_,
    cast,
    exists,
    func,
    literal,
    or_,
    select,
    union,
)

from reviewstate.model import checkpoints as checkpoint_model
from reviewstate.model import records
from reviewstate.store.queries import fates
from reviewstate.store.queries.shapes import change, get, p, remove
from reviewstate.store.tables import (
    attachments,
    chat,
    checkpoints,
    edits,
    finding_turns,
    ledgers,
    mail,
    marks,
    presence,
    purged,
    review_memories,
    sessions,
    transcripts,
    turns,
    usage,
)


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


def _is_idle_since(cutoff: ColumnElement[Any]) -> ColumnElement[bool]:
    return and_(
        sessions.c.updated_at <= cutoff,
        func.coalesce(sessions.c.imported_at, 0) <= cutoff,
        _not_archived,
        ~_has_parent,
        ~_has_unread | (p("unread") == 1),
    )


_members = sessions.alias("members")
_family = (
    select(_members.c.id)
    .where((_members.c.id == sessions.c.id) | (_members.c.parent == sessions.c.id))
    .correlate(sessions)
)


def _family_has(table: Table, *conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    return exists().where(table.c.session.in_(_family), *conditions)


_restored = cast(
    func.substr(checkpoints.c.label, len(checkpoint_model.BEFORE_RESTORING) + 1), Integer
)
_is_unlabelled = or_(
    checkpoints.c.label.in_(checkpoint_model.UNLABELLED),
    checkpoints.c.label == literal(checkpoint_model.BEFORE_RESTORING).concat(cast(_restored, Text)),
)
# What is kept for good: words, usage, blame, and whatever the person asked to be kept.
_is_worth_keeping = or_(
    sessions.c.brief != "",
    _family_has(chat, chat.c.kind.in_(["user", "agent"]) | chat.c.decision.is_not(None)),
    _family_has(usage),
    _family_has(turns, turns.c.prompt != ""),
    _family_has(edits),
    _family_has(attachments),
    _family_has(checkpoints, ~_is_unlabelled),
    _family_has(ledgers, ledgers.c.expires_at > p("now")),
)
OLD_SESSIONS = select(sessions.c.id.label("session")).where(
    or_(
        sessions.c.pruned_at.is_not(None),
        _is_idle_since(_cutoff),
        _is_idle_since(p("details")) & (~_is_worth_keeping | (sessions.c.state == "deleted")),
    )
)
OLD_SESSION = OLD_SESSIONS.where(sessions.c.id == p("id"))

_last_activity = func.max(sessions.c.updated_at, func.coalesce(sessions.c.imported_at, 0))
_is_whole_tool_entry = and_(
    func.json_extract(chat.c.event, "$.type").in_([records.TOOL_CALL, records.TOOL_RESULT]),
    # An import may have given an expired entry its call back, for blame.
    func.json_extract(chat.c.event, "$.expired").is_(None) | chat.c.call.is_not(None),
)
# Blame needs the versions until it has their runs, and the gate while a review is owed.
_has_old_versions = and_(edits.c.expired == 0, edits.c.runs.is_not(None), edits.c.owed.is_(None))
OLD_DETAILS = select(sessions.c.id.label("session")).where(
    sessions.c.pruned_at.is_(None),
    _is_idle_since(p("details")),
    func.coalesce(sessions.c.details_expired_at, -1) < _last_activity,
    or_(
        _family_has(chat, chat.c.kind == "event", _is_whole_tool_entry),
        _family_has(checkpoints, _is_unlabelled),
        _family_has(edits, _has_old_versions),
        _family_has(marks),
        _family_has(review_memories),
    ),
)
OLD_DETAIL = select(sessions.c.id.label("session")).where(
    sessions.c.id == p("id"), _is_idle_since(p("details"))
)
DETAILS_EXPIRED = change(sessions, ["id"], "details_expired_at")
DETAILS_STRIP = (
    remove(marks, "session"),
    remove(review_memories, "session"),
    change(edits, ["session"]).where(_has_old_versions).values(expired=1),
)
CHECKPOINT_REMOVE_UNLABELLED = remove(checkpoints, "session").where(_is_unlabelled)
CHAT_TOOL_ENTRIES = (
    get(chat, "session", columns=["id", "sequence", "event", "text"])
    .where(chat.c.sequence > p("after"), chat.c.kind == "event", _is_whole_tool_entry)
    .order_by(chat.c.sequence)
    .limit(200)
)
# Setting the key has SQLite place the row anew. Shrunk where they are, rows leave pages half empty.
CHAT_SHORTEN = change(chat, ["id"], "event", "text", "words").values(id=chat.c.id, call=None)

OLD_LEDGERS = (
    select(ledgers.c.session)
    .join(sessions)
    .where(ledgers.c.updated_at <= _cutoff, _not_archived)
    .where(func.coalesce(sessions.c.imported_at, 0) <= _cutoff)
    .where(
        (func.coalesce(ledgers.c.expires_at, 0) <= p("now"))
        | (ledgers.c.updated_at <= p("older_than"))
    )
)
OLD_LEDGER = OLD_LEDGERS.where(ledgers.c.session == p("id"))
OLD_TRANSCRIPTS = union(
    select(transcripts.c.session, transcripts.c.path),
    select(presence.c.session, presence.c.transcript).where(presence.c.transcript.is_not(None)),
)
OLD_REMOVED_IDS = union(
    select(purged.c.id).where(~exists().where(sessions.c.id == purged.c.id)),
    select(sessions.c.id).where(sessions.c.state == "deleted"),
)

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
