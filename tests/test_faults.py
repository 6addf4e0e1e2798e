"""Backup, restore and doctor, and the faults that they are for."""

import json
import os
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing

import pytest
from harness import PYTHON, wait_until
from support import age, saved_as, tree

import reviewstate
from reviewstate.system import mounts

APPEND = ("chat", "append", "--session", "s")


def texts(box, *db):
    return [entry["text"] for entry in box.json(*db, "chat", "show", "--session", "s")]


def faults(box, *flags):
    done = box.run("doctor", "--json", *flags, code=None)
    found = [d for d in json.loads(done.stdout) if d["status"] == "fault"]
    assert all(d["remedy"] for d in found) and done.returncode == bool(found)
    return {d["check"] for d in found}


def corrupt(box):
    (page,) = box.sql("SELECT rootpage FROM sqlite_master WHERE name = 'chat'")[0]
    with box.db.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xa5" * 4096)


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
    assert (texts(box), faults(box)) == (["backed up"], set())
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
    box.run("db", "restore", "backup.db")
    with store.transaction() as tx:
        tx.chat.append("s", "after")
    assert texts(box) == ["after"]


def test_bad_backups_and_targets_are_refused(box):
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
    for target in (box.db, box.write("notes.txt", "mine"), box.root / "no/such/dir"):
        box.run("db", "backup", target, code=64)
    assert texts(box) == ["kept"] and (box.repo / "notes.txt").read_text() == "mine"


def test_a_corrupt_page_is_reported_and_left_alone(box):
    box.run(*APPEND, "x")
    corrupt(box)
    before = box.db.read_bytes()
    assert "db restore" in box.run("chat", "show", "--session", "s", code=74).stderr
    box.run("db", "backup", "backup.db", code=74)
    assert faults(box, "--fix") == {"integrity"}
    assert box.db.read_bytes() == before and not list(box.repo.iterdir())


def test_doctor_finds_without_changing_and_then_fixes(box):
    box.run(*APPEND, "walrus")
    box.run("install", "--host", "claude", "--host", "gemini")
    assert faults(box) == set()
    box.run("--db", box.root / "other.db", "install", "--host", "codex")
    settings = box.home / ".gemini/settings.json"
    settings.write_text(settings.read_text().replace(PYTHON, "/gone/python"))
    settings = box.home / ".claude/settings.json"
    settings.write_text(settings.read_text().replace('"Stop"', '"Stopped"'))
    box.sql("INSERT INTO chat_search (chat_search) VALUES ('delete-all')")
    box.sql("INSERT INTO session_values VALUES ('nobody', 'k', '1')")
    box.db.chmod(0o644)
    box.run("hook", "--host", "claude", stdin="{")
    box.config.write_text(
        '[review]\nreviewers = ["x"]\nblok_cap = 1\n[reviewers.x]\ncommand = ["gone"]'
    )
    lasting = {"codex hooks", "foreign keys", "config", "reviewer x"}
    before = tree(box.home)
    fixable = {
        "claude hooks",
        "gemini hooks",
        "search index",
        "permissions",
        "hook failures",
    }
    assert faults(box) == lasting | fixable
    assert tree(box.home) == before
    assert faults(box, "--fix") == lasting
    assert box.sql("SELECT count(*) FROM chat_search('walrus')") == [(1,)]


def test_file_systems_that_are_unsafe_for_wal():
    table = (
        "/dev/a / ext4 rw 0 0\nC: /mnt/c 9p rw 0 0\nsrv:/h /home/my\\040share nfs4 rw 0 0\n"
        "//me@s on /Volumes/My Share (smbfs, nodev)"
    )
    paths = ("/mnt/cd/x", "/mnt/c/x", "/home/my share/x", "/Volumes/My Share/x")
    assert [mounts.is_unsafe_for_wal(mounts.kind_in(table, path)) for path in paths] == [
        False,
        True,
        True,
        True,
    ]


def test_a_shell_that_holds_the_write_lock(box):
    box.run(*APPEND, "one")
    with closing(sqlite3.connect(box.db, isolation_level=None)) as shell:
        shell.execute("BEGIN IMMEDIATE")
        writer = box.spawn(*APPEND, "two")
        for command in (
            "status",
            "session list",
            "search one",
            "mail read",
            "export",
            "db backup b.db",
        ):
            box.run(*command.split())
        with (
            reviewstate.open(box.db, timeout=0.05) as store,
            pytest.raises(reviewstate.BusyError),
            store.transaction(),
        ):
            pass
        assert writer.wait() == 75
    assert texts(box) == ["one"]


@pytest.mark.parametrize(
    "command", [["chat", "show", "--session", "s"], ["export"], ["sql", "SELECT * FROM v_chat"]]
)
def test_output_stuck_in_a_pager_pins_nothing(box, store, command):
    with store.transaction() as tx:
        for _ in range(500):
            tx.chat.append("s", "x" * 2000)
    stuck = box.spawn(*command)
    stuck.stdout.read(1)
    box.run(*APPEND, "more")
    assert box.sql("PRAGMA wal_checkpoint(TRUNCATE)") == [(0, 0, 0)] and stuck.poll() is None


def on_small_disk(box, script):
    """Run a script with a private 2 MB file system over the state directory."""
    namespace = ["unshare", "--mount", "--map-root-user"]
    if (
        sys.platform != "linux"
        or subprocess.run([*namespace, "true"], capture_output=True).returncode
    ):
        pytest.skip("needs mount namespaces")
    setup = (
        'cp "$1" template; d=$(dirname "$1"); mount -t tmpfs -o size=2m,mode=700 none "$d"; '
        'cp template "$1"; '
    )
    argv = [*namespace, "sh", "-c", setup + script, box.program[0], box.db]
    return subprocess.run(argv, cwd=box.repo, env=box.env, capture_output=True, text=True)


