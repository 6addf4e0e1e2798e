"""What Copilot does differently, on rows and payloads like those of the real client."""

import json
import threading
import uuid
from datetime import UTC, datetime
from pathlib import Path

import pytest

from reviewstate.hosts import load_host
from reviewstate.hosts.copilot import tools
from reviewstate.hosts.events import EventKind
from reviewstate.hosts.install import Setup
from reviewstate.hosts.reviewer import read_settings
from reviewstate.turns.replay import replay
from reviewstate.util.process import pid_of

from support import DATA, SAMPLES, read_jsonl, spoken

COPILOT = load_host("copilot")
SESSION = "11111111-1111-4111-8111-111111111111"
FORK = "22222222-2222-4222-8222-222222222222"
RECORDED = "d633c0bf-8d42-4ca5-b479-eb19a717af4e"
ITS_SUBAGENT = "d6d9c58a-b048-4ed7-9191-60d0799afae8"
PAYLOADS = read_jsonl(SAMPLES / "copilot/basic/events.jsonl")


def row(kind, /, agent=None, **data):
    made = {"type": kind, "data": data, "id": str(uuid.uuid4())}
    if agent:
        made["agentId"] = agent
    return made


def start(session=SESSION, cwd="/home/dev/repo"):
    return row("session.start", sessionId=session, context={"cwd": cwd, "branch": "main"})


def typed(text, delivery="idle", **more):
    return row("user.message", content=text, delivery=delivery, **more)


def blocked(reason):
    return row("hook.end", hookType="agentStop", output={"decision": "block", "reason": reason})


def output(text):
    return row("tool.execution_complete", toolCallId="1", success=True, result={"content": text})


def save(rows, session=SESSION, **style):
    # Stamped here, since a row that is older than its file's first passes for a fork's copy.
    rows = [{"timestamp": datetime.now(UTC).isoformat()} | each for each in rows]
    path = Path(COPILOT.home(), "session-state", session, "events.jsonl")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(each, **style) + "\n" for each in rows))
    return path


def parse(name, **fields):
    return COPILOT.events.parse({"hook_event_name": name, "session_id": SESSION, **fields})


def prompts(box, session=SESSION):
    return [text for kind, text in spoken(box, session) if kind == "user"]


@pytest.fixture
def recorded():
    """A session with a block, steering, a shell command of the person's, and a subagent."""
    rows = read_jsonl(DATA / "interactive/copilot.jsonl")
    save(rows, RECORDED)
    return rows


def test_a_real_session_is_imported_with_its_subagent_apart(box, recorded):
    box.run("import", "--from", "copilot")
    said = ["Create app.py", "steer mequeue me", "Interrupt me", "Ask", "Background"]
    assert prompts(box, RECORDED) == said
    answers = [text for kind, text in spoken(box, RECORDED) if kind == "agent"]
    assert answers == ["B1", "B2", "C1", "D1"]
    assert spoken(box, ITS_SUBAGENT) == [("user", "SUB_PROMPT"), ("agent", "SUBDONE")]
    shown = box.run("chat", "show", "--session", RECORDED, "--tools").stdout
    assert "!echo hi" in shown
    assert "CTX_" not in shown
    assert box.json("session", "show", RECORDED)["branch"] == "main"
    assert box.json("import", "--from", "copilot")["added"] == 0


def test_a_fork_counts_no_tokens_and_no_subagent_again(box, recorded):
    header = start(FORK) | {"timestamp": recorded[-1]["timestamp"]}
    save([header, *recorded[1:]], FORK)
    save(recorded, RECORDED)
    box.run("import", "--from", "copilot")
    used = box.sql("SELECT session, sum(output_tokens) FROM usage GROUP BY 1 ORDER BY 2")
    # Ten requests and a compaction.
    assert used == [(ITS_SUBAGENT, 5), (RECORDED, 55)]
    assert box.sql("SELECT parent FROM sessions WHERE id = ?", ITS_SUBAGENT) == [(RECORDED,)]


def test_a_fork_names_the_session_that_it_repeats():
    message = f'Forked from "A (b)" ({SESSION}) as "A (b) (fork)" ({FORK}).'
    path = save([start(FORK), row("session.info", infoType="fork", message=message)], FORK)
    assert COPILOT.transcripts.identify(str(path), ()).continues == SESSION


def test_a_rewritten_transcript_loses_and_repeats_nothing(box):
    kept = [start(), typed("One"), row("assistant.message", content="Done.")]
    save([*kept, typed("Taken back")])
    box.run("import", "--from", "copilot")
    save([*kept, typed("Two"), typed("Three")], separators=(",", ":"))
    box.run("import", "--from", "copilot")
    assert prompts(box) == ["One", "Taken back", "Two", "Three"]


