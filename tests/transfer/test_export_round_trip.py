"""Exporting, and importing an export."""

import json
import os

import pytest

from support import CHECKOUT
from support.sample_history import FLOW, SOURCES, bring, views


@pytest.fixture
def full(gated):
    """Something of every kind."""
    for source in SOURCES:
        bring(gated, source)
    agent = gated.agent(session="s").start()
    agent.edit("app.py", "BUG\nBUG 2\n")
    agent.stop()
    gated.write(os.fsdecode(b"\xff"), "odd")
    fingerprint = gated.sql("SELECT fingerprint FROM v_findings")[0][0]
    for command in (
        f"ledger dismiss {fingerprint} --reason r",
        "cache put k",
        "session set s k null",
        "checkpoint create --session s",
        "attachment add app.py --session s",
    ):
        gated.run(*command.split())
    return gated


def test_export_then_import_gives_equal_views_but_no_cache(full, other):
    exported = full.run("export").stdout
    assert full.json(*other, "import", "--from", "export", stdin=exported)["skipped"] == 0
    assert views(full, *other) == views(full) | {"v_cache": []}


def test_with_the_cache_an_import_is_a_complete_copy(full, other):
    exported = full.run("export").stdout
    full.run(*other, "import", "--from", "export", stdin=exported)
    counts = full.json(*other, "import", "--from", "export", "--include-cache", stdin=exported)
    assert counts["added"] == 1
    assert views(full, *other) == views(full)
    assert full.run(*other, "export").stdout == exported


def test_importing_ones_own_export_adds_nothing(full):
    exported = full.run("export").stdout
    assert full.json("import", "--from", "export", stdin=exported)["added"] == 0


def test_the_export_format_is_the_documented_one(full):
    manual = (CHECKOUT / "docs/export.md").read_text()
    records = [json.loads(line) for line in full.run("export", "--exact").stdout.splitlines()]
    for kind, record in {record["type"]: record for record in records}.items():
        assert f"| `{kind}` | {', '.join(list(record)[1:])} |" in manual


def test_one_session_merges_into_a_database_with_data(box, other):
    for db, session, text in (((), "s", "here"), ((), "t", "not exported"), (other, "s", "there")):
        box.run(*db, "chat", "append", "--session", session, text)
    box.run("export", "--session", "s", "--output", "s.jsonl")
    assert [
        box.json(*other, "import", "--from", "export", "s.jsonl")["added"] for _ in range(2)
    ] == [1, 0]
    assert [(r["sequence"], r["text"]) for r in views(box, *other)["v_chat"]] == [
        (1, "there"),
        (2, "here"),
    ]


@pytest.fixture
def exported(box):
    """The export of a session that has a workspace."""
    bring(box, "flowdular")
    return box.run("export", "--session", FLOW).stdout


def test_a_hostile_or_damaged_record_is_named_and_the_rest_comes_in(box, other, exported):
    cut_off = "\n".join(exported.splitlines()[:-1])
    hostile = cut_off.replace('"spec/module.yaml", "mode"', '"../../../../../escaped", "mode"')
    done = box.run(
        *other, "import", "--from", "export", stdin=hostile + '\n{"type": "mail"}', code=1
    )
    for cause in ("out of the workspace", "not a valid mail", "cut off"):
        assert cause in done.stderr
    assert not list(box.root.rglob("escaped"))
    assert len(views(box, *other)["v_chat"]) == 4


def test_a_newer_format_asks_for_an_upgrade(box, exported):
    newer = exported.splitlines()[0].replace("1", "2")
    assert "upgrade" in box.run("import", "--from", "export", stdin=newer, code=64).stderr


def test_an_incomplete_snapshot_is_never_restored(box, other, exported):
    box.run(
        *other,
        "import",
        "--from",
        "export",
        stdin=exported.replace('"snapshot_files"', "x"),
        code=1,
    )
    assert "lacks" in box.run(*other, "checkpoint", "restore", 0, "--session", FLOW, code=74).stderr


def test_the_contents_of_a_purged_session_stay_out(box, exported):
    box.run("session", "delete", FLOW, "--purge")
    assert box.json("import", "--from", "export", stdin=exported)["added"] == 0
    assert box.sql("SELECT * FROM blobs") == []


def test_a_newer_export_moves_a_sessions_last_activity(box, other):
    for text in ("one", "two"):
        box.run("chat", "append", "--session", "s", text)
        box.run(*other, "import", "--from", "export", stdin=box.run("export").stdout)
    assert box.json(*other, "session", "list") == box.json("session", "list")


def test_an_export_does_not_overwrite_a_backup(box):
    box.run("session", "create", "--id", "s")
    backup = box.root / "state.backup"
    box.run("db", "backup", backup)
    assert "is a database" in box.run("export", "--output", backup, code=64).stderr
    box.run("db", "restore", backup)
