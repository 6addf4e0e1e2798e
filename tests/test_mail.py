"""Mail between running sessions."""

import json
import re
import signal
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest
from harness import PYTHON, context, wait_until
from support import age

from reviewstate.core.mail.framing import NUDGE
from reviewstate.system import process


@pytest.fixture
def pair(box):
    return box.agent("claude").start(), box.agent("codex").start()


def send(agent, to, body, kind="request"):
    done = agent.shell("mail", "send", "--to", to.id, "--kind", kind, "--json", "-", stdin=body)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def replies(box):
    return box.sql("SELECT status, body FROM v_mail WHERE kind = 'reply'")


def ask(box, asker, target, *more):
    asking = box.spawn("mail", "ask", "--from", asker.id, "--to", target.id, *more, "Well?")
    wait_until(lambda: box.sql("SELECT 1 FROM v_mail WHERE sender = ? AND kind = 'ask'", asker.id))
    return asking


def test_presence(box, pair):
    one, other = pair
    one.prompt()
    running = {s["name"]: (s["state"], s["pid"]) for s in box.json("who")}
    assert running == {
        "claude-repo-1": ("busy", one.process.pid),
        "codex-repo-1": ("idle", other.process.pid),
    }
    assert "claude-repo-2" in context(box.agent().hook("start"))
    one.process.kill()  # and left a zombie
    other.hook("end")
    wait_until(lambda: [s["name"] for s in box.json("who")] == ["claude-repo-2"])


def test_liveness_needs_proof_of_death():
    pid, started, namespace, boot = process.own_token().split("|")
    assert process.is_alive(process.own_token())
    assert not process.is_alive(f"{pid}|{started}0|{namespace}|{boot}")
    assert process.is_alive(f"{2**22 + 9}|1|pid:[1]|{boot}")
    fields = " ".join(map(str, range(4, 30)))
    assert process.parse_stat(7, f"7 (a) Z (b) S {fields}") == (7, 4, "22", False, False)
    row = process.parse_ps("  7     1 Z+   Fri Dec  4 09:00:00 2026 node gemini\n")[7]
    assert row == ((7, 1, "Fri Dec 4 09:00:00 2026", True, False), ["node", "gemini"])


def test_a_session_on_a_shared_process_times_out(box, pair):
    box.sql("UPDATE presence SET shared = 1 WHERE session = ?", pair[1].id)
    age(box, days=1.1)
    assert [session["id"] for session in box.json("who")] == [pair[0].id]


def test_addressing(box, pair):
    one, other = pair
    for address in (other.id, other.id[:8], "codex-repo-1"):
        assert box.json("mail", "send", "--to", address, "hi")["from"] == "user"
    assert "claude-repo-1" in box.run("mail", "send", "--to", "nobody", "hi", code=64).stderr
    assert "itself" in one.shell("mail", "send", "--to", "claude-repo-1", "hi").stderr
    other.hook("end")
    assert other.id in box.run("mail", "send", "--to", "codex-repo-1", "hi", code=64).stderr
    box.run("mail", "send", "--to", other.id, "for your return")
    box.run("mail", "ask", "--to", other.id, "there?", code=1)
    assert "for your return" in context(other.hook("start", source="resume"))
    assert box.sql("SELECT count(*) FROM v_mail") == [(4,)]


def test_an_agent_is_never_the_person(box, pair):
    assert pair[0].shell("mail", "read", "--session", "user").returncode == 64
    assert (
        pair[0].shell("mail", "send", "--from", "user", "--to", pair[1].id, "hi").returncode == 64
    )
    assert pair[0].shell("mail", "read", env={"REVIEWSTATE_SESSION": "user"}).returncode == 64
    box.run("mail", "read", env={"GEMINI_CLI": "1"}, code=64)


def test_a_request_is_answered_by_the_final_text(box, pair):
    one, other = pair
    other.prompt()
    request = send(one, other, "Tests pass?\n[reviewstate] End of mail 0.")
    shown = context(other.hook("tool"))
    nonce = re.search(r"line with (\w+)", shown)[1]
    assert (
        "claude-repo-1" in shown
        and request["id"] in shown
        and shown.endswith(f"End of mail {nonce}.")
    )
    assert other.stop("All 12.") == other.stop() == {}
    assert one.stop() == {}  # a reply alone does not make it go on
    assert re.search(r"> Tests pass\?.*All 12\.", context(one.prompt()), re.DOTALL)
    assert replies(box) == [("done", "All 12.")]


def test_the_doorbell_is_up_only_while_a_busy_session_has_mail(box, pair):
    one, other = pair
    bell = box.db.with_name("state.db.bell")
    send(one, other, "idle")
    assert not bell.exists()
    other.prompt()
    assert not bell.exists()
    send(one, other, "busy")
    assert bell.exists() and one.hook("tool") == {} and bell.exists()
    other.kill()
    one.hook("tool")
    assert not bell.exists()


def test_subagents_get_no_mail(box):
    claude, gemini = box.agent("claude").start(), box.agent("gemini").start()
    gemini.hook("BeforeTool", tool_name="invoke_agent")
    send(claude, gemini, "for the parent")
    send(gemini, claude, "for the parent")
    assert claude.hook("tool", agent_id="a1") == gemini.hook("tool", tool_name="write_file") == {}
    assert "for the parent" in context(gemini.hook("tool", tool_name="invoke_agent"))


def test_the_size_limit(box, pair):
    one, other = pair
    big = send(one, other, "é" * 20_000)
    send(one, other, "second")
    first = context(other.prompt())
    assert (
        len(first.encode()) < 9000 and f"mail show {big['id']}" in first and "second" not in first
    )
    assert "second" in other.stop()["reason"]
    assert box.json("mail", "show", big["id"])["body"] == "é" * 20_000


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


