"""The process that a session ended in, whose next session takes its name."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("runs", sa.Column("ended_in", sa.Text()))
    op.create_index("ix_runs_ended_in", "runs", ["ended_in"])


def downgrade() -> None:
    op.drop_index("ix_runs_ended_in")
    op.execute("ALTER TABLE runs DROP COLUMN ended_in")
