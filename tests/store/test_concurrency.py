"""Many processes on one database."""

import json
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import age
from support.harness import PYTHON, wait_until

# The whole command line, a thousand times over, without paying for as many interpreters.
WORKER = """
import io, sys
from reviewstate.cli.main import run_command
for n in sys.argv[1:]:
    sys.stdin = io.TextIOWrapper(io.BytesIO(b'[{"rule": "r", "file": "f", "code": "c"}]'))
    for args in (
        ["ledger", "record", "--session", "s", "--escalate-after", "999"],
        ["cache", "put", n],
        ["chat", "append", "--session", "s", n],
        ["mail", "send", "--from", "s", "--to", "user", n],
        ["session", "incr", "s", "count"],
    ):
        assert run_command(args) == 0
"""


def test_sixteen_writers_from_no_database_lose_nothing(fresh):
    numbers = [str(n) for n in range(200)]
    workers = [fresh.spawn(*numbers[n::16], program=[PYTHON, "-c", WORKER]) for n in range(16)]
    assert [worker.communicate()[1] for worker in workers] == [""] * 16
    assert fresh.sql("SELECT turns FROM v_findings") == [(200,)]
    assert fresh.json("session", "get", "s", "count") == 200
    for query in ("key FROM v_cache", "text FROM v_chat", "body FROM v_mail"):
        assert sorted(row[0] for row in fresh.sql(f"SELECT {query}")) == sorted(numbers)
    assert fresh.sql("SELECT sequence FROM v_chat ORDER BY 1") == [(n,) for n in range(1, 201)]


def test_concurrent_readers_share_no_envelope(box, store):
    with store.transaction() as tx:
        tx.sessions.create("s")
        sent = [tx.mail.send("s", str(n)).id for n in range(40)]
    with ThreadPoolExecutor(8) as pool:
        reads = pool.map(
            lambda _: box.json("mail", "read", "--session", "s", "--limit", 5), range(8)
        )
    assert sorted(envelope["id"] for mail in reads for envelope in mail) == sorted(sent)


def test_concurrent_hooks_take_a_transcript_in_once(box):
    agent = box.agent()
    for n in range(1200):
        agent.log("user", str(n))
    hooks = [box.spawn("hook", "--host", "claude") for _ in range(6)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda hook: hook.communicate(agent.payload("stop")), hooks))
    agent.hook("stop")
    assert box.sql("SELECT sequence, text FROM v_chat ORDER BY 1") == [
        (n + 1, str(n)) for n in range(1200)
    ]


@pytest.fixture
def stuck_reader(box):
    """A reader that has claimed a request, and whose output is stuck in a full pipe."""
    box.run("session", "create", "--id", "s")
    box.run("mail", "send", "--to", "s", "--kind", "request", "-", stdin="x" * 500_000)
    reader = box.spawn("mail", "read", "--session", "s")
    wait_until(lambda: box.sql("SELECT 1 FROM mail WHERE claimed_by NOT NULL"))
    assert box.json("mail", "read", "--session", "s") == []
    return reader


@pytest.mark.parametrize("how", ["killed", "closed", "a minute old", "clock stepped back"])
def test_mail_that_was_never_written_out_comes_again(box, stuck_reader, how):
    if how == "killed":
        stuck_reader.kill()
        wait_until(lambda: box.json("mail", "read", "--session", "s", "--peek"))  # as a zombie, too
    elif how == "closed":
        stuck_reader.stdout.close()
        assert stuck_reader.wait() == 74
    else:
        age(box, days=(1 if how == "a minute old" else -60) / 24 / 60)
    assert box.json("mail", "settle", "--session", "s", "--end", "done") == []
    assert len(box.json("mail", "read", "--session", "s")) == 1


def test_mail_taken_but_never_shown_is_failed_once(box, stuck_reader):
    (reply,) = box.json("mail", "settle", "--session", "s", "--end", "done", "--answer", "SECRET")
    assert reply["status"] == "failed"
    assert "SECRET" not in json.dumps(reply)
    stuck_reader.kill()
    assert box.json("mail", "read", "--session", "s") == []


def test_a_stopped_waiter_does_not_hold_up_the_queue_for_ever(box, store):
    with store.transaction():
        waiting = box.spawn("cache", "put", "k")
        time.sleep(1)  # long enough to join the queue
        waiting.send_signal(signal.SIGSTOP)
        os.waitpid(waiting.pid, os.WUNTRACED)
    assert "systemMessage" not in box.agent().hook("start")
