"""What each session has been told once."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "notices",
        sa.Column("session", sa.Text(), nullable=False),
        sa.Column("topic", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["session"], ["sessions.id"], name=op.f("fk_notices_session"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("session", "topic", name=op.f("pk_notices")),
        sqlite_strict=True,
    )


def downgrade() -> None:
    op.drop_table("notices")
