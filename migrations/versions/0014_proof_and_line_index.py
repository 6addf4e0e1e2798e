"""Typed tool calls, gaps in the record of turns, and the index that blame reads."""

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
    ("edits", "indexed", FLAG),
    ("edits", "expired", FLAG),
)


def upgrade() -> None:
    for table, name, definition in COLUMNS:
        op.execute(f"ALTER TABLE {table} ADD COLUMN {name} {definition}")
    op.execute("CREATE INDEX ix_edits_unindexed ON edits (project) WHERE indexed = 0")
    op.execute(
        """CREATE TABLE line_hashes (
            hash INTEGER NOT NULL,
            edit INTEGER NOT NULL,
            CONSTRAINT pk_line_hashes PRIMARY KEY (hash, edit),
            CONSTRAINT fk_line_hashes_edit FOREIGN KEY(edit)
                REFERENCES edits (position) ON DELETE CASCADE
        ) STRICT"""
    )
    op.execute("CREATE INDEX ix_line_hashes_edit ON line_hashes (edit)")


def downgrade() -> None:
    op.execute("DROP TABLE line_hashes")
    op.execute("DROP INDEX ix_edits_unindexed")
    for table, name, _ in COLUMNS:
        op.execute(f"ALTER TABLE {table} DROP COLUMN {name}")
