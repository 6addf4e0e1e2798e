"""The schema, its revisions, and the statements compiled against it."""

import contextlib
import os
import re
import shutil
import sqlite3
import stat
import subprocess
import sys

import pytest
from alembic.script import ScriptDirectory
from sqlalchemy import create_engine

import reviewstate
from reviewstate.store import compiler, migrate, sql, tables
from reviewstate.store.connection import HEAD, REVISIONS

from support import CHECKOUT, VIEWS


def schema(connection):
    """Each table and index with its clauses, in any order."""
    rows = connection.execute(
        "SELECT name, sql FROM sqlite_master WHERE type IN ('table', 'index')"
    )
    kept = [row for row in rows if row[1] and not re.search("_search|alembic", row[0])]
    return {
        name: sorted(part.strip() for part in re.split("[,\n]", text) if part.strip())
        for name, text in kept
    }


def test_the_compiled_statements_are_current():
    assert compiler.TARGET.read_text() == compiler.generate(), "run scripts/generate"


def test_the_revision_constants_match_the_migrations():
    scripts = ScriptDirectory.from_config(migrate.alembic_config())
    assert tuple(script.revision for script in scripts.walk_revisions())[::-1] == REVISIONS


def test_models_and_revisions_do_not_drift(template, tmp_path):
    engine = create_engine(f"sqlite:///{tmp_path}/models.db")
    tables.metadata.create_all(engine)
    engine.dispose()
    with (
        contextlib.closing(sqlite3.connect(template)) as revised,
        contextlib.closing(sqlite3.connect(tmp_path / "models.db")) as modelled,
    ):
        assert schema(revised) == schema(modelled)


def test_plain_alembic_works_from_the_checkout(fresh):
    script = "import sys, alembic.config as c\nfor line in sys.argv[1:]: c.main(line.split())"
    argv = [sys.executable, "-c", script, "upgrade head", "check", "downgrade base", "upgrade head"]
    subprocess.run(argv, cwd=CHECKOUT, env=fresh.env, check=True, capture_output=True)
    assert fresh.sql("SELECT version_num FROM alembic_version") == [(HEAD,)]
    assert fresh.json("session", "list") == []


def test_a_new_database_is_private_and_durable(fresh):
    with reviewstate.open(fresh.db) as store, store.transaction() as tx:
        tx.chat.append("s", "hi")
        names = ("journal_mode", "synchronous", "foreign_keys", "auto_vacuum")
        assert [tx.db.value(f"PRAGMA {name}") for name in names] == ["wal", 2, 1, 2]
        assert {stat.S_IMODE(p.stat().st_mode) for p in fresh.db.parent.iterdir()} == {0o600}
    assert stat.S_IMODE(fresh.db.parent.stat().st_mode) == 0o700


def refused_untouched(box, *words):
    before = box.db.read_bytes()
    error = box.run("chat", "append", "--session", "s", "hi", code=74).stderr
    assert all(word in error for word in words), error
    assert box.db.read_bytes() == before


def test_a_newer_database_is_refused(box, store):
    box.sql("UPDATE alembic_version SET version_num = '0999'")
    with pytest.raises(reviewstate.StoreError, match="0999"), store.transaction():
        pass
    refused_untouched(box, "0999", HEAD, "Upgrade")


def test_other_files_are_refused(box):
    box.db.write_text("a shopping list\n" * 100)
    refused_untouched(box, "not a database")
    box.db.unlink()
    box.sql("CREATE TABLE alembic_version AS SELECT '0001' AS version_num")
    refused_untouched(box, "another program")
    assert os.listdir(box.db.parent) == ["state.db"]


BASELINES = """(
    SELECT *, snapshot AS baseline, sequence AS turn_sequence, NULL AS reflog_mark, NULL AS clean_at
    FROM full.gates JOIN full.marks USING (session))"""


