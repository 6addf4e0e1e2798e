"""The totals that `status` shows, and what sums up a session."""

from sqlalchemy import exists, func, literal_column, select

from reviewstate.model import gate
from reviewstate.model.gate import Reason
from reviewstate.model.turns import Commit, Turn
from reviewstate.store.queries.shapes import get, p
from reviewstate.store.tables import (
    chat,
    commits,
    finding_turns,
    findings,
    gates,
    ledgers,
    mail,
    purged,
    reviews,
    sessions,
    turns,
)

_count = select(func.count()).select_from(reviews).where(reviews.c.reviewer.is_not(None))
_latest_turn = func.json_extract(finding_turns.c.history, "$[#-1]") == ledgers.c.turn
_settled_since = exists().where(
    reviews.c.session == sessions.c.id,
    reviews.c.at >= ledgers.c.updated_at,
    reviews.c.reason.in_([*gate.OWING_NOTHING, Reason.WAIVED]),
)
_handed_over = exists().where(gates.c.session == sessions.c.id, gates.c.handed_over.is_not(None))

OVERVIEW_UNREAD = (
    select(mail.c.recipient.label("address"), sessions.c.name, func.count().label("unread"))
    .outerjoin(sessions, sessions.c.id == mail.c.recipient)
    .where(mail.c.read_at.is_(None))
    .group_by(mail.c.recipient)
    .order_by(func.count().desc())
)
OVERVIEW_REVIEWS = select(
    _count.where(
        reviews.c.cached == 0, reviews.c.reason.not_in([Reason.SELF_REVIEW, Reason.REVIEWER_ERROR])
    ).label("run"),
    _count.where(reviews.c.cached == 1).label("saved"),
)
_is_follow_up = (reviews.c.cached == 0) & (reviews.c.saved_bytes > 0)
OVERVIEW_SAVINGS = select(
    func.count().filter(_is_follow_up).label("follow_ups"),
    func.total(reviews.c.sent_bytes).label("sent_bytes"),
    func.total(reviews.c.saved_bytes).filter(reviews.c.cached == 1).label("saved_by_cache"),
    func.total(reviews.c.saved_bytes).filter(_is_follow_up).label("saved_by_follow_ups"),
)
OVERVIEW_LAST_PURGE = select(func.max(purged.c.at)).where(purged.c.by_prune == 0)
OVERVIEW_BLOCKED = select(sessions.c.id.label("session"), sessions.c.name).where(
    (sessions.c.state == "blocked") | _handed_over, sessions.c.archived_at.is_(None)
)
OVERVIEW_OVER_BUDGET = (
    select(sessions.c.id.label("session"), sessions.c.name, findings.c.fingerprint, findings.c.rule)
    .add_columns(findings.c.file, findings.c.message, findings.c.severity)
    .select_from(
        finding_turns.join(findings)
        .join(sessions)
        .join(ledgers, ledgers.c.session == sessions.c.id)
    )
    .where(finding_turns.c.over_budget == 1, findings.c.dismissed_at.is_(None), _latest_turn)
    .where(ledgers.c.updated_at > p("since"), ~_settled_since)
)

OVERVIEW_TURNS = get(turns, "session", columns=Turn._fields).order_by(turns.c.number)
OVERVIEW_COMMITS = get(commits, "session", columns=Commit._fields).order_by(
    commits.c.turn, literal_column("rowid")
)
OVERVIEW_LAST_ANSWER = (
    get(chat, "session", columns=["text"])
    .where(chat.c.kind == "agent", chat.c.text != "")
    .order_by(chat.c.sequence.desc())
    .limit(1)
)
OVERVIEW_EDIT_EVENTS = (
    get(chat, "session", columns=["at", "event"])
    .where(chat.c.sequence > p("after"))
    .where((func.instr(chat.c.event, '"files"') > 0) | (func.instr(chat.c.event, '"error"') > 0))
    .order_by(chat.c.sequence)
)
