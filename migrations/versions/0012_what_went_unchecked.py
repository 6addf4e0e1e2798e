"""What a review left unchecked, and whether findings were silenced."""

from alembic import op

revision = "0012"
down_revision = "0011"

COLUMNS = {
    "unchecked_by": "TEXT",
    "unchecked_files": "INTEGER DEFAULT 0 NOT NULL",
    "silenced": "INTEGER DEFAULT 0 NOT NULL",
}


def upgrade() -> None:
    for name, definition in COLUMNS.items():
        op.execute(f"ALTER TABLE reviews ADD COLUMN {name} {definition}")


def downgrade() -> None:
    for name in COLUMNS:
        op.execute(f"ALTER TABLE reviews DROP COLUMN {name}")
