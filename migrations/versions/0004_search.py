"""Full-text indexes over transcripts and mail."""

import re

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

INDEXED = (("chat", "id", "text"), ("mail", "position", "body"))
UNSPACED = (
    "[\u0e00-\u109f\u1780-\u17ff\u2e80-\u9fff\uac00-\ud7ff\uf900-\ufaff\uff66-\uffdc"
    "\U0001f000-\U0003ffff]+"
)


def _embedded_words(text: str) -> str | None:
    """The words inside scripts that are written without spaces."""
    runs = [run for run in text.split() if not run.isascii() and re.search(UNSPACED, run)]
    return " ".join(re.sub(UNSPACED, " ", " ".join(runs)).split()) or None


def upgrade() -> None:
    op.get_bind().connection.create_function("embedded_words", 1, _embedded_words)
    for table, key, column in INDEXED:
        index = f"{table}_search"
        op.add_column(table, sa.Column("words", sa.Text()))
        op.execute(
            f"UPDATE {table} SET words = embedded_words({column}) "
            f"WHERE embedded_words({column}) IS NOT NULL"
        )
        op.execute(
            f"CREATE VIRTUAL TABLE {index} USING fts5({column}, words, content={table}, "
            f"content_rowid={key}, columnsize=0, tokenize='unicode61 remove_diacritics 2')"
        )
        # FTS5 merges a fixed number of pages at a time, in whichever transaction is writing.
        # Small pages keep that short, also for a hook that writes in the middle of a prune.
        op.execute(f"INSERT INTO {index} ({index}, rank) VALUES ('pgsz', 1000)")
        add = (
            f"INSERT INTO {index} (rowid, {column}, words) "
            f"VALUES (new.{key}, new.{column}, new.words);"
        )
        remove = (
            f"INSERT INTO {index} ({index}, rowid, {column}, words) "
            f"VALUES ('delete', old.{key}, old.{column}, old.words);"
        )
        op.execute(f"CREATE TRIGGER {index}_insert AFTER INSERT ON {table} BEGIN {add} END")
        op.execute(f"CREATE TRIGGER {index}_delete AFTER DELETE ON {table} BEGIN {remove} END")
        op.execute(
            f"CREATE TRIGGER {index}_update AFTER UPDATE OF {column}, words ON {table} "
            f"BEGIN {remove} {add} END"
        )
        op.execute(f"INSERT INTO {index} ({index}) VALUES ('rebuild')")


def downgrade() -> None:
    for table, _, _ in INDEXED:
        for event in ("insert", "delete", "update"):
            op.execute(f"DROP TRIGGER {table}_search_{event}")
        op.execute(f"DROP TABLE {table}_search")
        op.execute(f"ALTER TABLE {table} DROP COLUMN words")
