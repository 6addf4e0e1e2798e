"""A hook survives whatever it is started with."""

import json
import os
import subprocess

import pytest

from support.harness import PYTHON


@pytest.mark.parametrize(
    ("args", "stdin"),
    [
        (["hook"], b"{}"),
        (["hook", "--host"], b""),
        (["hook", "--host", "cursor", "--wat"], b"{}"),
        (["hook", "--host=codex"], b"\xff\xfe\x00"),
        (["hook", "--host", "claude"], b"[]"),
        (["hook", "--host", "claude"], b'{"hook_event_name": "Stop", "session_id": 7}'),
        (["hook", "--host", "gemini"], b"[" * 100_000),
        (["hook", "--host", "gemini"], b" " * 17_000_000),
    ],
    ids=range(8),
)
def test_bad_calls_exit_0_in_silence_and_are_logged(box, args, stdin):
    done = box.run(*args, stdin=stdin, text=False)
    assert done.stdout == done.stderr == b""
    assert box.json("status")["hook_failures"] == 1


def test_a_hook_does_not_wait_for_stdin_to_close(box):
    hook = box.spawn("hook", "--host", "claude")
    print(box.agent(session="s").payload("start"), file=hook.stdin, flush=True)
    silent = box.spawn("hook", "--host", "claude")
    assert hook.wait(60) == silent.wait(60) == 0
    assert box.sql("SELECT id FROM v_sessions") == [("s",)]


def test_input_that_is_there_is_read_even_if_the_time_to_wait_is_up(tmp_path):
    script = (
        "from reviewstate.hooks import main as payload\n"
        "payload._SECONDS = 0\n"
        "print(len(payload.read_payload()['prompt']))"
    )
    given = tmp_path / "payload.json"
    given.write_text(json.dumps({"prompt": "x" * 3_000_000}))
    with given.open() as stdin:
        assert subprocess.check_output([PYTHON, "-c", script], stdin=stdin) == b"3000000\n"


@pytest.fixture
def from_deleted_directory(box):
    return ["sh", "-c", 'mkdir gone; cd gone; rmdir ../gone; exec "$0" "$@"', *box.program]


def test_a_fifo_for_config_is_reported_even_from_a_deleted_directory(box, from_deleted_directory):
    os.mkfifo(box.config)
    agent = box.agent(session="s")
    payload = agent.payload("start", cwd=str(box.repo / "gone"))
    done = agent.shell("hook", "--host", "claude", stdin=payload, program=from_deleted_directory)
    assert "not a regular file" in json.loads(done.stdout)["systemMessage"]


def test_a_command_works_with_a_fifo_for_config_from_a_deleted_directory(
    box, from_deleted_directory
):
    os.mkfifo(box.config)
    assert box.agent().shell("session", "list", program=from_deleted_directory).returncode == 0


@pytest.mark.parametrize("event", ["start", "prompt", "stop"])
def test_the_agent_of_vs_code_is_ignored(box, event):
    transcript = box.home / "workspaceStorage/1f/GitHub.copilot-chat/transcripts/s.jsonl"
    fields = {"timestamp": "2026-02-09T10:30:00.000Z", "transcript_path": str(transcript)}
    assert box.agent().hook(event, **fields) == {}
    assert box.sql("SELECT * FROM v_sessions") == []
