"""An import that reads in worker processes."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from transcripts import ID, OTHER, agent, bring, chat, claude, lines, user

import reviewstate
from reviewstate.config.load import load_config
from reviewstate.hosts import load_host
from reviewstate.model.transcripts import Cursor
from reviewstate.transcripts import read_ahead
from reviewstate.transcripts.read_ahead import ReadAhead, Reading
from reviewstate.util import clock
from reviewstate.util.errors import ToolError

# Its worker says that it is running, and then has nothing to send for a long time.
PARENT = """
import functools, signal, time
from reviewstate.util.workers import Worker
signal.signal(signal.SIGINT, signal.default_int_handler)
worker = Worker(functools.partial(map, time.sleep, [0, 600]))
worker.begin()
worker.receive()
try:
    print("working", flush=True)
    time.sleep(600)
except KeyboardInterrupt:
    worker.close()
"""


def use_workers(monkeypatch, count):
    monkeypatch.setattr(read_ahead, "_WORTH_WORKERS", 0)
    monkeypatch.setattr(read_ahead, "_cores", lambda: count)


def write_history(folder):
    answer = agent("use pruneShears")
    answer["message"] |= {"id": "m" * 20, "model": "opus", "usage": {"output_tokens": 7}}
    many = [user(f"row {number}") for number in range(600)]
    files = {
        f"{ID}.jsonl": lines(claude(user('password = "hunter2"'), answer, *many)) + "{damaged\n",
        f"{OTHER}.jsonl": lines(claude(user("a fork"), answer, session=OTHER)),
        f"{ID}/subagents/agent-a1.jsonl": lines(claude(user("weed", isSidechain=True))),
        "agent-orphan.jsonl": lines(claude(*many, session="unknown")),
        "renamed.jsonl": lines(claude({"type": "custom-title", "customTitle": "Beds"})),
        "silent.jsonl": lines(claude({"type": "progress"}, session="silent")),
    }
    for number, (name, text) in enumerate(files.items()):
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        os.utime(path, (number, number))


def test_workers_change_nothing_that_is_stored_or_said(box, other, monkeypatch):
    write_history(box.root / "history")
    now = clock.now()
    monkeypatch.setattr(clock, "now", lambda: now)
    results = []
    for database, cores in ((other[1], 1), (box.db, 2)):
        use_workers(monkeypatch, cores)
        with reviewstate.open(database) as store:
            progress = bring(store, "claude", box.root / "history")
            with store.exclusively() as connection:
                tables = ("sessions", "chat", "usage", "transcripts")
                rows = [connection.execute(f"SELECT * FROM {name}").fetchall() for name in tables]
        results.append((progress.told, progress.added, rows))
    assert results[0] == results[1]
    assert (progress.added, progress.skipped, len(progress.told)) == (605, 1, 3)
    assert multiprocessing.active_children() == []


def test_a_session_that_is_pruned_while_it_is_read_ahead_comes_back_whole(box, store, monkeypatch):
    rows = claude(user("sow"), user("reap"))
    path = box.write(f"history/{ID}.jsonl", lines(rows[:1]))
    bring(store, "claude", path)
    path.write_text(lines(rows))
    start = ReadAhead.start

    def start_and_prune(reader, jobs):
        start(reader, jobs)
        assert box.json("prune", "--older-than", "0s")["sessions"] == 1

    monkeypatch.setattr(ReadAhead, "start", start_and_prune)
    bring(store, "claude", path)
    assert chat(store) == [("user", "sow"), ("user", "reap")]


def test_a_job_that_is_left_out_does_not_get_into_the_next(box, monkeypatch):
    jobs = [
        Reading(str(box.write(text, lines([user(text)]))), Cursor()) for text in ("sow", "reap")
    ]
    monkeypatch.setattr(read_ahead, "_shares", lambda jobs: [jobs])
    with closing(ReadAhead(load_host("claude"), load_config())) as reader:
        reader.start(jobs)
        [batch] = reader.batches(jobs[1])
    assert [entry.text for _, entry in batch.entries] == ["reap"]


def test_an_error_arrives_as_it_is_and_a_lost_worker_is_an_error(box, monkeypatch):
    use_workers(monkeypatch, 2)
    monkeypatch.setattr(read_ahead, "_unread_bytes", lambda _: 1)
    # The worker must not take this for the standard library's.
    Path("pickle.py").write_text("raise SystemExit")
    missing, lost = Reading("missing.jsonl", Cursor()), Reading("lost.jsonl", Cursor())
    Path(lost.location).write_text(json.dumps(user("word " * 200_000)))
    reader = ReadAhead(load_host("claude"), load_config())
    reader.start([missing, lost])
    try:
        with pytest.raises(FileNotFoundError, match=r"missing\.jsonl"):
            next(reader.batches(missing))
        for process in multiprocessing.active_children():
            process.kill()
            process.join()
        with pytest.raises(ToolError, match="ended early"):
            next(reader.batches(lost))
    finally:
        reader.close()


@pytest.mark.parametrize(
    ("send", "number"), [(os.kill, signal.SIGKILL), (os.killpg, signal.SIGINT)]
)
def test_no_worker_outlives_its_parent(box, send, number):
    parent = subprocess.Popen(
        [sys.executable, "-c", PARENT],
        env=box.env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    box.children.append(parent)
    assert parent.stdout.readline() == b"working\n"
    send(parent.pid, number)
    # The output ends only when every process that inherited it has ended.
    assert parent.communicate(timeout=30)[0] == b""
