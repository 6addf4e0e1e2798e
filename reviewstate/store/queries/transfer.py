"""The rows of an export, in the order that lets each refer only to earlier ones."""

from typing import Any

from sqlalchemy import ColumnElement, Table, false, literal_column, select, tuple_, union

from reviewstate.store.db import tables as t
from reviewstate.store.queries.chat import next_id
from reviewstate.store.queries.shapes import add_new, get, optional, p

# Local to one database: row numbers, claims, and bookkeeping.
_LEFT_OUT = {
    t.sessions: ("imported_at", "pruned_at"),
    t.chat: ("id", "words"),
    t.mail: ("position", "claimed_by", "claimed_at", "imported_at", "words"),
    t.reviews: ("position",),
    t.snapshots: ("pending_at",),
    t.modules: ("manifests",),
}


def _mine(column: ColumnElement[Any]) -> ColumnElement[bool]:
    return optional("session", column == p("session"))


_snapshots = union(
    select(t.modules.c.base).where(_mine(t.modules.c.session)),
    select(t.checkpoint_trees.c.snapshot).where(_mine(t.checkpoint_trees.c.session)),
)
_digests = union(
    select(t.snapshot_files.c.digest).where(t.snapshot_files.c.snapshot.in_(_snapshots)),
    select(t.attachments.c.digest).where(_mine(t.attachments.c.session)),
)
_counted = tuple_(t.findings.c.fingerprint, t.findings.c.project).in_(
    select(t.finding_turns.c.fingerprint, t.finding_turns.c.project).where(
        _mine(t.finding_turns.c.session)
    )
)
_dismissed_here = t.findings.c.dismissed_at.is_not(None) & t.findings.c.project.in_(
    select(t.sessions.c.project).where(_mine(t.sessions.c.id))
)
_SCOPES: dict[Table, ColumnElement[bool] | None] = {
    t.sessions: _mine(t.sessions.c.id) & t.sessions.c.pruned_at.is_(None),
    t.session_values: None,
    t.chat: None,
    t.mail: _mine(t.mail.c.sender) | _mine(t.mail.c.recipient),
    t.findings: optional("session", _counted | _dismissed_here),
    t.ledgers: None,
    t.finding_turns: None,
    t.reviews: None,
    t.cache: optional("session", false()),
    t.snapshots: t.snapshots.c.id.in_(_snapshots),
    t.snapshot_files: t.snapshot_files.c.snapshot.in_(_snapshots),
    t.blobs: t.blobs.c.digest.in_(_digests),
    t.modules: None,
    t.checkpoints: None,
    t.checkpoint_trees: None,
    t.attachments: None,
}

TRANSFER_OUT = {
    table.name: get(
        table, columns=[c.name for c in table.c if c.name not in _LEFT_OUT.get(table, ())]
    )
    .where(_mine(table.c.session) if scope is None else scope)
    .order_by(literal_column("rowid"))
    for table, scope in _SCOPES.items()
}
# Each transcript in order, and the sessions by activity, which an import then keeps for search.
TRANSFER_OUT["chat"] = (
    select(*TRANSFER_OUT["chat"].selected_columns)
    .select_from(t.sessions.join(t.chat))
    .where(_mine(t.sessions.c.id), t.sessions.c.pruned_at.is_(None))
    .order_by(t.sessions.c.updated_at, literal_column("sessions.rowid"), t.chat.c.sequence)
)
TRANSFER_IN = {table.name: add_new(table) for table in _SCOPES}
TRANSFER_IN["chat"] = TRANSFER_IN["chat"].values(id=next_id)
