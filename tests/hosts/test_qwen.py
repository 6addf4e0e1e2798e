"""Qwen Code's payloads, transcripts and inbox, without the client."""

import json
import shutil
import socket
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from rig import states, write

from reviewstate.config import paths
from reviewstate.hooks.call import DEADLINES, Deadlines
from reviewstate.hooks.handle import handle
from reviewstate.hosts import load_host
from reviewstate.hosts.events import EventKind
from reviewstate.hosts.install import Setup

from support import DATA, read_jsonl, spoken

HOST = load_host("qwen")
SESSION = "eeebd8d9-f261-42f4-88b4-a8dc07442a09"
TERMINAL = DATA / "interactive/qwen.jsonl"


def parse(name, **fields):
    return HOST.events.parse({"hook_event_name": name, "session_id": "s", **fields})


def store_rows(box, session, rows):
    path = box.home / f".qwen/projects/repo/chats/{session}.jsonl"
    write(path, "".join(json.dumps(row | {"sessionId": session}) + "\n" for row in rows))


def idle(agent, at):
    agent.hook("Notification", notification_type="idle_prompt", timestamp=at.isoformat())


@pytest.fixture
def installed(tmp_path):
    """The settings, with a stand-in for reviewstate that echoes its input."""
    program = tmp_path / "it's python"
    write(program, "#!/bin/sh\ncat\n")
    program.chmod(0o755)
    words = [str(program), "-E", "-P", "-m", "reviewstate"]
    setup = Setup(words, str(tmp_path / "state.db"), str(tmp_path / "config.toml"), True, 660)
    [settings] = HOST.installer.install(setup)
    settings.save()
    return settings


def test_long_timeouts_are_in_milliseconds(installed):
    groups = installed.data["hooks"]["SessionStart"] + installed.data["hooks"]["Stop"]
    assert [group["hooks"][0]["timeout"] for group in groups] == [60, 604_800_000, 900]


def test_an_installer_sees_that_hooks_are_switched_off(installed):
    with open(installed.path, "w") as file:
        file.write("// mine\n" + json.dumps(installed.data | {"disableAllHooks": True}))
    assert HOST.installer.diagnose().switched_off


@pytest.mark.parametrize(
    ("prompt", "rings", "starts"),
    [("", False, False), ("", True, True), ('a\\n "prompt":"" %s', False, True)],
)
def test_a_batch_of_tools_starts_python_only_for_mail(installed, tmp_path, prompt, rings, starts):
    if rings:
        write(Path(paths.bell_path(str(tmp_path / "state.db"))), "")
    command = installed.data["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"]
    payload = json.dumps({"prompt": prompt}, separators=(",", ":"))
    done = subprocess.run(command, shell=True, input=payload, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, payload if starts else "")


def test_a_batch_of_tools_is_no_prompt():
    assert parse("UserPromptSubmit", prompt="").kind is EventKind.TOOL


def test_a_stop_with_a_subagents_id_is_still_the_parents():
    assert parse("Stop", agent_id="general-purpose-call_6").kind is EventKind.STOP


def test_a_stop_may_have_no_answer():
    assert parse("Stop", last_assistant_message="[no response text]").answer is None


@pytest.mark.parametrize(("status", "goes_on"), [("running", True), ("completed", False)])
def test_only_unfinished_tasks_keep_a_turn_open(status, goes_on):
    assert parse("Stop", background_tasks=[{"status": status}]).background is goes_on


def test_a_request_for_permission_is_no_interrupt():
    fields = {"notification_type": "permission_prompt", "timestamp": "2026-01-01T00:00:00Z"}
    assert parse("Notification", **fields) is None


def test_a_prompt_from_history_begins_a_turn_and_another_hooks_block_does_not(box):
    box.commit()
    agent = box.agent("qwen")
    agent.hook("prompt", prompt="Go", submitted_prompt="Go", prompt_id="0")
    agent.hook("prompt", prompt="Run the tests first.", prompt_id="0")
    agent.hook("prompt", prompt="Go again", prompt_id="1")
    assert box.sql("SELECT prompt FROM v_turns") == [("Go",), ("Go again",)]


def test_coming_to_rest_ends_only_a_run_that_began_before_it(box):
    agent = box.agent("qwen")
    earlier = datetime.now(UTC)
    agent.hook("prompt", prompt="Go", submitted_prompt="Go", prompt_id="0")
    idle(agent, earlier)
    assert states(box) == ["busy"]
    idle(agent, datetime.now(UTC) + timedelta(seconds=1))
    assert states(box) == ["idle"]


@pytest.mark.parametrize(
    ("part", "second", "lags"),
    [
        ({"text": "Done."}, 30, False),
        ({"text": "Done."}, 10, True),
        ({"functionCall": {}}, 30, True),
    ],
)
def test_a_transcript_lags_until_it_has_this_stops_answer(
    tmp_path, monkeypatch, part, second, lags
):
    monkeypatch.setattr("reviewstate.hosts.qwen.lag._PATIENCE_SECONDS", 0)
    row = {"type": "assistant", "message": {"parts": [part]}}
    row["timestamp"] = f"2026-01-01T00:00:{second}Z"
    path = tmp_path / "session.jsonl"
    path.write_text(json.dumps(row) + '\n{"type": "system"}\n')
    event = parse("Stop", transcript_path=str(path), timestamp="2026-01-01T00:00:30Z")
    assert event.transcript_lags is lags


