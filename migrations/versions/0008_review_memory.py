"""What reviewers remember, the agent's objections, and how much each review sent."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

TEXTS = (("gates", "objections"), ("findings", "severity"), ("reviews", "project"))
COUNTERS = (
    ("gates", "blocking"),
    ("findings", "by_verdict"),
    ("reviews", "sent_bytes"),
    ("reviews", "saved_bytes"),
)


def _replace_reviews_view(more: str) -> None:
    at = "strftime('%Y-%m-%dT%H:%M:%fZ', at / 1000.0, 'unixepoch')"
    op.execute("DROP VIEW IF EXISTS v_reviews")
    op.execute(f"""
        CREATE VIEW v_reviews AS
        SELECT session, {at} AS at, action, reason, reviewer, cached, duration_ms, detail{more}
        FROM reviews""")


def upgrade() -> None:
    for table, name in TEXTS:
        op.add_column(table, sa.Column(name, sa.Text()))
    for table, name in COUNTERS:
        counter = sa.Column(name, sa.Integer(), server_default=sa.text("0"), nullable=False)
        op.add_column(table, counter)
    op.create_index("ix_findings_file", "findings", ["project", "file"])
    op.create_table(
        "review_memories",
        sa.Column("session", sa.Text(), nullable=False),
        sa.Column("root", sa.LargeBinary(), nullable=False),
        sa.Column("reviewer", sa.Text(), nullable=False),
        sa.Column("memory", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["session"],
            ["sessions.id"],
            name=op.f("fk_review_memories_session"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("session", "root", "reviewer", name=op.f("pk_review_memories")),
        sqlite_strict=True,
    )
    op.execute("UPDATE reviews SET project = (SELECT project FROM sessions WHERE id = session)")
    _replace_reviews_view(", project, sent_bytes, saved_bytes")


def downgrade() -> None:
    _replace_reviews_view("")
    op.drop_table("review_memories")
    op.drop_index("ix_findings_file")
    for table, name in (*TEXTS, *COUNTERS):
        op.execute(f"ALTER TABLE {table} DROP COLUMN {name}")
