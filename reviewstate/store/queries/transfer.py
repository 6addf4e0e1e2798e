"""The rows of an export, out and in, as `fates.py` declares them."""

from typing import Any

from sqlalchemy import (
    Column,
    ColumnElement,
    CompoundSelect,
    DefaultClause,
    LargeBinary,
    Select,
    Table,
    cast,
    func,
    literal,
    literal_column,
    null,
    select,
    union,
)
from sqlalchemy.dialects.sqlite import Insert

from reviewstate.store.queries import fates
from reviewstate.store.queries.chat import next_id
from reviewstate.store.queries.shapes import add_new, get
from reviewstate.store.tables import (
    attachments,
    chat,
    checkpoint_trees,
    edits,
    modules,
    sessions,
    snapshot_files,
)

# The local columns that an import fills in. The others take their defaults.
_FILLED_IN = ("imported_at", "pending_at", "words")


def _rows_out(table: Table, export: fates.Export) -> Select[Any]:
    rows = get(table, columns=export.columns.split())
    if table is chat:
        # Each transcript in order, and the sessions by activity, which an import keeps for search.
        return (
            rows.select_from(sessions.join(chat))
            .where(fates.in_export(sessions.c.id), sessions.c.pruned_at.is_(None))
            .order_by(sessions.c.updated_at, literal_column("sessions.rowid"), chat.c.sequence)
        )
    scope = export.rows
    if scope is None:
        scope = fates.in_export(table.c.session)
    return rows.where(scope).order_by(literal_column("rowid"))


def _row_in(table: Table, export: fates.Export) -> Insert:
    filled_in = [name for name in export.local.split() if name in _FILLED_IN]
    statement = add_new(table, [*export.columns.split(), *filled_in])
    if table is chat:
        return statement.values(id=next_id)
    return statement


def _default(column: Column[Any]) -> ColumnElement[Any]:
    default = column.server_default
    if not isinstance(default, DefaultClause):
        return null()
    if isinstance(default.arg, str):
        return literal(default.arg)
    return literal_column(str(default.arg))


def _defaults(table: Table, export: fates.Export) -> list[ColumnElement[Any]]:
    """The default of each exported column that has one, under the column's name."""
    columns = [table.c[name] for name in export.columns.split()]
    return [
        _default(column).label(column.name)
        for column in columns
        if column.nullable or column.server_default is not None
    ]


_exports = [(table, fate.export) for table, fate in fates.FATES.items() if fate.export]

TRANSFER_OUT = {table.name: _rows_out(table, export) for table, export in _exports}
TRANSFER_IN = {table.name: _row_in(table, export) for table, export in _exports}
TRANSFER_DEFAULTS = {
    table.name: select(*_defaults(table, export))
    for table, export in _exports
    if _defaults(table, export)
}

# Each stored file version, with its path and the directory that the path starts from.
_in_checkpoint = snapshot_files.join(
    checkpoint_trees, checkpoint_trees.c.snapshot == snapshot_files.c.snapshot
).outerjoin(
    modules,
    (modules.c.session == checkpoint_trees.c.session) & (modules.c.id == checkpoint_trees.c.module),
)
_module_source = cast(modules.c.source, LargeBinary)
SCAN_FILE_VERSIONS: CompoundSelect[Any] = union(
    *(
        select(
            cast(edits.c.project, LargeBinary).label("root"), edits.c.path, digest.label("digest")
        ).where(fates.in_export(edits.c.session))
        for digest in (edits.c.old_digest, edits.c.uncertain_digest, edits.c.new_digest)
    ),
    select(
        func.coalesce(checkpoint_trees.c.root, _module_source),
        snapshot_files.c.path,
        snapshot_files.c.digest,
    )
    .select_from(_in_checkpoint)
    .where(fates.in_export(checkpoint_trees.c.session)),
    select(_module_source, snapshot_files.c.path, snapshot_files.c.digest).where(
        modules.c.base == snapshot_files.c.snapshot, fates.in_export(modules.c.session)
    ),
    select(null(), cast(attachments.c.name, LargeBinary), attachments.c.digest).where(
        fates.in_export(attachments.c.session)
    ),
)