def test_a_change_is_recorded_though_its_call_never_reaches_the_transcript(box, monkeypatch):
    monkeypatch.setattr("reviewstate.hosts.qwen.lag._PATIENCE_SECONDS", 0)
    monkeypatch.setitem(DEADLINES, EventKind.STOP, Deadlines(transcript=60, recording=60))
    box.commit()
    agent = box.agent("qwen")
    agent.hook("prompt", prompt="Go", submitted_prompt="Go", prompt_id="0")
    write(agent.transcript, '{"type": "user", "message": {"parts": [{"text": "Go"}]}}\n')
    box.write("app.py", "x = 1\n")
    stop = HOST.events.parse(json.loads(agent.payload("stop", last_assistant_message="Done.")))
    handle(HOST, stop, str(box.db), str(box.config), write=print)
    assert box.sql("SELECT path FROM v_edits") == [("app.py",)]


def answer_once(inbox, status):
    """Take one message as the client would, and return its frames."""
    connection, _ = inbox.accept()
    with connection, connection.makefile() as lines:
        frames = [json.loads(line) for line in lines]
    with socket.socket(socket.AF_UNIX) as receipt:
        receipt.connect(frames[-1]["from"])
        receipt.sendall(json.dumps({"status": status}).encode() + b"\n")
    return frames


@pytest.mark.parametrize(
    ("status", "state", "is_read"), [("delivered", "busy", 1), ("held", "idle", 0)]
)
@pytest.mark.parametrize("event", ["SessionStart", "Notification"])
def test_mail_is_read_only_if_the_inbox_takes_it(box, event, status, state, is_read):
    agent = box.agent("qwen").start()
    now = datetime.now(UTC).isoformat()
    payload = agent.payload(event, notification_type="idle_prompt", timestamp=now)
    box.run("mail", "send", "--to", agent.id, "--kind", "request", "What is it?")
    with (
        tempfile.TemporaryDirectory() as directory,
        socket.socket(socket.AF_UNIX) as inbox,
        ThreadPoolExecutor() as pool,
    ):
        inbox.settimeout(60)
        inbox.bind(f"{directory}/inbox")
        inbox.listen()
        received = pool.submit(answer_once, inbox, status)
        env = {"QWEN_CODE_MESSAGING_SOCKET": f"{directory}/inbox", "QWEN_CODE_MESSAGING_TOKEN": "t"}
        agent.shell("hook", "--host", "qwen", "--wait", stdin=payload, env=env)
    auth, message = received.result()
    assert auth["token"] == "t"
    assert message["toSessionId"] == agent.id
    assert "What is it?" in message["message"]["content"]
    assert states(box) == [state]
    assert box.sql("SELECT read_at NOT NULL FROM v_mail") == [(is_read,)]


def test_a_terminal_session_is_imported_with_its_subagent(box):
    store_rows(box, SESSION, read_jsonl(TERMINAL))
    shutil.copytree(DATA / "qwen", box.home / f".qwen/projects/repo/subagents/{SESSION}")
    box.run("import", "--from", "qwen")
    tool = [("event", "tool.call"), ("event", "tool.result")]
    assert spoken(box, SESSION) == [
        ("user", "Create app.py from @notes.txt Think long"),
        *[("user", "Sleep"), *tool, ("system", "run.stopped")],
        *[("user", "Fail"), ("system", "run.failed")],
        *[("user", "Work"), *tool, ("user", "Also this"), ("agent", "Both done.")],
        *[("user", "Delegate"), *tool, ("agent", "Delegated.")],
        *[("user", "Ask me"), *tool, ("user", "Red"), ("agent", "Red then.")],
        *[("event", "command")] * 2,
        *[("user", "In the fork"), ("agent", "Forked.")],
    ]
    session = box.json("session", "show", SESSION)
    assert (session["title"], session["branch"]) == ("The app", "main")
    [(child,)] = box.sql("SELECT id FROM v_sessions WHERE parent = ?", SESSION)
    assert spoken(box, child) == [("user", "Write sub.py"), *tool, ("agent", "Written.")]
    # Twelve responses, of which two were the subagent's and two a compaction's.
    [usage] = box.json("usage", "--by", "model")
    assert (usage["input_tokens"], usage["output_tokens"]) == (120, 60)


def test_injected_text_and_thoughts_are_left_out(box):
    hook = "<qwen:user-prompt-submit-context>\nMail\n</qwen:user-prompt-submit-context>"
    typed = [{"text": "<system-reminder>\nHint\n</system-reminder>\n"}, {"text": "Go"}]
    said = [{"text": "Hmm.", "thought": True}, {"text": "Gone."}]
    rows = [
        {"type": "user", "message": {"parts": [*typed, {"text": hook}]}},
        {"type": "user", "subtype": "notification", "message": {"parts": [{"text": "Wake"}]}},
        {"type": "assistant", "message": {"parts": said}},
    ]
    store_rows(box, SESSION, rows)
    box.run("import", "--from", "qwen")
    assert spoken(box, SESSION) == [("user", "Go"), ("agent", "Gone.")]


def test_an_error_that_is_retried_does_not_end_the_run(box):
    logged = {"event.name": "qwen-code.api_error", "prompt_id": "s########0", "status_code": 429}
    payload = {"uiEvent": logged | {"error_message": "Slow down"}}
    store_rows(box, SESSION, [{"type": "system", "systemPayload": payload}])
    box.run("import", "--from", "qwen")
    assert spoken(box, SESSION) == [("system", "request.failed")]


def test_the_original_keeps_the_tokens_that_a_fork_repeats(box):
    rows = read_jsonl(TERMINAL)
    store_rows(box, "fork", [row | {"forkedFrom": {"sessionId": SESSION}} for row in rows])
    box.run("import", "--from", "qwen")
    store_rows(box, SESSION, rows)
    box.run("import", "--from", "qwen")
    [usage] = box.json("usage", "--by", "session")
    assert SESSION in usage.values()
    assert usage["input_tokens"] == 120
