"""Locks, full disks, clocks and kills."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import reviewstate

from support import age
from support.damage import APPEND, corrupt, faults, texts
from support.harness import PYTHON


def test_a_corrupt_page_is_reported_and_left_alone(box):
    box.run(*APPEND, "x")
    corrupt(box)
    before = box.db.read_bytes()
    assert "db restore" in box.run("chat", "show", "--session", "s", code=74).stderr
    box.run("db", "backup", "backup.db", code=74)
    assert faults(box, "--fix") == {"integrity"}
    assert box.db.read_bytes() == before
    assert not list(box.repo.iterdir())


# The command line, waiting one second for the lock instead of ten.
IMPATIENT = """
import sys
from reviewstate.cli.main import run_command
from reviewstate.store.database import Store
Store.__init__.__kwdefaults__["timeout"] = 1
sys.exit(run_command(sys.argv[1:]))
"""


def test_a_shell_that_holds_the_write_lock(box):
    box.run(*APPEND, "one")
    with closing(sqlite3.connect(box.db, isolation_level=None)) as shell:
        shell.execute("BEGIN IMMEDIATE")
        writer = box.spawn(*APPEND, "two", program=[PYTHON, "-c", IMPATIENT])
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
    assert box.sql("PRAGMA wal_checkpoint(TRUNCATE)") == [(0, 0, 0)]
    assert stuck.poll() is None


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
    assert done.stdout.split() == ["74", "2", "0"]
    assert "is full" in done.stderr


def test_a_read_only_directory_or_sandbox(box):
    box.write("event", box.agent().payload("start"))
    done = on_small_disk(
        box,
        'mount -o remount,ro "$d"; "$0" cache put k; echo $?; '
        '"$0" hook --host claude < event; echo $?',
    )
    code, output, hook_code = done.stdout.splitlines()
    assert code == "74"
    assert hook_code == "0"
    assert "cannot write" in json.loads(output)["systemMessage"]
    assert str(box.db.parent) in done.stderr
    assert "reviewstate mcp" in done.stderr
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
    assert faults(fresh) == set()
    assert fresh.sql("PRAGMA auto_vacuum") == [(2,)]