def test_a_full_disk(box):
    box.run(*APPEND, "before")
    box.write("large", "x" * 3_000_000)
    done = on_small_disk(
        box,
        '"$0" chat append --session s - < large; echo $?; '
        '"$0" chat append --session s after; "$0" doctor >/dev/null; echo $?',
    )
    assert done.stdout.split() == ["74", "2", "0"] and "is full" in done.stderr


def test_a_read_only_directory_or_sandbox(box):
    box.write("event", box.agent().payload("start"))
    done = on_small_disk(
        box,
        'mount -o remount,ro "$d"; "$0" cache put k; echo $?; '
        '"$0" hook --host claude < event; echo $?',
    )
    code, output, hook_code = done.stdout.splitlines()
    assert (code, hook_code) == ("74", "0") and "cannot write" in json.loads(output)[
        "systemMessage"
    ]
    assert str(box.db.parent) in done.stderr and "reviewstate mcp" in done.stderr
    assert list(box.root.rglob("*.db")) == [box.db]


def test_a_fifo_or_directory_for_a_database(box):
    os.mkfifo(box.root / "fifo")
    for path in (box.root / "fifo", box.repo):
        assert "not a regular file" in box.run("--db", path, "who", code=74).stderr


def test_a_clock_that_steps_back(box):
    box.run(*APPEND, "one")
    box.run("mail", "send", "--to", "s", "one")
    box.run("ledger", "record", "--session", "s", stdin='[{"rule": "r", "file": "f"}]')
    age(box, days=-2)
    box.run(*APPEND, "two")
    box.run("mail", "send", "--to", "s", "two")
    box.run("ledger", "record", "--session", "s", stdin='[{"rule": "r", "file": "f"}]')
    assert (
        texts(box)
        == [mail["body"] for mail in box.json("mail", "read", "--session", "s")]
        == ["one", "two"]
    )
    assert box.sql("SELECT turns, updated_at >= created_at FROM v_findings, v_sessions") == [(2, 1)]
    assert not any(box.json("prune").values())


def test_config_as_people_save_it(box):
    for data in saved_as('[review]\nreviewers = ["é"]\n'):
        box.config.write_bytes(data)
        assert box.json("config", "show")["review.reviewers"]["value"] == ["é"]


@pytest.mark.parametrize(
    ("command", "stdin", "limit"),
    [
        ("chat append --session s -", "x" * (4 * 2**20 + 1), "4 MiB"),
        ("mail send --from s --to user -", "é" * (2**19 + 1), "1 MiB"),
        ("session set s k -", "[" * 101 + "]" * 101, "100 levels"),
        ("ledger record --session s", json.dumps([{"rule": "r", "file": "f"}] * 10_001), "10,000"),
    ],
    ids=range(4),
)
def test_limits(box, command, stdin, limit):
    assert limit in box.run(*command.split(), stdin=stdin, code=64).stderr
    assert box.sql("SELECT * FROM v_sessions") == []


def test_endless_input_is_refused(box):
    assert (
        "over the limit"
        in box.run("ledger", "record", "--session", "s", "/dev/zero", code=64).stderr
    )


DYING_MIGRATION = """
import os, sys, reviewstate
from sqlalchemy import Engine, event
left = int(sys.argv[1])
@event.listens_for(Engine, "before_cursor_execute")
def step(*_):
    global left
    left -= 1
    left or os.kill(os.getpid(), 9)
reviewstate.open()
"""


def test_a_kill_during_creation_leaves_a_file_that_works(fresh):
    for step in (1, 9, 60):
        assert fresh.spawn(step, program=[PYTHON, "-c", DYING_MIGRATION]).wait() == -9
    fresh.run(*APPEND, "fine")
    assert (faults(fresh), fresh.sql("PRAGMA auto_vacuum")) == (set(), [(2,)])


def test_an_import_that_is_killed_can_be_run_again(box):
    agent = box.agent(session="s")
    for n in range(8000):
        agent.log("user", str(n))
    importing = box.spawn("import", "--from", "claude", agent.transcript)
    wait_until(lambda: box.sql("SELECT 1 FROM v_chat LIMIT 1"))
    importing.kill()
    box.run("import", "--from", "claude", agent.transcript)
    assert texts(box) == [str(n) for n in range(8000)]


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


@pytest.mark.parametrize("dropped", ["TABLE cache", "VIEW v_chat", "TRIGGER chat_search_insert"])
def test_doctor_names_what_the_schema_lacks(box, dropped):
    box.sql(f"DROP {dropped}")
    (fault,) = (found for found in box.json("doctor", code=1) if found["status"] == "fault")
    assert dropped.split()[1] in fault["detail"]


def test_doctor_sees_that_the_hooks_config_has_moved(box):
    old = box.write(box.root / "old.toml", "")
    box.run("install", "--host", "claude", env={"REVIEWSTATE_CONFIG": str(old)})
    assert "another config" in box.run("doctor", code=1).stdout
    old.rename(box.config)
    assert "their config is gone" in box.run("doctor", code=1).stdout
    box.run("doctor", "--fix")
    assert str(old) not in (box.home / ".claude/settings.json").read_text()


def test_a_callers_own_sqlite_error_stays_theirs(store):
    with pytest.raises(sqlite3.OperationalError, match="no such table"), store.transaction():
        sqlite3.connect(":memory:").execute("SELECT * FROM theirs")