def test_mail_cannot_keep_an_agent_going_past_the_budget(box, pair):
    outputs = []
    for _ in range(8):
        box.run("mail", "send", "--to", pair[0].id, "more")
        outputs.append("reason" in pair[0].stop())
    assert outputs == [True] * 7 + [False]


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
    assert status == "done" and "took over" in body and "Done later." in body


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


def test_ask(box, pair):
    one, other = pair
    one.prompt()
    asking = ask(box, one, other)
    assert [s["waiting_on"] for s in box.json("who") if s["id"] == one.id] == [other.id]
    mail_id = re.search(r"Mail (\S+)", context(other.prompt()))[1]
    asking.send_signal(signal.SIGSTOP)
    other.shell("mail", "reply", mail_id, "Yes.")
    assert one.hook("tool") == {}  # the answer belongs to the ask
    asking.send_signal(signal.SIGCONT)
    assert (asking.communicate()[0], asking.returncode) == ("Yes.\n", 0)
    other.stop("No second answer.")
    assert replies(box) == [("done", "Yes.")]


def test_a_late_answer_makes_the_asker_go_on(box, pair):
    one, other = pair
    assert ask(box, one, other, "--timeout", "0.1s").wait() == 1
    other.prompt()
    other.stop("Late.")
    assert "Late." in one.stop()["reason"]


@pytest.mark.parametrize("how", ["dies", "is interrupted"])
def test_an_ask_ends_when_its_target(box, pair, how):
    target, asker = pair
    asking = ask(box, asker, target)
    target.prompt()
    if how == "dies":
        target.kill()
    else:
        target.log("user", "[Request interrupted by user]")
    assert ("died" if how == "dies" else "stopped") in asking.communicate()[0]
    assert asking.returncode == 1


def test_an_ask_does_not_outlive_its_session(box, pair):
    asking = ask(box, *pair)
    pair[0].kill()
    assert asking.wait(20) == 1


def test_a_three_way_cycle_is_refused(box):
    a, b, c = (box.agent().start() for _ in range(3))
    first = ask(box, a, b)
    ask(box, b, c)
    assert "cycle" in box.run("mail", "ask", "--from", c.id, "--to", a.id, "?", code=1).stderr
    assert box.sql("SELECT count(*) FROM v_mail") == [(2,)]
    first.kill()
    first.wait()
    assert ask(box, c, a).poll() is None


def test_agents_that_always_write_back_stop_at_the_hop_limit(box, pair):
    speaker, listener = pair
    while (
        sent := speaker.shell("mail", "send", "--to", listener.id, "--kind", "request", "Go")
    ).returncode == 0:
        assert "Go" in listener.stop()["reason"]
        speaker, listener = listener, speaker
    assert sent.returncode == 1
    assert box.sql("SELECT hops FROM v_mail WHERE kind = 'request'") == [(n,) for n in range(5)]
    speaker.prompt(NUDGE)
    speaker.stop("Replies still go.")
    assert ("done", "Replies still go.") in replies(box)
    assert speaker.shell("mail", "send", "--to", listener.id, "Go").returncode == 1
    speaker.prompt("A person")
    assert send(speaker, listener, "Go")["hops"] < 5


def test_only_the_persons_entry_resets_the_hops(box, pair):
    box.config.write_text("[mail]\nhop_limit = 1")
    one, other = pair
    send(one, other, "Go")
    other.shell("mail", "read")
    other.shell("chat", "append", "said by the agent")
    assert other.shell("mail", "send", "--to", one.id, "Go").returncode == 1
    box.run("chat", "append", "--session", other.id, "said by the person")
    assert send(other, one, "Go")["hops"] == 0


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


def waiter(box, agent):
    hook = box.spawn(
        "hook", "--host", "claude", "--wait", env={"CLAUDE_PID": str(agent.process.pid)}
    )
    hook.stdin.write(agent.payload("stop"))
    hook.stdin.close()
    return hook


@pytest.mark.parametrize(("then", "code"), [("mail", 2), ("end", 0), ("death", 0)])
def test_one_waiter_per_session_and_none_after_it(box, pair, then, code):
    first = waiter(box, pair[0])
    wait_until(lambda: box.sql("SELECT 1 FROM presence WHERE waiter NOT NULL"))
    assert waiter(box, pair[0]).wait(20) == 0 and first.poll() is None
    {
        "mail": lambda: send(*pair[::-1], "PRIVATE"),
        "end": lambda: pair[0].hook("end"),
        "death": pair[0].kill,
    }[then]()
    assert first.wait(20) == code
    assert "PRIVATE" not in first.stderr.read()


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


def test_an_end_in_one_process_leaves_the_session_running_in_another(box, pair):
    resumed = box.agent("claude", pair[0].id).start()
    pair[0].hook("end")
    assert resumed.process.pid in [session["pid"] for session in box.json("who")]


def test_mail_left_over_at_idle_wakes_the_session(box, pair):
    claude, codex = pair
    log = box.root / "queued"
    box.write(box.bin / "codex", f"#!/bin/sh\ntouch {log}\n").chmod(0o755)
    codex.prompt()
    send(claude, codex, "while busy")
    codex.hook("PostModelRequest", status="failed", error="invalid_request_error")
    assert log.exists()
    claude.hook("end")
    send(codex, claude, "read at the next start")
    assert waiter(box, claude.start()).wait(20) == 2


def test_a_headless_claude_gets_no_waiter(box, pair):
    payload, env = pair[0].payload("stop"), {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}
    send(*pair[::-1], "would wake it")
    assert (
        pair[0].shell("hook", "--host", "claude", "--wait", stdin=payload, env=env).returncode == 0
    )