def test_only_what_the_person_said_is_a_prompt(box):
    answer = {"responseKind": "ask_user", "content": {"colour": "red"}}
    save(
        [
            start(),
            blocked("Run the tests."),
            typed("Typed meanwhile", "queued"),
            typed("Run the tests.", "queued"),
            typed("A skill's text", source="skill-pdf"),
            typed("Go on", isAutopilotContinuation=True),
            row("human_response.recorded", actor="human_response", response=answer),
            row("abort", reason="user_initiated"),
            row("session.error", message="400 no"),
        ]
    )
    box.run("import", "--from", "copilot")
    assert prompts(box) == ["Typed meanwhile", "red"]
    assert [text for _, text in spoken(box, SESSION)[2:]] == ["run.stopped", "run.failed"]


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("name: 'It''s: mine'\nuser_named: true", "It's: mine"),
        ("name: Made up\nuser_named: false", "Made up"),
        ("name: |-\n  Two\n  lines\nuser_named: false", "Go"),
        (f"name: {'long ' * 20}(fork)\nuser_named: false", "Go"),
    ],
)
def test_the_title_is_the_sessions_name(box, name, title):
    save([start(), typed("Go")]).with_name("workspace.yaml").write_text(f"id: 1\n{name}\n")
    box.run("import", "--from", "copilot")
    assert box.json("session", "show", SESSION)["title"] == title


def test_a_hook_finds_the_transcript_and_its_subagents(box):
    delegated = [row("subagent.started", "sub"), typed("Look", agent="sub", source="agent-1")]
    save([start(cwd=str(box.repo)), typed("Go"), *delegated])
    payload = {"hook_event_name": "SessionEnd", "session_id": SESSION, "cwd": str(box.repo)}
    box.run("hook", "--host", "copilot", stdin=json.dumps(payload))
    assert prompts(box) == ["Go"]
    assert prompts(box, "sub") == ["Look"]


def test_nothing_is_kept_of_a_subagent_in_an_excluded_directory(box):
    box.config.write_text('[hooks]\nexclude = ["/private"]\n')
    rows = [start(), typed("Go"), row("session.context_changed", cwd="/private")]
    rows += [row("subagent.started", "sub"), typed("Secret", agent="sub", source="agent-1")]
    rows += [row("session.context_changed", cwd="/home/dev/repo")]
    save([*rows, typed("Open", agent="sub", source="agent-1")])
    box.run("import", "--from", "copilot")
    assert prompts(box, "sub") == ["Open"]


@pytest.mark.parametrize(
    ("prompt", "by_person"),
    [
        ("Fix it", True),
        ("Run the tests.", False),
        ("[reviewstate] The review has 1 finding", False),
        ("<system_notification>\nIt has completed.", False),
    ],
)
def test_a_block_or_a_notification_is_not_the_persons_prompt(prompt, by_person):
    save([start(), blocked("Run the tests.")])
    assert parse("UserPromptSubmit", prompt=prompt).by_person is by_person


HOOK_TIME = "2026-01-01T00:00:30.000Z"


def hook_start(at):
    return row("hook.start") | {"timestamp": at}


@pytest.mark.parametrize("name", ["UserPromptSubmit", "Stop", "ErrorOccurred", "SessionEnd"])
@pytest.mark.parametrize(("at", "lags"), [(HOOK_TIME, False), ("2026-01-01T00:00:29.999Z", True)])
def test_a_transcript_lags_until_it_has_this_hooks_row(monkeypatch, name, at, lags):
    monkeypatch.setattr("reviewstate.hosts.copilot.events._PATIENCE_SECONDS", 0)
    save([start(), hook_start(at)])
    event = parse(name, timestamp=HOOK_TIME, error_context="model_call", recoverable=False)
    assert event.transcript_lags is lags


def test_a_hook_waits_for_rows_that_are_written_after_it_began(monkeypatch):
    monkeypatch.setattr("reviewstate.hosts.copilot.events._PATIENCE_SECONDS", 60)
    save([start()])
    rows = [start(), blocked("Run the tests."), hook_start(HOOK_TIME)]
    threading.Timer(0.1, save, [rows]).start()
    assert not parse("UserPromptSubmit", prompt="Run the tests.", timestamp=HOOK_TIME).by_person


IN_BACKGROUND = output("<command started in background with shellId: 7>")