def old_database(box, revision, source):
    """A database at `revision`, with the rows of `source` that it has a place for."""
    box.db.unlink()
    migrate.upgrade(str(box.db), 5, revision)
    with contextlib.closing(sqlite3.connect(box.db)) as old, old:
        old.execute("ATTACH ? AS full", [str(source)])
        for table in tables.metadata.sorted_tables:
            names = [row[1] for row in old.execute(f"PRAGMA main.table_info({table})")]
            rows = f"full.{table}"
            if "baseline" in names:  # a gate then held what is now its session's mark
                rows = BASELINES
            if names:
                columns = ", ".join(f'"{name}"' for name in names)
                old.execute(f"INSERT OR REPLACE INTO main.{table} SELECT {columns} FROM {rows}")
        old.execute("CREATE VIEW mine AS SELECT text FROM chat WHERE kind = 'user'")


@pytest.mark.parametrize("revision", REVISIONS[:-1])
def test_an_old_schema_is_upgraded_once_and_whole(gated, revision):
    agent = gated.agent(session="worker").start()
    agent.prompt("Find the aardvark")
    agent.edit("app.py", "BUG\n")
    agent.stop()
    gated.run("mail", "send", "--to", "worker", "一只aardvark来信")
    gated.run("checkpoint", "create", "--session", "worker")
    gated.run("cache", "put", "k")
    old_database(gated, revision, shutil.copy(gated.db, gated.root / "full.db"))
    present = {row[0] for row in gated.sql("SELECT name FROM sqlite_master")}
    queries = [
        # A view may gain columns; those it had stay as they were.
        f"SELECT {', '.join(row[1] for row in gated.sql(f'PRAGMA table_info({view})'))} FROM {view}"
        for view in (*VIEWS, "mine")
        if view in present
    ]
    before = [gated.sql(query) for query in queries]
    # The race is the same at every revision, so the crowd comes only to the released one.
    if revision == "0004":
        readers = [gated.spawn("cache", "get", "k") for _ in range(16)]
        assert [reader.wait() for reader in readers] == [0] * 16
    gated.run("cache", "get", "k")
    assert [gated.sql(query) for query in queries] == before
    assert [path.name for path in gated.db.parent.glob("*backup*")] == [
        f"state.db.schema-{revision}.backup"
    ]
    gated.run("chat", "append", "--session", "worker", "another aardvark")
    assert len(gated.json("search", "aardvark")) == 3


def test_a_released_baseline_becomes_an_unfinished_turn(gated, agent):
    gated.write("app.py", "BUG\n")
    old_database(gated, "0004", shutil.copy(gated.db, gated.root / "full.db"))
    agent.prompt()
    assert agent.stop()["decision"] == "block"


# These list or sweep on purpose, for a command; no hook runs them.
NOT_FOR_HOOKS = ("OLD_", "EXPIRE_", "OVERVIEW_", "SEARCH_", "SCAN_", "SESSION_LIST", "CACHE_LIST")
NOT_FOR_HOOKS += ("FINDING_DISMISSALS", "PRESENCE_LIST")


def test_no_hook_statement_scans_a_table(template):
    statements = {n: s for n, s in vars(sql).items() if n.isupper() and isinstance(s, str)}
    with contextlib.closing(sqlite3.connect(template)) as connection:
        connection.execute("PRAGMA foreign_keys = ON")

        def scans(statement):
            parameters = dict.fromkeys(re.findall(r":(\w+)", statement), 1)
            plan = connection.execute(f"EXPLAIN QUERY PLAN {statement}", parameters)
            return [
                row[3]
                for row in plan
                if re.match(r"SCAN (?!CONSTANT|family$|anon_\d(?: VIRTUAL|$))", row[3])
            ]

        found = {
            name: scans(s) for name, s in statements.items() if not name.startswith(NOT_FOR_HOOKS)
        }
        assert {name: plan for name, plan in found.items() if plan} == {}
        assert scans(sql.PRESENCE_LIST)


def test_every_statement_is_used():
    source = "".join(path.read_text() for path in (CHECKOUT / "reviewstate/store").rglob("*.py"))
    assert [
        name for name in vars(sql) if name.isupper() and not re.search(rf"sql\.{name}\b", source)
    ] == []
