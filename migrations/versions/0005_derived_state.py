"""A session's `blocked` state is derived from the gate's own table."""

from alembic import op

revision = "0005"
down_revision = "0004"

HANDED_OVER = "id IN (SELECT session FROM gates WHERE handed_over IS NOT NULL)"


def _iso(column: str) -> str:
    return f"strftime('%Y-%m-%dT%H:%M:%fZ', {column} / 1000.0, 'unixepoch')"


def _replace_sessions_view(state: str) -> None:
    op.execute("DROP VIEW IF EXISTS v_sessions")
    op.execute(f"""
        CREATE VIEW v_sessions AS
        SELECT id, name, host, cwd, {state} AS state, {_iso("created_at")} AS created_at,
            {_iso("updated_at")} AS updated_at, title, model, role, project,
            {_iso("archived_at")} AS archived_at
        FROM sessions""")


def upgrade() -> None:
    op.execute(f"UPDATE sessions SET state = 'editing' WHERE state = 'blocked' AND {HANDED_OVER}")
    _replace_sessions_view(f"CASE WHEN {HANDED_OVER} THEN 'blocked' ELSE state END")


def downgrade() -> None:
    op.execute(f"UPDATE sessions SET state = 'blocked' WHERE {HANDED_OVER}")
    _replace_sessions_view("state")
