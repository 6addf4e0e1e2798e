"""Draft modules, checkpoints and attachments."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "modules",
        sa.Column("session", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("directory", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=True),
        sa.Column("base", sa.Text(), nullable=False),
        sa.Column("approved_at", sa.Integer(), nullable=True),
        sa.Column("spec_hash", sa.Text(), nullable=True),
        sa.Column("accepted", sa.Text(), nullable=True),
        sa.Column("manifests", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["base"], ["snapshots.id"], name=op.f("fk_modules_base")),
        sa.ForeignKeyConstraint(
            ["session"], ["sessions.id"], name=op.f("fk_modules_session"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("session", "id", name=op.f("pk_modules")),
        sa.UniqueConstraint("session", "directory", name=op.f("uq_modules_session")),
        sqlite_strict=True,
    )
    op.create_index("ix_modules_base", "modules", ["base"])
    op.create_table(
        "checkpoints",
        sa.Column("session", sa.Text(), nullable=False),
        sa.Column("sequence", sa.Integer(), nullable=False),
        sa.Column("at", sa.Integer(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["session"], ["sessions.id"], name=op.f("fk_checkpoints_session"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("session", "sequence", name=op.f("pk_checkpoints")),
        sqlite_strict=True,
    )
    op.create_table(
        "checkpoint_trees",
        sa.Column("session", sa.Text(), nullable=False),
        sa.Column("sequence", sa.Integer(), nullable=False),
        sa.Column("module", sa.Text(), nullable=False),
        sa.Column("snapshot", sa.Text(), nullable=False),
        sa.Column("root", sa.LargeBinary(), nullable=True),
        sa.Column("ignored", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["session", "sequence"],
            ["checkpoints.session", "checkpoints.sequence"],
            name=op.f("fk_checkpoint_trees_session"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["snapshot"], ["snapshots.id"], name=op.f("fk_checkpoint_trees_snapshot")
        ),
        sa.PrimaryKeyConstraint("session", "sequence", "module", name=op.f("pk_checkpoint_trees")),
        sqlite_strict=True,
    )
    op.create_index("ix_checkpoint_trees_snapshot", "checkpoint_trees", ["snapshot"])
    op.create_table(
        "attachments",
        sa.Column("session", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("added_at", sa.Integer(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["digest"], ["blobs.digest"], name=op.f("fk_attachments_digest")),
        sa.ForeignKeyConstraint(
            ["session"], ["sessions.id"], name=op.f("fk_attachments_session"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("session", "name", name=op.f("pk_attachments")),
        sqlite_strict=True,
    )
    op.create_index("ix_attachments_digest", "attachments", ["digest"])


def downgrade() -> None:
    for name in ("attachments", "checkpoint_trees", "checkpoints", "modules"):
        op.drop_table(name)
