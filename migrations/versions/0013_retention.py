"""What prune needs in order to keep each thing for as long as it was asked to."""

from alembic import op

revision = "0013"
down_revision = "0012"

COLUMNS = (
    ("sessions", "details_expired_at", "INTEGER"),
    ("ledgers", "expires_at", "INTEGER"),
    ("transcripts", "secret_calls", "TEXT DEFAULT '{}' NOT NULL"),
)


def upgrade() -> None:
    for table, name, definition in COLUMNS:
        op.execute(f"ALTER TABLE {table} ADD COLUMN {name} {definition}")


def downgrade() -> None:
    for table, name, _ in COLUMNS:
        op.execute(f"ALTER TABLE {table} DROP COLUMN {name}")
