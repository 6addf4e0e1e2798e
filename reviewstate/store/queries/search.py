"""Full-text search, and the scans behind it. Rows come newest first, and are read lazily."""

from typing import Any

from sqlalchemy import ColumnElement, Select, Table, column, func, literal, null, select, table

from reviewstate.store.queries.shapes import optional, p
from reviewstate.store.tables import chat, mail, sessions


def _in_scope(session: ColumnElement[Any]) -> ColumnElement[bool]:
    chosen = select(sessions.c.id).where(
        optional("session", sessions.c.id == p("session")),
        optional("host", sessions.c.host == p("host")),
        optional("project", sessions.c.project == p("project")),
    )
    # Joining "" hides the column's index, which would cost the newest-first order.
    return optional("scoped", session.concat("").in_(chosen))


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


_chat = select(chat.c.session, chat.c.sequence, null(), chat.c.at, chat.c.kind, chat.c.text).where(
    optional("kind", chat.c.kind == p("kind")),
    chat.c.at.between(p("since"), p("until")),
    _in_scope(chat.c.session),
    chat.c.text.like(p("like"), escape="!") | chat.c.words.like(p("like"), escape="!"),
)
_mail = select(
    mail.c.recipient, null(), mail.c.id, mail.c.sent_at, literal("mail"), mail.c.body
).where(
    mail.c.sent_at.between(p("since"), p("until")),
    _in_scope(mail.c.recipient) | _in_scope(mail.c.sender),
    mail.c.body.like(p("like"), escape="!") | mail.c.words.like(p("like"), escape="!"),
)

SEARCH_CHAT = _indexed(_chat, chat, chat.c.id)
SEARCH_MAIL = _indexed(_mail, mail, mail.c.position)
SCAN_CHAT = _scanned(_chat, chat.c.id)
SCAN_MAIL = _scanned(_mail, mail.c.position)
SEARCH_CHAT_END = select(func.max(chat.c.id)).where(chat.c.id.between(p("low"), p("high")))
SEARCH_MAIL_END = select(func.max(mail.c.position)).where(
    mail.c.position.between(p("low"), p("high"))
)
SEARCH_SESSION_RANGE = select(func.min(chat.c.id), func.max(chat.c.id)).where(
    chat.c.session == p("session")
)
