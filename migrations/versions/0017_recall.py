"""A ranked index of what was said, imported turns, repositories, and one-hour cache writes."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"

FLAG = "INTEGER DEFAULT 0 NOT NULL"
COLUMNS = (("turns", "is_imported", FLAG), ("usage", "cache_write_1h_tokens", FLAG))
HANDED_OVER = "id IN (SELECT session FROM gates WHERE handed_over IS NOT NULL)"
COUNTS = "input_tokens, cache_read_tokens, cache_write_tokens, output_tokens"
SAID = "kind IN ('user', 'agent')"
ADD = f"""INSERT INTO speech_search (rowid, text, words)
    SELECT new.id, new.text, new.words WHERE new.{SAID};"""
REMOVE = f"""INSERT INTO speech_search (speech_search, rowid, text, words)
    SELECT 'delete', old.id, old.text, old.words WHERE old.{SAID};"""
TRIGGERS = {
    "insert": f"AFTER INSERT ON chat WHEN new.{SAID} BEGIN {ADD} END",
    "delete": f"AFTER DELETE ON chat WHEN old.{SAID} BEGIN {REMOVE} END",
    "update": f"""AFTER UPDATE OF kind, text, words ON chat WHEN old.{SAID} OR new.{SAID}
        BEGIN {REMOVE} {ADD} END""",
}


def _iso(column: str) -> str:
    return f"strftime('%Y-%m-%dT%H:%M:%fZ', {column} / 1000.0, 'unixepoch') AS {column}"


def _replace_views(more_of_sessions: str, more_of_usage: str) -> None:
    op.execute("DROP VIEW IF EXISTS v_sessions")
    op.execute(f"""
        CREATE VIEW v_sessions AS
        SELECT id, name, host, cwd, CASE WHEN {HANDED_OVER} THEN 'blocked' ELSE state END AS state,
            {_iso("created_at")}, {_iso("updated_at")}, title, model, role, project,
            {_iso("archived_at")}, parent{more_of_sessions}
        FROM sessions""")
    op.execute("DROP VIEW IF EXISTS v_usage")
    op.execute(f"""
        CREATE VIEW v_usage AS
        SELECT session, {_iso("at")}, model, {COUNTS}{more_of_usage} FROM usage""")


def upgrade() -> None:
    for table, name, definition in COLUMNS:
        op.execute(f"ALTER TABLE {table} ADD COLUMN {name} {definition}")
    op.create_table(
        "repositories",
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("root_commit", sa.Text(), nullable=False),
        sa.Column("belongs", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("project", "root_commit", name="pk_repositories"),
        sqlite_strict=True,
    )
    _replace_views(", branch", ", cache_write_1h_tokens")
    op.execute("CREATE VIEW v_commits AS SELECT session, turn, id, subject FROM commits")

    op.execute(f"CREATE VIEW speech AS SELECT id, text, words FROM chat WHERE {SAID}")
    op.execute(
        "CREATE VIRTUAL TABLE speech_search USING fts5(text, words, content=speech, "
        "content_rowid=id, tokenize='porter unicode61 remove_diacritics 2')"
    )
    op.execute("INSERT INTO speech_search (speech_search) VALUES ('rebuild')")
    # Small pages keep each step of a merge short, as in the other indexes.
    op.execute("INSERT INTO speech_search (speech_search, rank) VALUES ('pgsz', 1000)")
    for event, definition in TRIGGERS.items():
        op.execute(f"CREATE TRIGGER speech_search_{event} {definition}")


def downgrade() -> None:
    for event in TRIGGERS:
        op.execute(f"DROP TRIGGER speech_search_{event}")
    op.execute("DROP TABLE speech_search")
    op.execute("DROP VIEW speech")
    op.execute("DROP VIEW v_commits")
    _replace_views("", "")
    op.execute("DROP TABLE repositories")
    for table, name, _ in COLUMNS:
        op.execute(f"ALTER TABLE {table} DROP COLUMN {name}")
