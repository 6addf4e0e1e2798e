"""How the end of a run answers the requests that it read."""

import re
import sqlite3
import subprocess
from contextlib import closing

import pytest
from mail_support import replies, send

from support.harness import PYTHON, context


@pytest.fixture
def pair(box):
    return box.agent("claude").start(), box.agent("codex").start()


def test_a_request_is_answered_by_the_final_text(box, pair):
    one, other = pair
    other.prompt()
    send(one, other, "Tests pass?")
    other.hook("tool")
    assert other.stop("All 12.") == other.stop() == {}
    assert one.stop() == {}  # a reply alone does not make it go on
    assert re.search(r"> Tests pass\?.*All 12\.", context(one.prompt()), re.DOTALL)
    assert replies(box) == [("done", "All 12.")]


def test_the_conversation_shows_mail_between_the_prompt_and_the_answer(box):
    agent = box.agent().start()
    agent.log("user", "Go on.")
    box.run("mail", "send", "--to", agent.id, "--kind", "request", "Which port?")
    agent.hook("prompt", prompt="Go on.")
    agent.stop("Port 8123.")
    box.run("mail", "send", "--to", agent.id, "Not read yet")
    shown = box.run("chat", "show", agent.id).stdout
    assert shown.index("Go on.") < shown.index("Which port?") < shown.index("Port 8123.")
    assert "Request from user:" in shown
    assert "Not read yet" not in shown


def test_settlement_waits_for_the_gate_and_keeps_the_first_answer(gated):
    agent = gated.agent("gemini").start()
    gated.run("mail", "send", "--to", agent.id, "--kind", "request", "first")
    agent.prompt()
    agent.edit("app.py", "BUG\n")
    agent.prompt(agent.stop("It is 42.")["reason"])
    assert replies(gated) == []
    agent.edit("app.py", "fine\n")
    gated.run("mail", "send", "--to", agent.id, "--kind", "request", "second")
    agent.prompt(agent.stop("It is 42.\nFixed.", stop_hook_active=True)["reason"])
    assert agent.stop("It is 42.\nFixed.\nAnd 43.", stop_hook_active=True) == {}
    assert replies(gated) == [("done", "It is 42.\n\nFixed."), ("done", "And 43.")]


@pytest.mark.parametrize("signal_", ["Interrupt", "prompt", "restart"])
def test_a_stopped_run_holds_its_requests(box, pair, signal_):
    one, other = pair
    send(one, other, "Please")
    other.prompt()
    if signal_ == "restart":
        other.kill()
        other = box.agent("codex", other.id).start()
    else:
        other.hook(signal_)
    other.prompt()
    assert replies(box) == []
    other.stop("Done later.")
    ((status, body),) = replies(box)
    assert status == "done"
    assert "took over" in body
    assert "Done later." in body


@pytest.mark.parametrize(
    ("host", "event", "fields"),
    [
        ("claude", "StopFailure", {"last_assistant_message": "API Error: 400"}),
        ("codex", "PostModelRequest", {"status": "failed", "error": "invalid_request_error"}),
        ("gemini", "stop", {"prompt_response": "[no response text]"}),
        ("claude", "end", {}),
    ],
)
def test_a_failed_or_ended_run_fails_what_it_read(box, host, event, fields):
    agent = box.agent(host).start()
    box.run("mail", "send", "--to", agent.id, "--kind", "request", "read")
    agent.prompt()
    box.run("mail", "send", "--to", agent.id, "--kind", "request", "unread")
    agent.hook("PostModelRequest", status="failed", error="503, will be retried")
    assert replies(box) == []
    assert agent.hook(event, **fields) == {}
    assert [status for status, _ in replies(box)] == ["failed"]
    assert box.json("mail", "counts", "--session", agent.id)["unread"] == 1


def test_a_stop_that_met_a_locked_database_still_gives_its_answer(box, pair):
    target, asker = pair
    send(asker, target, "Six times seven?")
    target.prompt()
    with closing(sqlite3.connect(box.db, isolation_level=None)) as shell:
        shell.execute("BEGIN IMMEDIATE")
        target.stop("42")
    target.prompt("Something else")
    assert replies(box) == [("done", "42")]


@pytest.mark.parametrize("event", ["stop", "StopFailure"])
def test_an_earlier_turns_text_is_never_the_answer(box, pair, event):
    target, asker = pair
    send(asker, target, "Well?")
    assert "Well?" in target.stop("FOR THE PERSON")["reason"]
    target.hook(event)
    ((_, body),) = replies(box)
    assert "FOR THE PERSON" not in body


# Kills itself just before its Nth step: a begin, a commit or a write to mail.
DYING = """
import os, sqlite3, sys
left, connect = int(sys.argv.pop(1)), sqlite3.connect
def step(statement):
    global left
    if statement.startswith(("BEGIN IMMEDIATE", "COMMIT", "INSERT INTO mail", "UPDATE mail")):
        left -= 1
        left or os.kill(os.getpid(), 9)
def traced(*args, **options):
    connection = connect(*args, **options)
    connection.set_trace_callback(step)
    return connection
sqlite3.connect = traced
from reviewstate.__main__ import main
main()
"""


@pytest.mark.parametrize("victim", ["prompt", "stop"])
def test_a_kill_at_any_step_loses_no_request_and_answers_none_twice(box, store, victim):
    agent = box.agent().start()
    env = box.env | {"CLAUDE_PID": str(agent.process.pid)}
    for step in range(1, 99):
        with store.transaction() as tx:
            request = tx.mail.send(agent.id, f"Question {step}.", kind="request")
        shown = context(agent.prompt()) if victim == "stop" else ""
        argv = [PYTHON, "-c", DYING, str(step), "hook", "--host", "claude"]
        payload = agent.payload(victim, last_assistant_message="Answer.")
        dying = subprocess.run(argv, input=payload, env=env, capture_output=True, text=True)
        while more := agent.stop("Answer."):
            shown += context(more)
        assert request.body in shown + dying.stdout
        assert box.sql("SELECT status FROM v_mail WHERE in_reply_to LIKE ?", f"%{request.id}%") == [
            ("done",)
        ]
        if dying.returncode == 0:
            break
    assert 5 < step < 98
