"""Backup and restore, and the damage that they are for."""

import os
import stat

import pytest

from support.damage import APPEND, corrupt, faults, texts
from support.harness import PYTHON

KILLED_WRITER = """
import os, reviewstate
store = reviewstate.open()
with store.transaction() as tx:
    tx.chat.append("s", "only in the WAL")
os.kill(os.getpid(), 9)
"""


def kill_a_writer(box):
    assert box.spawn(program=[PYTHON, "-c", KILLED_WRITER]).wait() == -9


@pytest.mark.parametrize(
    "present", ["sound", "writer killed", "corrupt", "garbage", "gone with a WAL left"]
)
def test_restore_works_whatever_it_replaces(box, present):
    box.run(*APPEND, "backed up")
    backup = box.root / "backup.db"
    box.run("db", "backup", backup)
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    box.run(*APPEND, "later")
    if present in ("writer killed", "gone with a WAL left"):
        kill_a_writer(box)
    if present == "corrupt":
        corrupt(box)
    elif present == "garbage":
        box.db.write_text("garbage" * 999)
    elif present == "gone with a WAL left":
        box.db.unlink()
        assert "still holds data" in box.run(*APPEND, "x", code=74).stderr
    damaged = box.db.exists() and box.db.read_bytes()
    kept = box.json("db", "restore", backup)["kept"]
    assert texts(box) == ["backed up"]
    assert faults(box) == set()
    assert box.sql("PRAGMA auto_vacuum") == [(2,)]
    if present in ("sound", "writer killed"):
        assert texts(box, "--db", kept)[-1] == (
            "later" if present == "sound" else "only in the WAL"
        )
    elif damaged:
        assert box.db.with_name(os.path.basename(kept)).read_bytes() == damaged


@pytest.mark.parametrize("damaged", [False, True])
def test_an_open_store_is_not_stranded_by_a_restore(box, store, damaged):
    box.run("db", "backup", "backup.db")
    if damaged:
        corrupt(box)
    box.run("db", "restore", "backup.db", process=True)
    with store.transaction() as tx:
        tx.chat.append("s", "after")
    assert texts(box) == ["after"]


def test_bad_backups_are_refused(box):
    box.run(*APPEND, "kept")
    box.run("db", "backup", "good.db")
    box.run("db", "backup", "good.db")
    data = (box.repo / "good.db").read_bytes()
    for bad in (
        b"",
        b"text" * 999,
        data[: len(data) // 2],
        data[:8192] + b"\xa5" * 8192 + data[16384:],
    ):
        box.run("db", "restore", box.write("bad.db", bad), code=74)
    assert texts(box) == ["kept"]


def test_bad_backup_targets_are_refused(box):
    box.run(*APPEND, "kept")
    for target in (box.db, box.write("notes.txt", "mine"), box.root / "no/such/dir"):
        box.run("db", "backup", target, code=64)
    assert texts(box) == ["kept"]
    assert (box.repo / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("damage", ["schema text", "format number", "one byte"])
def test_other_damage_is_named_and_can_be_restored(box, damage):
    box.run("db", "backup", "good.db")
    data = box.db.read_bytes()
    damaged = {
        "schema text": data.replace(b"CREATE TABLE sessions", b"CREATE \xff\xfeBLE sessions"),
        "format number": data[:47] + b"\x09" + data[48:],
        "one byte": b"\n",
    }
    box.db.write_bytes(damaged[damage])
    assert "db restore" in box.run(*APPEND, "x", code=74).stderr
    box.run("db", "restore", "good.db")
    box.run(*APPEND, "x")


def test_overlapping_backups_of_a_database_with_orphans_can_be_restored(box):
    box.sql("INSERT INTO session_values VALUES ('nobody', 'k', '1')")
    backups = [box.spawn("db", "backup", "b.db") for _ in range(3)]
    assert [backup.wait() for backup in backups] == [0] * 3
    box.run("db", "restore", "b.db")
    assert os.listdir(box.repo) == ["b.db"]


def test_a_database_that_was_lost_and_made_anew_does_not_replace_its_backup(box):
    box.run("chat", "append", "--session", "s", "precious")
    box.run("db", "backup", "backup")
    box.db.write_bytes(b"")
    box.run("chat", "append", "--session", "t", "new")
    assert "lost since" in box.run("db", "backup", "backup", code=64).stderr
    box.run("db", "restore", "backup")
    box.run("db", "backup", "backup")
    assert box.sql("SELECT text FROM v_chat") == [("precious",)]
