"""Typed tool calls, gaps in the record of turns, and the index that blame reads."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

FLAG = "INTEGER DEFAULT 0 NOT NULL"
COLUMNS = (
    ("chat", "call", "TEXT"),
    ("turns", "gap", "TEXT"),
    ("turns", "unrecorded", "TEXT"),
    ("turns", "left_running", FLAG),
    ("turns", "is_writing", FLAG),
    ("edits", "by_proof", FLAG),
    ("edits", "runs", "TEXT"),
    ("edits", "is_indexed", FLAG),
    ("edits", "expired", FLAG),
)


def upgrade() -> None:
    for table, name, definition in COLUMNS:
        op.execute(f"ALTER TABLE {table} ADD COLUMN {name} {definition}")
    op.execute("CREATE INDEX ix_edits_unindexed ON edits (project) WHERE is_indexed = 0")
    op.create_table(
        "line_hashes",
        sa.Column("hash", sa.Integer(), nullable=False),
        sa.Column("edit", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("hash", "edit", name="pk_line_hashes"),
        sa.ForeignKeyConstraint(
            ["edit"], ["edits.position"], name="fk_line_hashes_edit", ondelete="CASCADE"
        ),
        sqlite_strict=True,
    )
    op.execute("CREATE INDEX ix_line_hashes_edit ON line_hashes (edit)")


def downgrade() -> None:
    op.execute("DROP TABLE line_hashes")
    op.execute("DROP INDEX ix_edits_unindexed")
    for table, name, _ in COLUMNS:
        op.execute(f"ALTER TABLE {table} DROP COLUMN {name}")
