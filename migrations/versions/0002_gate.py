"""Snapshots, gate baselines and review decisions."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def _iso(column: str) -> str:
    return f"strftime('%Y-%m-%dT%H:%M:%fZ', {column} / 1000.0, 'unixepoch')"


VIEWS = {
    "v_reviews": f"""
        SELECT session, {_iso("at")} AS at, action, reason, reviewer, cached, duration_ms, detail
        FROM reviews""",
}


def upgrade() -> None:
    op.create_table(
        "blobs",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_blobs")),
        sqlite_strict=True,
    )
    op.create_table(
        "snapshots",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("commit_id", sa.Text(), nullable=True),
        sa.Column("umask", sa.Integer(), nullable=False),
        sa.Column("file_count", sa.Integer(), nullable=False),
        sa.Column("pending_at", sa.Integer(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_snapshots")),
        sqlite_strict=True,
    )
    op.create_table(
        "snapshot_files",
        sa.Column("snapshot", sa.Text(), nullable=False),
        sa.Column("path", sa.LargeBinary(), nullable=False),
        sa.Column("mode", sa.Integer(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("stamp", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["snapshot"],
            ["snapshots.id"],
            name=op.f("fk_snapshot_files_snapshot"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("snapshot", "path", name=op.f("pk_snapshot_files")),
        sqlite_strict=True,
    )
    op.create_index("ix_snapshot_files_digest", "snapshot_files", ["digest"])
    op.create_table(
        "gates",
        sa.Column("session", sa.Text(), nullable=False),
        sa.Column("root", sa.LargeBinary(), nullable=False),
        sa.Column("baseline", sa.Text(), nullable=True),
        sa.Column("tips", sa.Text(), nullable=False),
        sa.Column("chat_mark", sa.Integer(), nullable=False),
        sa.Column("reflog_mark", sa.Integer(), nullable=True),
        sa.Column("turn_sequence", sa.Integer(), nullable=False),
        sa.Column("clean_at", sa.Integer(), nullable=True),
        sa.Column("blocks", sa.Integer(), nullable=False),
        sa.Column("errors", sa.Integer(), nullable=False),
        sa.Column("skip", sa.Integer(), nullable=False),
        sa.Column("handed_over", sa.Text(), nullable=True),
        sa.Column("open_findings", sa.Text(), nullable=True),
        sa.Column("self_job", sa.Text(), nullable=True),
        sa.Column("self_change", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["baseline"], ["snapshots.id"], name=op.f("fk_gates_baseline")),
        sa.ForeignKeyConstraint(
            ["session"], ["sessions.id"], name=op.f("fk_gates_session"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("session", name=op.f("pk_gates")),
        sqlite_strict=True,
    )
    op.create_index("ix_gates_baseline", "gates", ["baseline"])
    op.create_index("ix_gates_root", "gates", ["root"])
    op.create_table(
        "reviews",
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("session", sa.Text(), nullable=True),
        sa.Column("at", sa.Integer(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("reviewer", sa.Text(), nullable=True),
        sa.Column("cached", sa.Integer(), nullable=False),
        sa.Column("duration_ms", sa.Integer(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.Column("findings", sa.Text(), nullable=False),
        sa.CheckConstraint("action IN ('allow', 'block')", name=op.f("ck_reviews_action")),
        sa.ForeignKeyConstraint(
            ["session"], ["sessions.id"], name=op.f("fk_reviews_session"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_reviews")),
        sa.UniqueConstraint("id", name=op.f("uq_reviews_id")),
        sqlite_strict=True,
    )
    op.create_index("ix_reviews_session", "reviews", ["session"])
    op.create_table(
        "failed_reviews",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("findings", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_failed_reviews")),
        sqlite_strict=True,
    )
    for name, query in VIEWS.items():
        op.execute(f"CREATE VIEW {name} AS {query}")


def downgrade() -> None:
    for name in VIEWS:
        op.execute(f"DROP VIEW {name}")
    for name in ("failed_reviews", "reviews", "gates", "snapshot_files", "snapshots", "blobs"):
        op.drop_table(name)
