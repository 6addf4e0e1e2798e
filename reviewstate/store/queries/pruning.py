"""What has expired, and its removal in small steps."""

from sqlalchemy import and_, exists, func, or_, select

from reviewstate.core.records import USER
from reviewstate.store.db.tables import (
    attachments,
    blobs,
    cache,
    chat,
    failed_reviews,
    finding_turns,
    findings,
    ledgers,
    mail,
    reviews,
    sessions,
    snapshot_files,
    snapshots,
    waits,
)
from reviewstate.store.queries.mail import unanswered
from reviewstate.store.queries.shapes import get, p, remove
from reviewstate.store.queries.snapshots import unowned

_cutoff = p("cutoff")
_not_archived = sessions.c.archived_at.is_(None) | (sessions.c.state == "deleted")
_has_unread = exists().where(mail.c.recipient == sessions.c.id, mail.c.read_at.is_(None))
_has_sender = (mail.c.sender == USER) | exists().where(sessions.c.id == mail.c.sender)
_mail_activity = func.max(
    mail.c.sent_at, func.coalesce(mail.c.read_at, 0), func.coalesce(mail.c.imported_at, 0)
)
_old_cache = (cache.c.created_at <= _cutoff) | (cache.c.expires_at <= p("now"))
_old_mail = (
    _mail_activity <= _cutoff,
    mail.c.read_at.is_not(None) | (p("unread") == 1),
    ~(unanswered & _has_sender),
)
_old_finding = (
    findings.c.seen_at <= _cutoff,
    findings.c.dismissed_at.is_(None),
    ~exists().where(
        finding_turns.c.fingerprint == findings.c.fingerprint,
        finding_turns.c.project == findings.c.project,
    ),
)
_abandoned = (*unowned, or_(snapshots.c.pending_at.is_(None), snapshots.c.pending_at <= _cutoff))
_unused = [~exists().where(t.c.digest == blobs.c.digest) for t in (snapshot_files, attachments)]

OLD_SESSIONS = select(sessions.c.id).where(
    sessions.c.pruned_at.is_not(None)
    | and_(
        sessions.c.updated_at <= _cutoff,
        func.coalesce(sessions.c.imported_at, 0) <= _cutoff,
        _not_archived,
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
OLD_MAIL = select(mail.c.id, mail.c.recipient).where(*_old_mail)
OLD_CACHE = select(cache.c.key).where(_old_cache)

# Each pair lists keys, then removes one row by them if it still qualifies.
EXPIRE_MAIL = remove(mail, "id").where(*_old_mail)
EXPIRE_CACHE = remove(cache, "key").where(_old_cache)
OLD_FAILURES = select(failed_reviews.c.key).where(failed_reviews.c.created_at <= _cutoff)
EXPIRE_FAILURE = remove(failed_reviews, "key").where(failed_reviews.c.created_at <= _cutoff)
OLD_FINDINGS = select(findings.c.fingerprint, findings.c.project).where(*_old_finding)
EXPIRE_FINDING = remove(findings, "fingerprint", "project").where(*_old_finding)
OLD_CHECKS = select(reviews.c.id).where(reviews.c.session.is_(None), reviews.c.at <= _cutoff)
EXPIRE_CHECK = remove(reviews, "id")
OLD_WAITS = select(waits.c.ask).where(waits.c.until <= _cutoff)
EXPIRE_WAIT = remove(waits, "ask")
OLD_SNAPSHOTS = select(snapshots.c.id).where(*_abandoned)
EXPIRE_SNAPSHOT = remove(snapshots, "id").where(*_abandoned)
OLD_BLOBS = select(blobs.c.digest).where(*_unused)
EXPIRE_BLOB = remove(blobs, "digest").where(*_unused)

SESSION_ROWS = select(
    *(
        select(func.count()).where(column == p("session")).scalar_subquery()
        for column in (chat.c.session, finding_turns.c.session, mail.c.recipient)
    )
)
CHAT_TAIL = (
    get(chat, "session", columns=["sequence"])
    .add_columns(func.length(chat.c.text))
    .order_by(chat.c.sequence.desc())
    .limit(200)
)
CHAT_TRUNCATE = remove(chat, "session").where(chat.c.sequence >= p("sequence"))