@pytest.mark.parametrize(
    ("rows", "background"),
    [
        ([output("<shellId: 0 completed with exit code 0>")], False),
        ([IN_BACKGROUND], True),
        ([output("<command with shellId: 7 is still running after 30 seconds.>")], True),
        ([IN_BACKGROUND, output("<shellId: 7 completed with exit code 0>")], False),
        ([IN_BACKGROUND, row("system.notification", kind={"shellId": "7"})], False),
        ([IN_BACKGROUND, row("session.resume")], False),
        ([row("subagent.started", "sub")], True),
        ([row("subagent.started", "sub"), row("subagent.completed", "sub")], False),
    ],
)
def test_a_stop_knows_of_work_that_goes_on(rows, background):
    save([start(), *rows])
    assert parse("Stop").background is background


def test_only_an_error_that_is_not_retried_ends_the_run():
    retried, final = (each for each in PAYLOADS if each["hook_event_name"] == "ErrorOccurred")
    assert COPILOT.events.parse(retried) is None
    event = COPILOT.events.parse(final)
    assert event.kind is EventKind.FAILURE
    assert "scripted failure" in event.error


def test_a_process_is_shared_while_it_keeps_several_sessions():
    mark = f"inuse.{pid_of(COPILOT.events.agent().process)}.lock"
    save([start()]).with_name(mark).touch()
    assert not COPILOT.events.agent().shared
    save([start(FORK)], FORK).with_name(mark).touch()
    assert COPILOT.events.agent().shared


def test_a_session_id_cannot_name_another_file():
    assert parse("SessionStart", session_id="../../other").transcript is None


def test_a_notice_is_a_line_of_its_own_and_context_is_not_nested():
    lines = COPILOT.events.render(parse("SessionStart"), context="Mail", block=None, notice="A\nB")
    assert [json.loads(line) for line in lines.splitlines()] == [
        {"type": "progress", "message": "A\nB"},
        {"additionalContext": "Mail"},
    ]


def test_claudes_hooks_ignore_copilots_payloads():
    claude = load_host("claude").events
    assert [payload for payload in PAYLOADS if claude.parse(payload)] == []
    transcript = "/home/me/.claude/projects/-shop/s.jsonl"
    own = {"hook_event_name": "Stop", "session_id": "s", "transcript_path": transcript}
    assert claude.parse(own | {"timestamp": "2026-01-01T00:00:00Z"}) is not None


PATCH = "*** Begin Patch\n*** Add File: a.py\n+new\n*** End Patch\n"


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("create", {"file_text": "new", "path": "a.py"}),
        ("edit", {"path": "a.py", "old_str": "old", "new_str": "new"}),
        ("str_replace_editor", {"path": "a.py", "file_text": "new", "command": "create"}),
        ("apply_patch", PATCH),
        ("apply_patch", {"input": PATCH}),
    ],
)
def test_an_editing_call_tells_what_it_wrote(name, arguments):
    call = tools.call({"toolCallId": "1", "name": name, "arguments": arguments}, 0)
    assert call.event["files"] == ["a.py"]
    assert replay(call.call.writes[0], "old\n").strip() == "new"


@pytest.fixture
def installed():
    setup = Setup(["/usr/bin/python", "-E", "-m", "reviewstate"], "/s.db", "/c.toml", True, 660)
    for edit in COPILOT.installer.install(setup):
        edit.save()
    return Path(COPILOT.home())


def test_doctor_sees_that_hooks_are_switched_off(installed):
    (installed / "settings.json").write_text('// mine\n{"disableAllHooks": true}')
    assert COPILOT.installer.diagnose().switched_off


def test_uninstalling_leaves_files_that_copilot_accepts(installed):
    for edit in COPILOT.installer.uninstall():
        edit.save()
    assert json.loads((installed / "mcp-config.json").read_text()) == {"mcpServers": {}}
    assert not (installed / "hooks/reviewstate.json").exists()
    assert not any(edit.changed for edit in COPILOT.installer.uninstall())


@pytest.mark.parametrize("addition", ["a comment", "a key", "a link"])
def test_uninstalling_keeps_a_hooks_file_that_the_user_has_added_to(installed, addition):
    hooks = installed / "hooks/reviewstate.json"
    if addition == "a comment":
        hooks.write_text(f"// mine\n{hooks.read_text()}")
    elif addition == "a key":
        hooks.write_text(json.dumps(json.loads(hooks.read_text()) | {"version": 1}))
    else:
        hooks.symlink_to(hooks.rename(installed / "dotfile.json"))
    for edit in COPILOT.installer.uninstall():
        edit.save()
    assert read_settings(str(hooks))["hooks"] == {}
