"""Full-text search, and the scans behind it. Rows come newest first, and are read lazily."""

from typing import Any

from sqlalchemy import (
    ColumnElement,
    LargeBinary,
    Select,
    Table,
    cast,
    column,
    exists,
    func,
    literal,
    null,
    select,
    table,
)

from reviewstate.store.queries.shapes import listed, optional, p
from reviewstate.store.tables import chat, mail, sessions


def _in_scope(session: ColumnElement[Any]) -> ColumnElement[bool]:
    chosen = select(sessions.c.id).where(
        optional("session", sessions.c.id == p("session")),
        optional("host", sessions.c.host == p("host")),
        optional("projects", sessions.c.project.in_(listed("projects"))),
    )
    # Joining "" hides the column's index, which would cost the newest-first order.
    return optional("scoped", session.concat("").in_(chosen))


def _is_not_deleted(session: ColumnElement[Any]) -> ColumnElement[bool]:
    return ~exists().where(sessions.c.id == session, sessions.c.state == "deleted")


def _indexed(
    rows: Select[*tuple[Any, ...]], source: Table, key: ColumnElement[Any]
) -> Select[*tuple[Any, ...]]:
    index = table(f"{source.name}_search", column("rowid"), column(f"{source.name}_search"))
    return (
        rows.select_from(index.join(source, key == index.c.rowid))
        .where(index.c[index.name].match(p("match")), index.c.rowid.between(p("low"), p("high")))
        .order_by(index.c.rowid.desc())
    )


def _scanned(rows: Select[*tuple[Any, ...]], key: ColumnElement[Any]) -> Select[*tuple[Any, ...]]:
    return rows.where(key.between(p("low"), p("high"))).order_by(key.desc())


def _may_contain(text: ColumnElement[Any], words: ColumnElement[Any]) -> ColumnElement[bool]:
    """Match the rows that may contain the text that is sought.

    LIKE ignores case only in ASCII, and never accents, so `folding` lets all other text through.
    """
    is_ascii = func.length(text) == func.length(cast(text, LargeBinary))
    found = text.like(p("like"), escape="!") | words.like(p("like"), escape="!")
    return found | ((p("folding") == 1) & ~is_ascii)


_entry_is_wanted = (
    optional("kinds", chat.c.kind.in_(listed("kinds"))),
    chat.c.at.between(p("since"), p("until")),
    _in_scope(chat.c.session),
    _is_not_deleted(chat.c.session),
)
_chat = (
    select(chat.c.session, chat.c.sequence, null().label("mail"), chat.c.at, chat.c.kind)
    .add_columns(chat.c.text, chat.c.words)
    .where(
        *_entry_is_wanted,
        _may_contain(chat.c.text, chat.c.words),
    )
)
_mail = (
    select(mail.c.recipient.label("session"), null().label("sequence"), mail.c.id.label("mail"))
    .add_columns(mail.c.sent_at.label("at"), literal("mail").label("kind"))
    .add_columns(mail.c.body.label("text"), mail.c.words)
    .where(
        mail.c.sent_at.between(p("since"), p("until")),
        _in_scope(mail.c.recipient) | _in_scope(mail.c.sender),
        _is_not_deleted(mail.c.sender),
        _may_contain(mail.c.body, mail.c.words),
    )
)

SEARCH_CHAT = _indexed(_chat, chat, chat.c.id)
SEARCH_MAIL = _indexed(_mail, mail, mail.c.position)
SCAN_CHAT = _scanned(_chat, chat.c.id)
SCAN_MAIL = _scanned(_mail, mail.c.position)
SEARCH_CHAT_END = select(func.max(chat.c.id)).where(chat.c.id.between(p("low"), p("high")))
SEARCH_MAIL_END = select(func.max(mail.c.position)).where(
    mail.c.position.between(p("low"), p("high"))
)
SEARCH_SESSION_RANGE = select(
    func.min(chat.c.id).label("first"), func.max(chat.c.id).label("last")
).where(chat.c.session == p("session"))

_speech = table("speech_search", column("rowid"), column("speech_search"))
_said = _speech.c.speech_search
_matches = _said.match(p("match"))
_spoken = _speech.join(chat, chat.c.id == _speech.c.rowid)
# Scoring is what takes the time, so only the newest of very many matches are scored.
_scored = (
    select(chat.c.id, chat.c.session, (-func.bm25(_said)).label("score"))
    .select_from(_spoken)
    .where(_matches, *_entry_is_wanted)
    .order_by(_speech.c.rowid.desc())
    .limit(p("limit"))
    .subquery()
)
SEARCH_SPEECH = select(_scored).order_by(_scored.c.score.desc(), _scored.c.id.desc())
SEARCH_SPEECH_COUNT = select(func.count()).select_from(
    select(_speech.c.rowid).where(_matches).limit(p("limit")).subquery()
)
SEARCH_SPEECH_ROW = (
    select(chat.c.session, chat.c.sequence, null().label("mail"), chat.c.at, chat.c.kind)
    .add_columns(chat.c.text, chat.c.words)
    .add_columns(func.highlight(_said, 0, p("mark"), p("mark")).label("marked_text"))
    .add_columns(func.highlight(_said, 1, p("mark"), p("mark")).label("marked_words"))
    .select_from(_spoken)
    .where(_matches, _speech.c.rowid == p("id"))
)
