"""What export, session delete and prune do with each table.

Every table has one entry in `FATES`. The statements in `transfer.py`, `pruning.py` and
`sessions.py` are made from it, and the tests check the rest against the schema.
"""

from enum import Enum, auto
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Table, and_, exists, false, func, select, tuple_, union

from reviewstate.model.records import USER
from reviewstate.store import tables as t
from reviewstate.store.queries.mail import unanswered
from reviewstate.store.queries.shapes import optional, p
from reviewstate.store.queries.snapshots import unowned


class Export(NamedTuple):
    """The part of a table that an export carries. `docs/export.md` lists the same."""

    # Names with spaces between. A column that is added later needs a default, for older files.
    columns: str
    # Those that mean something in this database only: row numbers, claims and bookkeeping.
    local: str = ""
    # Which rows; by default those whose `session` is being exported.
    rows: ColumnElement[bool] | None = None


class OnDelete(Enum):
    """What `session delete` does with a table's rows."""

    # The rows whose `session` it is go.
    REMOVED = auto()
    # They stay as a tombstone, and go only with `--purge`.
    KEPT_UNTIL_PURGE = auto()
    # `Debts.write_off` fails what the session owed and empties its mailbox.
    WRITTEN_OFF = auto()
    # They go, unless another session has them too or the person dismissed them.
    KEPT_IF_SHARED = auto()
    # They belong to no one session, or outlive it.
    KEPT = auto()


class OnPrune(Enum):
    """What prune does with a table whose rows have no `Expiry` of their own."""

    # They go with the row that owns them, by a cascading foreign key.
    WITH_OWNER = auto()
    # `admin/prune.py` removes them once their session is idle and not running.
    WHEN_IDLE = auto()
    NEVER = auto()


class Expiry(NamedTuple):
    """Prune removes the rows that meet `when`, also without their session."""

    # What `:cutoff` is: a key of the config's `retention`; "now"; "older_than", for what has its
    # own time to live, which only that option cuts short; or "unused", for stored contents.
    retention: str
    # It may also use `:now`, and `:unread` for `--include-unread`.
    when: ColumnElement[bool]
    # The columns that name a row; by default the primary key.
    key: str = ""


class Fate(NamedTuple):
    """One table's fate. With `export=None`, it stays in this database."""

    export: Export | None
    delete: OnDelete
    prune: OnPrune | Expiry


def in_export(session: ColumnElement[Any]) -> ColumnElement[bool]:
    """Match the session that is being exported and its subagents, or any if all are."""
    children = t.sessions.alias("children")
    subagents = select(children.c.id).where(children.c.parent == p("session"))
    return optional("session", (session == p("session")) | session.in_(subagents))


_exported_snapshots = union(
    select(t.modules.c.base).where(in_export(t.modules.c.session)),
    select(t.checkpoint_trees.c.snapshot).where(in_export(t.checkpoint_trees.c.session)),
)
_edited = (t.edits.c.old_digest, t.edits.c.uncertain_digest, t.edits.c.new_digest)
_exported_digests = union(
    *(select(column).where(in_export(t.edits.c.session)) for column in _edited),
    select(t.snapshot_files.c.digest).where(t.snapshot_files.c.snapshot.in_(_exported_snapshots)),
    select(t.attachments.c.digest).where(in_export(t.attachments.c.session)),
)
_counted_in_export = tuple_(t.findings.c.fingerprint, t.findings.c.project).in_(
    select(t.finding_turns.c.fingerprint, t.finding_turns.c.project).where(
        in_export(t.finding_turns.c.session)
    )
)
_dismissed_in_export = t.findings.c.dismissed_at.is_not(None) & t.findings.c.project.in_(
    select(t.sessions.c.project).where(in_export(t.sessions.c.id))
)
_repository_in_export = (t.repositories.c.belongs == 1) & t.repositories.c.project.in_(
    union(
        select(t.sessions.c.project).where(in_export(t.sessions.c.id)),
        select(t.edits.c.project).where(in_export(t.edits.c.session)),
    )
)
_purged_in_export = optional("session", false()) & (t.purged.c.by_prune == 0)

