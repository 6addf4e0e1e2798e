"""Subagents, branches and token usage."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

HANDED_OVER = "id IN (SELECT session FROM gates WHERE handed_over IS NOT NULL)"
COUNTS = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")
SESSION_COLUMNS = ("parent", "branch")


def _iso(column: str) -> str:
    return f"strftime('%Y-%m-%dT%H:%M:%fZ', {column} / 1000.0, 'unixepoch') AS {column}"


def _replace_sessions_view(more: str) -> None:
    op.execute("DROP VIEW IF EXISTS v_sessions")
    op.execute(f"""
        CREATE VIEW v_sessions AS
        SELECT id, name, host, cwd, CASE WHEN {HANDED_OVER} THEN 'blocked' ELSE state END AS state,
            {_iso("created_at")}, {_iso("updated_at")}, title, model, role, project,
            {_iso("archived_at")}{more}
        FROM sessions""")


def upgrade() -> None:
    for name in SESSION_COLUMNS:
        op.add_column("sessions", sa.Column(name, sa.Text()))
    op.add_column("sessions", sa.Column("title_rank", sa.Integer()))
    op.create_index("ix_sessions_parent", "sessions", ["parent"])
    op.create_table(
        "usage",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("session", sa.Text(), nullable=False),
        sa.Column("at", sa.Integer(), nullable=False),
        sa.Column("model", sa.Text()),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in COUNTS),
        sa.ForeignKeyConstraint(
            ["session"], ["sessions.id"], name=op.f("fk_usage_session"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_usage")),
        sqlite_strict=True,
    )
    op.create_index("ix_usage_session", "usage", ["session"])
    op.execute(f"""
        CREATE VIEW v_usage AS
        SELECT session, {_iso("at")}, model, {", ".join(COUNTS)} FROM usage""")
    _replace_sessions_view(", parent")


def downgrade() -> None:
    _replace_sessions_view("")
    op.execute("DROP VIEW IF EXISTS v_usage")
    op.drop_table("usage")
    op.drop_index("ix_sessions_parent")
    for name in (*SESSION_COLUMNS, "title_rank"):
        op.execute(f"ALTER TABLE sessions DROP COLUMN {name}")
