"""Which edits were undone before they had passed, and which ids were deleted and not purged."""

from alembic import op

revision = "0018"
down_revision = "0017"

FLAGS = (("edits", "undone_while_open"), ("purged", "by_prune"))


def upgrade() -> None:
    for table, name in FLAGS:
        op.execute(f"ALTER TABLE {table} ADD COLUMN {name} INTEGER DEFAULT 0 NOT NULL")


def downgrade() -> None:
    for table, name in FLAGS:
        op.execute(f"ALTER TABLE {table} DROP COLUMN {name}")
