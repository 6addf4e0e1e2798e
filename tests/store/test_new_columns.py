"""A column can be added to any table without changing what commands, the API or imports do."""

import json
import subprocess
import sys

import pytest

from reviewstate.model.records import Entry, as_json
from reviewstate.store import compiler, tables

from support import CHECKOUT

# Compiles the statements with one more column in the tables. With an argument, `chat` exports it.
WIDEN = """
import sys
from sqlalchemy import Column, Text
from reviewstate.store import compiler, tables
for table in tables.metadata.tables.values():
    table.append_column(Column("extra", Text, nullable=False, server_default="none"))
if sys.argv[1:]:
    from reviewstate.store.queries.fates import FATES
    fate = FATES[tables.chat]
    export = fate.export._replace(columns=fate.export.columns + " extra")
    FATES[tables.chat] = fate._replace(export=export)
print(compiler.generate(), end="")
"""
READS = (
    "chat show --session s",
    "session show s",
    "mail read --session s --peek",
    "ledger show --session s",
    "cache list",
    "export",
)


def widened_statements(*args):
    argv = [sys.executable, "-c", WIDEN, *args]
    return subprocess.run(argv, cwd=CHECKOUT, check=True, capture_output=True, text=True).stdout


def widen(box):
    for name in tables.metadata.tables:
        box.sql(f"ALTER TABLE {name} ADD COLUMN extra TEXT NOT NULL DEFAULT 'none'")


def write_records(store):
    with store.transaction() as tx:
        tx.chat.append("s", "hi", role="lead")
        tx.mail.send("s", "hello")
        tx.ledger.record("s", [{"rule": "r", "file": "f"}])
        tx.cache.put("k")


def export_without(box, table, *columns):
    records = json.loads(box.run("export", "--json").stdout)
    for record in records:
        if record["type"] == table:
            for column in columns:
                del record[column]
    return "".join(json.dumps(record) + "\n" for record in records)


def test_a_new_column_changes_no_statement():
    assert widened_statements() == compiler.TARGET.read_text()


def test_a_new_column_changes_no_output(box, store):
    write_records(store)
    before = [box.json(*command.split()) for command in READS]
    widen(box)
    assert [box.json(*command.split()) for command in READS] == before


def test_a_new_field_of_a_record_stays_out_of_its_json():
    class Wider(Entry):
        def _asdict(self):
            return super()._asdict() | {"tokens": 3}

    assert as_json(Wider("user", "hi")) == as_json(Entry("user", "hi"))


def test_an_older_export_gets_the_default_of_a_new_exported_column(box, store, other, monkeypatch):
    box.run(*other, "chat", "append", "--session", "s", "old")
    older = json.loads(box.run(*other, "export", "--json").stdout)
    statements = {}
    exec(widened_statements("export it"), statements)
    for name in ("TRANSFER_IN", "TRANSFER_DEFAULTS"):
        monkeypatch.setattr(f"reviewstate.store.sql.{name}", statements[name])
    widen(box)
    assert ":extra" in statements["TRANSFER_IN"]["chat"]
    with store.transaction() as tx:
        assert [tx.transfer.add(record) for record in older[1:-1]] == [True, True]
    assert box.sql("SELECT text, extra FROM chat") == [("old", "none")]


@pytest.mark.parametrize(
    ("table", "column", "default"), [("chat", "role", None), ("mail", "held", 0)]
)
def test_an_import_defaults_a_column_that_the_file_lacks(box, store, other, table, column, default):
    write_records(store)
    older = export_without(box, table, column)
    assert box.json(*other, "import", "--from", "export", stdin=older)["skipped"] == 0
    assert box.json(*other, "sql", f"SELECT {column} FROM {table}") == [{column: default}]


def test_a_record_without_a_column_that_has_no_default_is_damaged(box, store, other):
    write_records(store)
    damaged = export_without(box, "mail", "body")
    done = box.run(*other, "import", "--from", "export", "--json", stdin=damaged, code=1)
    assert json.loads(done.stdout)["skipped"] == 1
    assert "not a valid mail record" in done.stderr