_cutoff = p("cutoff")
_has_sender = (t.mail.c.sender == USER) | exists().where(t.sessions.c.id == t.mail.c.sender)
_mail_activity = func.max(
    t.mail.c.sent_at, func.coalesce(t.mail.c.read_at, 0), func.coalesce(t.mail.c.imported_at, 0)
)
_old_mail = (
    (_mail_activity <= _cutoff)
    & (t.mail.c.read_at.is_not(None) | (p("unread") == 1))
    & ~(unanswered & _has_sender)
)
_is_counted = exists().where(
    t.finding_turns.c.fingerprint == t.findings.c.fingerprint,
    t.finding_turns.c.project == t.findings.c.project,
)
_old_finding = (
    (t.findings.c.seen_at <= _cutoff) & t.findings.c.dismissed_at.is_(None) & ~_is_counted
)
_old_cache = (t.cache.c.created_at <= _cutoff) | (t.cache.c.expires_at <= p("now"))
_old_check = t.reviews.c.session.is_(None) & (t.reviews.c.at <= _cutoff)
_not_being_stored = t.snapshots.c.pending_at.is_(None) | (t.snapshots.c.pending_at <= _cutoff)
_in_snapshot = exists().where(t.snapshot_files.c.digest == t.blobs.c.digest)
_is_attached = exists().where(t.attachments.c.digest == t.blobs.c.digest)
_not_in_edit = and_(
    *(~exists().where(column == t.blobs.c.digest, t.edits.c.expired == 0) for column in _edited)
)

_WORKING_STATE = Fate(export=None, delete=OnDelete.REMOVED, prune=OnPrune.WITH_OWNER)
_PERMANENT = Fate(export=None, delete=OnDelete.KEPT, prune=OnPrune.NEVER)


def _session_data(columns: str, local: str = "") -> Fate:
    return Fate(export=Export(columns, local), delete=OnDelete.REMOVED, prune=OnPrune.WITH_OWNER)


