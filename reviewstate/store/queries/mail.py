"""Envelopes, claims on them, what is owed, and who waits."""

from sqlalchemy import exists, func, select

from reviewstate.store.queries.shapes import add, add_new, change, get, p, remove
from reviewstate.store.tables import mail, waits

_ENVELOPE = (
    "id",
    "sender",
    "recipient",
    "kind",
    "hops",
    "in_reply_to",
    "status",
    "sent_at",
    "body",
    "quote",
    "urgent",
    "read_at",
)
_envelopes = get(mail, columns=_ENVELOPE)
_mine = mail.c.recipient == p("recipient")
_unread = mail.c.read_at.is_(None)
_wants_answer = mail.c.kind.in_(["request", "ask"])
_count = select(func.count()).select_from(mail)
_answer = mail.alias("answer")

unanswered = _wants_answer & mail.c.answered_by.is_(None)

MAIL_ADD = add_new(mail, [*_ENVELOPE, "words", "imported_at"])
MAIL_GET = _envelopes.where(mail.c.id == p("id"))
MAIL_PREFIXED = _envelopes.where(mail.c.id.between(p("low"), p("high"))).limit(2)
MAIL_OF_SESSION = _envelopes.where(_mine | (mail.c.sender == p("recipient"))).order_by("position")
MAIL_UNREAD = (
    get(mail, columns=["id", "kind", "urgent", "in_reply_to", "claimed_by", "claimed_at"])
    .where(_mine, _unread)
    .order_by("position")
)
MAIL_CLAIM = change(mail, ["id"], "claimed_by", "claimed_at")
MAIL_MARK_READ = change(mail, ["id"], "read_at").where(_unread)
MAIL_FORWARD = (
    mail.update()
    .values(recipient=p("heir"))
    .where(
        mail.c.recipient == p("session"),
        _unread,
        mail.c.kind != "reply",
        mail.c.answered_by.is_(None),
    )
)
# What is unread, or still to be answered, is its recipient's.
MAIL_REMOVE_READ_FROM = remove(mail, "sender").where(~_unread, ~unanswered)
MAIL_REMOVE_INBOX = remove(mail, "recipient")

MAIL_ANSWER_OF = get(mail, "id", columns=["answered_by"])
MAIL_ANSWERED = change(mail, ["id", "recipient"], "answered_by").where(unanswered)
MAIL_HOLD = change(mail, ["id"]).values(held=1)
MAIL_OWED = (
    get(mail, columns=["id", "sender", "kind", "held", "read_at", "claimed_by", "claimed_at"])
    .where(_mine, unanswered)
    .order_by("position")
)
MAIL_UNANSWERED = _envelopes.where(_mine, unanswered).order_by("position")
MAIL_DEBTORS = get(mail, "sender", columns=["recipient"]).where(unanswered).distinct()

MAIL_COUNTS = select(
    _count.where(_mine, _unread).label("unread"),
    _count.where(_mine, ~_unread).label("read"),
    _count.where(
        mail.c.sender == p("recipient"),
        _wants_answer,
        mail.c.answered_by.is_(None)
        | exists().where(_answer.c.id == mail.c.answered_by, _answer.c.read_at.is_(None)),
    ).label("awaiting"),
)

WAIT_ADD = add(waits, ["ask", "asker", "target", "process", "until"])
WAIT_LIST = get(waits, "asker", columns=["ask", "target", "process", "until"])
WAIT_REMOVE = remove(waits, "ask")
