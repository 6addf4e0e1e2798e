"""What each agent was last seen waiting for."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.create_table(
        "holdups",
        sa.Column("session", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("call", sa.Text(), nullable=False),
        sa.Column("since", sa.Integer(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("transcript", sa.Text()),
        sa.Column("pane", sa.Text()),
        sa.PrimaryKeyConstraint("session", "kind", "call", name="pk_holdups"),
        sa.ForeignKeyConstraint(
            ["session"], ["sessions.id"], name="fk_holdups_session", ondelete="CASCADE"
        ),
        sqlite_strict=True,
    )
    op.execute("CREATE INDEX ix_reviews_silenced ON reviews (at) WHERE silenced = 1")
    op.execute("CREATE INDEX ix_edits_recent ON edits (at)")


def downgrade() -> None:
    op.execute("DROP INDEX ix_edits_recent")
    op.execute("DROP INDEX ix_reviews_silenced")
    op.execute("DROP TABLE holdups")
