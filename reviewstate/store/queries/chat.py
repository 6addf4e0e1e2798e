"""Transcripts."""

from sqlalchemy import func, select
from sqlalchemy.dialects.sqlite import insert

from reviewstate.model.records import ROLLED_BACK, Entry
from reviewstate.model.transcripts import Cursor
from reviewstate.store.queries.shapes import add, change, get, p, put
from reviewstate.store.tables import chat, sessions, transcripts

_entries = get(chat, "session", columns=[name for name in Entry._fields if name != "call"])
_newest_first = chat.c.sequence.desc()

next_id = (
    select(func.coalesce(func.max(chat.c.id), p("low")) + 1)
    .where(chat.c.id.between(p("low"), p("high")))
    .scalar_subquery()
)

_given = func.json_each(p("rows")).table_valued("key", "value")
# The limit keeps SQLite from merging this query, which would write each row out for every column.
_given_once = select(_given).limit(-1).subquery()
_given_columns = ("source", "words", *Entry._fields)

CHAT_ADD = add(chat, ["session", "words", *Entry._fields]).values(id=next_id)
# One statement, because the search index writes a new segment at the end of each.
CHAT_ADD_MANY = insert(chat).from_select(
    ["id", "session", *_given_columns],
    select(
        next_id + _given_once.c.key,
        p("session"),
        *(func.json_extract(_given_once.c.value, f"$.{name}") for name in _given_columns),
    ),
)
CHAT_KNOWN_SOURCES = get(chat, "session", columns=["source"]).where(
    chat.c.source.in_(select(_given.c.value))
)
CHAT_LAST = get(chat, "session", columns=["sequence"]).order_by(_newest_first).limit(1)
CHAT_AFTER = _entries.where(chat.c.sequence > p("after")).order_by("sequence").limit(p("limit"))
CHAT_NEWEST = _entries.order_by(_newest_first).limit(p("limit"))
CHAT_FROM_SOURCE = get(chat, "session", "source", columns=["sequence"])
CHAT_SET_CALL = change(chat, ["session", "source"], "call").where(chat.c.call.is_(None))
CHAT_UNSAY = change(chat, ["session", "source"], "kind", "role", "event").where(
    chat.c.kind == "user"
)
CHAT_MARK = select(func.max(chat.c.id))
_activity = get(chat, columns=["id", "sequence", "at", "kind", "event", "text", "call"])
CHAT_ACTIVITY = _activity.where(
    chat.c.session == p("session"), chat.c.sequence > p("after")
).order_by(chat.c.sequence)
CHAT_SEQUENCE_AT = (
    get(chat, "session", columns=["sequence"])
    .where(chat.c.id + 0 <= p("id"))  # the sum keeps SQLite on the session's index
    .order_by(_newest_first)
    .limit(1)
)
_start_of_text = func.substr(chat.c.text, 1, p("longest")).label("text")
_is_rollback = (chat.c.kind == "system") & (func.instr(chat.c.event, ROLLED_BACK) > 0)
CHAT_PROMPTS = (
    get(chat, "session", columns=["sequence", "at", "kind", "event", "source"])
    .add_columns(_start_of_text)
    .where(((chat.c.kind == "user") & (chat.c.text != "")) | _is_rollback)
    # An import appends what an earlier one missed, with the time when it was said.
    .order_by(chat.c.at, chat.c.sequence)
)
CHAT_SPEECH = (
    get(chat, "session", columns=["kind", "handoff", "decision"])
    .where((chat.c.kind != "event") | chat.c.decision.is_not(None))
    .order_by(_newest_first)
)
CHAT_LAST_DECISION = (
    get(chat, "session", columns=["sequence"])
    .where(chat.c.decision.is_not(None))
    .order_by(_newest_first)
    .limit(1)
)
CHAT_FIRST_PROMPT = (
    get(chat, "session", columns=["text"])
    .where(chat.c.kind == "user", chat.c.source.is_not(None))
    .order_by(chat.c.sequence)
    .limit(1)
)

TITLE_RANK_GET = get(sessions, "id", columns=["title_rank"])
TITLE_RANK_PUT = change(sessions, ["id"], "title_rank")

_CURSOR = Cursor._fields

CURSOR_GET = get(transcripts, "session", "path", columns=_CURSOR)
CURSOR_PUT = put(transcripts, ["session", "path", *_CURSOR])
