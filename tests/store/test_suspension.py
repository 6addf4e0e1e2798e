"""A process that is suspended holds nobody up, or is named."""

import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import reviewstate
from reviewstate.util import process

from support.harness import PYTHON, wait_until

WRITER = """
import reviewstate
with reviewstate.open() as store, store.transaction() as tx:
    tx.chat.append("s", "kept")
    print("holding", flush=True)
    input()
input()
"""


@pytest.fixture
def writer(box):
    """In a transaction, and in a process group of its own, as a shell would start it."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    child = subprocess.Popen([PYTHON, "-c", WRITER], env=box.env, process_group=0, **pipes)
    box.children.append(child)
    child.stdout.readline()
    return child


def wait_until_suspended(child):
    wait_until(lambda: process.probe(child.pid).suspended)


def busy_message(box):
    with (
        reviewstate.open(box.db, timeout=0.1) as store,
        pytest.raises(reviewstate.BusyError) as raised,
        store.transaction(),
    ):
        pass
    return str(raised.value)


def write_lock(box):
    return next(d for d in box.json("doctor", code=1) if d["check"] == "write lock")["detail"]


def test_ctrl_z_waits_for_the_end_of_a_write(box, writer):
    writer.send_signal(signal.SIGTSTP)
    os.write(writer.stdin.fileno(), b"\n")
    wait_until_suspended(writer)
    assert box.json("chat", "append", "--session", "s", "next")["sequence"] == 2


def test_a_holder_that_was_stopped_by_force_is_named(box, writer):
    writer.send_signal(signal.SIGSTOP)
    wait_until_suspended(writer)
    for message in (busy_message(box), write_lock(box)):
        assert f"suspended process {writer.pid} (python" in message
        assert f"kill -CONT {writer.pid}" in message


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists locks")
def test_a_sql_shell_that_holds_the_lock_is_named(box):
    with closing(sqlite3.connect(box.db, isolation_level=None)) as shell:
        shell.execute("BEGIN IMMEDIATE")
        assert f"process {os.getpid()} " in busy_message(box)
        assert f"process {os.getpid()} " in write_lock(box)