# In the order of an export, where each record refers only to earlier ones.
FATES: dict[Table, Fate] = {
    t.sessions: Fate(
        export=Export(
            "id name title brief blueprint host model role cwd project owner resume_ids state "
            "auto_continue created_at updated_at archived_at rejected_at accepted_at parent branch",
            local="imported_at pruned_at title_rank details_expired_at",
            rows=in_export(t.sessions.c.id) & t.sessions.c.pruned_at.is_(None),
        ),
        delete=OnDelete.KEPT_UNTIL_PURGE,
        prune=OnPrune.WHEN_IDLE,
    ),
    t.session_values: _session_data("session key value"),
    t.usage: Fate(
        export=Export(
            "id session at model input_tokens cache_read_tokens cache_write_tokens output_tokens "
            "cache_write_1h_tokens"
        ),
        delete=OnDelete.KEPT_UNTIL_PURGE,
        prune=OnPrune.WITH_OWNER,
    ),
    t.chat: Fate(
        export=Export(
            "session sequence at kind role event module handoff decision attachments source text",
            local="id words call",
        ),
        delete=OnDelete.KEPT_UNTIL_PURGE,
        prune=OnPrune.WITH_OWNER,
    ),
    t.mail: Fate(
        export=Export(
            "id sender recipient kind hops in_reply_to status sent_at urgent read_at held "
            "answered_by quote body",
            local="position claimed_by claimed_at imported_at words",
            rows=in_export(t.mail.c.sender) | in_export(t.mail.c.recipient),
        ),
        delete=OnDelete.WRITTEN_OFF,
        prune=Expiry("mail", _old_mail, key="id recipient"),
    ),
    t.findings: Fate(
        export=Export(
            "fingerprint project rule file code message seen_at dismissed_at reason "
            "severity by_verdict",
            rows=optional("session", _counted_in_export | _dismissed_in_export),
        ),
        delete=OnDelete.KEPT_IF_SHARED,
        prune=Expiry("details", _old_finding),
    ),
    t.ledgers: Fate(
        export=Export("session turn updated_at expires_at"),
        delete=OnDelete.REMOVED,
        prune=OnPrune.WHEN_IDLE,
    ),
    t.finding_turns: Fate(
        export=Export("session fingerprint project line turns over_budget history"),
        delete=OnDelete.REMOVED,
        prune=OnPrune.WHEN_IDLE,
    ),
    t.reviews: Fate(
        export=Export(
            "id session at action reason reviewer cached duration_ms detail findings project "
            "sent_bytes saved_bytes unchecked_by unchecked_files silenced tests weakened",
            local="position",
        ),
        delete=OnDelete.REMOVED,
        prune=Expiry("details", _old_check, key="id"),
    ),
    t.cache: Fate(
        export=Export("key data created_at expires_at", rows=optional("session", false())),
        delete=OnDelete.KEPT,
        prune=Expiry("older_than", _old_cache),
    ),
    t.snapshots: Fate(
        export=Export(
            "id commit_id umask file_count",
            local="pending_at",
            rows=t.snapshots.c.id.in_(_exported_snapshots),
        ),
        delete=OnDelete.KEPT,
        prune=Expiry("unused", unowned & _not_being_stored),
    ),
    t.snapshot_files: Fate(
        export=Export(
            "snapshot path mode digest size stamp",
            rows=t.snapshot_files.c.snapshot.in_(_exported_snapshots),
        ),
        delete=OnDelete.KEPT,
        prune=OnPrune.WITH_OWNER,
    ),
    t.blobs: Fate(
        export=Export("digest data", rows=t.blobs.c.digest.in_(_exported_digests)),
        delete=OnDelete.KEPT,
        prune=Expiry("unused", ~_in_snapshot & ~_is_attached & _not_in_edit),
    ),
    t.modules: _session_data(
        "session id directory position kind source base approved_at spec_hash accepted",
        local="manifests",
    ),
    t.checkpoints: _session_data("session sequence at label role"),
    t.checkpoint_trees: _session_data("session sequence module snapshot root ignored"),
    t.attachments: _session_data("session name kind size added_at digest"),
    t.turns: _session_data(
        "session number started_at ended_at prompt branch sequence undoes gap unrecorded "
        "is_imported",
        local="background left_running is_writing",
    ),
    t.edits: _session_data(
        "id session turn at project root path place old_mode old_digest uncertain_mode "
        "uncertain_digest new_mode new_digest added removed named owed by_proof runs",
        local="position is_indexed expired undone_while_open",
    ),
    t.line_hashes: _WORKING_STATE,
    t.commits: _session_data("id session turn subject"),
    t.repositories: Fate(
        export=Export("project root_commit belongs", rows=_repository_in_export),
        delete=OnDelete.KEPT,
        prune=OnPrune.NEVER,
    ),
    t.marks: _WORKING_STATE,
    t.presence: _WORKING_STATE,
    t.runs: _WORKING_STATE,
    t.holdups: _WORKING_STATE,
    t.transcripts: _WORKING_STATE,
    t.gates: _session_data(
        "session blocks errors skip handed_over open_findings blocking objections",
        local="self_job self_change",
    ),
    t.review_memories: _WORKING_STATE,
    t.notices: _WORKING_STATE,
    t.failed_reviews: Fate(
        export=None,
        delete=OnDelete.KEPT,
        prune=Expiry("cache", t.failed_reviews.c.created_at <= _cutoff),
    ),
    t.waits: Fate(
        export=None, delete=OnDelete.KEPT, prune=Expiry("now", t.waits.c.until <= _cutoff)
    ),
    t.facts: _PERMANENT,
    t.purged: Fate(
        export=Export("id at", local="by_prune", rows=_purged_in_export),
        delete=OnDelete.KEPT,
        prune=OnPrune.NEVER,
    ),
}
