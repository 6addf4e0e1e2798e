"""Full-text indexes over transcripts and mail."""

from alembic import op

revision = "0004"
down_revision = "0003"

# Letters without case (category Lo: Chinese, Japanese, Thai, ...) separate words instead of
# joining them. A Latin word inside such text is then indexed, and the rest is found by a scan.
TOKENIZER = "unicode61 remove_diacritics 2 categories 'Lu Ll Lt N* Co'"
INDEXED = (("chat", "id", "text"), ("mail", "position", "body"))


def upgrade() -> None:
    for table, key, column in INDEXED:
        index = f"{table}_search"
        add = f"INSERT INTO {index} (rowid, {column}) VALUES (new.{key}, new.{column});"
        remove = (
            f"INSERT INTO {index} ({index}, rowid, {column}) "
            f"VALUES ('delete', old.{key}, old.{column});"
        )
        op.execute(
            f"CREATE VIRTUAL TABLE {index} USING fts5({column}, content={table}, "
            f'content_rowid={key}, columnsize=0, tokenize="{TOKENIZER}")'
        )
        op.execute(f"CREATE TRIGGER {index}_insert AFTER INSERT ON {table} BEGIN {add} END")
        op.execute(f"CREATE TRIGGER {index}_delete AFTER DELETE ON {table} BEGIN {remove} END")
        op.execute(
            f"CREATE TRIGGER {index}_update AFTER UPDATE OF {column} ON {table} "
            f"BEGIN {remove} {add} END"
        )
        op.execute(f"INSERT INTO {index} ({index}) VALUES ('rebuild')")


def downgrade() -> None:
    for table, _, _ in INDEXED:
        for event in ("insert", "delete", "update"):
            op.execute(f"DROP TRIGGER {table}_search_{event}")
        op.execute(f"DROP TABLE {table}_search")
