"""Waking idle sessions."""

import time

import pytest
from mail_support import send

from reviewstate.hosts.waker import NUDGE

from support import SUPPORT
from support.harness import PYTHON, wait_until


@pytest.fixture
def pair(box):
    return box.agent("claude").start(), box.agent("codex").start()


def waiter(box, agent, event="stop"):
    hook = box.spawn(
        "hook", "--host", "claude", "--wait", env={"CLAUDE_PID": str(agent.process.pid)}
    )
    hook.stdin.write(agent.payload(event))
    hook.stdin.close()
    return hook


def test_an_idle_codex_is_nudged_once_and_never_with_the_body(box, pair):
    log = box.root / "queued"
    box.write(box.bin / "codex", f'#!/bin/sh\necho "$@" >> {log}\n').chmod(0o755)
    box.config.write_text("[mail]\nwake = false")
    send(*pair, "PRIVATE")
    assert not log.exists()
    box.config.unlink()
    send(*pair, "PRIVATE")
    send(*pair, "PRIVATE")
    assert log.read_text() == f"queue --thread {pair[1].id} --message {NUDGE}\n"


@pytest.mark.parametrize(("then", "code"), [("mail", 2), ("end", 0), ("death", 0)])
def test_one_waiter_per_session_and_none_after_it(box, pair, then, code):
    first = waiter(box, pair[0])
    wait_until(lambda: box.sql("SELECT 1 FROM presence WHERE waiter NOT NULL"))
    assert waiter(box, pair[0]).wait(20) == 0
    assert first.poll() is None
    {
        "mail": lambda: send(*pair[::-1], "PRIVATE"),
        "end": lambda: pair[0].hook("end"),
        "death": pair[0].kill,
    }[then]()
    assert first.wait(20) == code
    assert "PRIVATE" not in first.stderr.read()


def test_a_session_resumed_after_a_crash_gets_a_new_waiter_without_proc(box):
    box.program = [PYTHON, str(SUPPORT / "without_proc.py")]
    crashed = box.agent().start()
    left_over = waiter(box, crashed)
    wait_until(lambda: box.sql("SELECT 1 FROM presence WHERE waiter LIKE '%||'"))
    crashed.kill()
    resumed = box.agent(session=crashed.id)
    new = waiter(box, resumed, "start")
    resumed.start()
    assert left_over.wait(20) == 0
    box.run("mail", "send", "--to", resumed.id, "Wake up.")
    assert new.wait(20) == 2


def test_a_waiter_does_not_wake_a_session_that_has_just_begun_to_work(box, pair, store):
    send(*pair[::-1], "taken by the prompt")
    with store.transaction() as tx:
        late = waiter(box, pair[0])
        time.sleep(1)  # long enough to see an idle session with mail
        tx.presence.save(tx.presence.get(pair[0].id)._replace(state="busy"))
    wait_until(lambda: late.poll() or box.sql("SELECT 1 FROM presence WHERE waiter NOT NULL"))
    time.sleep(0.5)
    pair[0].hook("end")
    assert late.wait(20) == 0


def test_mail_left_over_after_a_failed_run_nudges_the_session(box, pair):
    claude, codex = pair
    log = box.root / "queued"
    box.write(box.bin / "codex", f"#!/bin/sh\ntouch {log}\n").chmod(0o755)
    codex.prompt()
    send(claude, codex, "while busy")
    codex.hook("PostModelRequest", status="failed", error="invalid_request_error")
    assert log.exists()


def test_mail_read_at_the_start_makes_the_waiter_wake_the_session(box, pair):
    claude, codex = pair
    claude.hook("end")
    send(codex, claude, "read at the next start")
    assert waiter(box, claude.start()).wait(20) == 2


def test_a_headless_claude_gets_no_waiter(box, pair):
    payload, env = pair[0].payload("stop"), {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}
    send(*pair[::-1], "would wake it")
    assert (
        pair[0].shell("hook", "--host", "claude", "--wait", stdin=payload, env=env).returncode == 0
    )
