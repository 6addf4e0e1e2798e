"""Turns with their edits and commits. A gate's baseline becomes the mark of an unfinished turn."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

VERSIONS = ("old", "uncertain", "new")
KEPT = "session, blocks, errors, skip, handed_over, open_findings, self_job, self_change"


def _iso(column: str) -> str:
    return f"strftime('%Y-%m-%dT%H:%M:%fZ', {column} / 1000.0, 'unixepoch')"


VIEWS = {
    "v_turns": f"""
        SELECT session, number AS turn, {_iso("started_at")} AS started_at,
            {_iso("ended_at")} AS ended_at, prompt, branch
        FROM turns""",
    "v_edits": """
        SELECT session, turn, project, CAST(path AS TEXT) AS path,
            sum(added) AS added, sum(removed) AS removed
        FROM edits WHERE place != '~index' GROUP BY session, turn, project, path""",
}


def _text(*names: str, nullable: bool = False) -> list[sa.Column]:
    return [sa.Column(name, sa.Text(), nullable=nullable) for name in names]


def _integer(*names: str, nullable: bool = False) -> list[sa.Column]:
    return [sa.Column(name, sa.Integer(), nullable=nullable) for name in names]


def _flag(name: str) -> sa.Column:
    return sa.Column(name, sa.Integer(), server_default=sa.text("0"), nullable=False)


def _path(name: str) -> sa.Column:
    return sa.Column(name, sa.LargeBinary(), nullable=False)


def _create(table: str, key: list[str], owner: str, *items: object) -> None:
    columns, targets = ["session"], ["sessions.id"]
    if owner == "turns":
        columns, targets = ["session", "turn"], ["turns.session", "turns.number"]
    op.create_table(
        table,
        *items,
        sa.ForeignKeyConstraint(
            columns, targets, name=op.f(f"fk_{table}_session"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint(*key, name=op.f(f"pk_{table}")),
        sqlite_strict=True,
    )


def _replace_gates(more: list[object], names: str = "", values: str = "") -> None:
    """Not by renaming, which SQLite refuses while a view names the table."""
    op.execute(f"CREATE TEMP TABLE kept AS SELECT {KEPT} FROM gates")
    op.drop_table("gates")
    _create(
        "gates",
        ["session"],
        "sessions",
        *_text("session"),
        *_integer("blocks", "errors", "skip"),
        *_text("handed_over", "open_findings", "self_job", "self_change", nullable=True),
        *more,
    )
    op.execute(f"INSERT INTO gates ({KEPT}{names}) SELECT *{values} FROM kept")
    op.execute("DROP TABLE kept")


def upgrade() -> None:
    _create(
        "turns",
        ["session", "number"],
        "sessions",
        *_text("session"),
        *_integer("number", "started_at"),
        *_integer("ended_at", nullable=True),
        *_text("prompt"),
        *_text("branch", nullable=True),
        *_integer("sequence"),
        _flag("background"),
        *_integer("undoes", nullable=True),
    )
    _create(
        "edits",
        ["position"],
        "turns",
        *_integer("position"),
        *_text("id", "session"),
        *_integer("turn", "at"),
        *_text("project"),
        _path("root"),
        _path("path"),
        *_text("place"),
        *_integer(*(f"{version}_mode" for version in VERSIONS)),
        *_text(*(f"{version}_digest" for version in VERSIONS)),
        *_integer("added", "removed"),
        _flag("named"),
        *_text("owed", nullable=True),
        sa.UniqueConstraint("id", name=op.f("uq_edits_id")),
    )
    op.create_index("ix_edits_session", "edits", ["session", "turn"])
    op.create_index("ix_edits_path", "edits", ["project", "path"])
    op.create_index("ix_edits_at", "edits", ["root", "at"])
    is_open = sa.text("owed IS NOT NULL")
    op.create_index("ix_edits_open", "edits", ["project", "session"], sqlite_where=is_open)
    op.create_index("ix_edits_owed", "edits", ["session"], sqlite_where=is_open)
    for version in VERSIONS:
        op.create_index(f"ix_edits_{version}", "edits", [f"{version}_digest"])
    _create(
        "commits",
        ["id", "session"],
        "turns",
        *_text("id", "session"),
        *_integer("turn"),
        *_text("subject"),
    )
    op.create_index("ix_commits_session", "commits", ["session", "turn"])
    _create(
        "marks",
        ["session", "root"],
        "sessions",
        *_text("session"),
        _path("root"),
        *_text("snapshot", nullable=True),
        *_integer("at", "sequence", "chat_mark"),
        *_text("branch", nullable=True),
        *_text("tips", "stashes", "staged"),
        sa.ForeignKeyConstraint(["snapshot"], ["snapshots.id"], name=op.f("fk_marks_snapshot")),
    )
    op.create_index("ix_marks_root", "marks", ["root"])
    op.create_index("ix_marks_snapshot", "marks", ["snapshot"])
    op.add_column("notices", sa.Column("text", sa.Text()))

    gated = "FROM gates JOIN sessions ON sessions.id = session WHERE baseline IS NOT NULL"
    op.execute(f"""
        INSERT INTO turns (session, number, started_at, ended_at, prompt, sequence, background)
        SELECT session, 1, updated_at, clean_at, '', turn_sequence, clean_at IS NULL {gated}""")
    op.execute(f"""
        INSERT INTO marks (session, root, snapshot, at, sequence, chat_mark, tips, stashes, staged)
        SELECT session, root, baseline, updated_at, turn_sequence, chat_mark, tips, '', '' {gated}
        """)
    _replace_gates([])
    for name, query in VIEWS.items():
        op.execute(f"CREATE VIEW {name} AS {query}")


def downgrade() -> None:
    for name in VIEWS:
        op.execute(f"DROP VIEW {name}")
    op.execute("DELETE FROM gates WHERE session NOT IN (SELECT session FROM marks)")
    columns = [
        _path("root"),
        *_text("baseline", nullable=True),
        *_text("tips"),
        *_integer("chat_mark", "turn_sequence"),
        *_integer("reflog_mark", "clean_at", nullable=True),
        sa.ForeignKeyConstraint(["baseline"], ["snapshots.id"], name=op.f("fk_gates_baseline")),
    ]
    marked = ("root", "snapshot", "tips", "chat_mark", "sequence")
    _replace_gates(
        columns,
        ", root, baseline, tips, chat_mark, turn_sequence",
        "".join(f", (SELECT {name} FROM marks WHERE session = kept.session)" for name in marked),
    )
    op.create_index("ix_gates_root", "gates", ["root"])
    op.create_index("ix_gates_baseline", "gates", ["baseline"])
    op.execute("ALTER TABLE notices DROP COLUMN text")
    for table in ("marks", "commits", "edits", "turns"):
        op.drop_table(table)
