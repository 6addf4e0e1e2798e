"""A view of the values that hooks keep."""

from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    # A view of the user's own may have had this name first, and then stays.
    op.execute(
        "CREATE VIEW IF NOT EXISTS v_values AS SELECT session, key, value FROM session_values"
    )


def downgrade() -> None:
    op.execute("DROP VIEW IF EXISTS v_values")
