"""Prompts, questions, errors, deaths and silences: each comes, and goes with its cause."""

import json
import time
from datetime import UTC, datetime

import pytest

from reviewstate.attention.questions import question_in

from support.gating import TOKEN, ask_permission, needs
from support.harness import wait_until


def item_of(box):
    [item] = box.json("status")["needs_you"]
    return item


def test_a_finished_turn_a_clean_exit_and_an_import_need_nobody(box, busy):
    assert needs(box) == []
    busy.stop("Done. Anything else?")
    assert needs(box) == []
    busy.prompt()
    busy.stop("Shall I push?")
    busy.hook("end", reason="prompt_input_exit")
    busy.kill()
    box.run("--db", box.root / "other.db", "import", "--from", "claude", busy.transcript)
    assert needs(box) == box.json("--db", box.root / "other.db", "status")["needs_you"] == []
    assert box.run("status").stdout.startswith("Needs you    nothing\nRunning")
    assert box.run("status", "--line").stdout == ""


def test_a_prompt_stays_until_its_own_call_ends(box, busy):
    earlier = busy.begin("Read", {"file_path": "app.py"})
    call = ask_permission(busy, f'echo "{TOKEN}" && make deploy', env={"TMUX_PANE": "%7"})
    busy.finish(earlier)
    item = item_of(box)
    assert (item["session"], item["kind"]) == (busy.id, "permission")
    assert "make deploy" in item["text"]
    assert TOKEN not in str(box.sql("SELECT * FROM holdups"))
    assert item["command"] == "tmux switch-client -t %7"
    assert box.run("status", "--line").stdout == "1 needs you: permission\n"
    busy.finish(call)
    assert box.run("status", "--line").stdout == ""


@pytest.mark.parametrize("move", ["stop", "prompt", "escape", "answer", "end"])
def test_a_prompt_goes_when_the_turn_moves_on(box, busy, move):
    busy.hook("PermissionRequest", tool_name="Bash", tool_input={"command": "make deploy"})
    assert needs(box) == ["permission"]
    {
        "stop": busy.stop,
        "prompt": busy.prompt,
        "escape": lambda: busy.log("user", "[Request interrupted by user for tool use]"),
        "answer": lambda: busy.log("assistant", "I will do without."),
        "end": lambda: busy.hook("end"),
    }[move]()
    assert needs(box) == []


def test_a_call_that_is_written_late_is_not_mistaken_for_its_twin(box, busy):
    busy.use("Bash", {"command": "make deploy"})
    busy.hook("PermissionRequest", tool_name="Bash", tool_input={"command": "make deploy"})
    assert needs(box) == ["permission"]
    row = {"type": "call-started", "name": "Bash", "input": {"command": "make deploy"}}
    with busy.transcript.open("a") as file:
        print(json.dumps(row | {"timestamp": datetime.now(UTC).isoformat()}), file=file)
    assert needs(box) == []
    box.config.write_text('[notify]\nstalled_after = "1ms"')
    assert item_of(box)["text"] == "Silent while running Bash command: make deploy"


def test_a_subagents_prompt_goes_with_its_call(box, busy):
    busy.begin("Task", {"prompt": "Ship it"})
    own = busy.transcript
    subagent = own.with_suffix("") / "subagents/agent-a1.jsonl"
    subagent.parent.mkdir(parents=True)
    busy.transcript = subagent
    call = busy.begin("Bash", {"command": "make deploy"})
    busy.transcript = own
    arguments = {"command": "make deploy"}
    busy.hook("PermissionRequest", tool_name="Bash", tool_input=arguments, agent_id="a1")
    assert needs(box) == ["permission"]
    busy.transcript = subagent
    busy.finish(call)
    assert needs(box) == []


def test_a_question_stays_until_the_next_prompt(box, busy):
    busy.stop("Two stores would do.\n\nPostgres or SQLite? I lean to the second.")
    assert (item_of(box)["kind"], item_of(box)["text"]) == ("question", "Postgres or SQLite?")
    busy.prompt("SQLite")
    assert needs(box) == []


def test_a_tool_that_asks_is_a_question(box, busy):
    arguments = {"questions": [{"question": "Which region?"}]}
    call = busy.begin("AskUserQuestion", arguments)
    busy.hook("PermissionRequest", tool_name="AskUserQuestion", tool_input=arguments)
    assert (item_of(box)["kind"], item_of(box)["text"]) == ("question", "Which region?")
    busy.finish(call)
    assert needs(box) == []


@pytest.mark.parametrize(
    ("answer", "question"),
    [
        ("Committed.\n\nWant me to push?", "Want me to push?"),
        ("**Which way?**\n\n1. Keep it\n2. Drop it", "Which way?"),
        ("Shall I push, or is there anything else?", "Shall I push, or is there anything else?"),
        ("テストは通りました。続けますか？", "続けますか？"),  # noqa: RUF001
        ("Done. Is there anything else you need?", None),
        ("Done. What's next?", None),
        ("Run `echo $?`", None),
        ("See https://example.org/a?b=1", None),
        ("Done.\n```\nready?\n```", None),
        ('The dialog now says "Are you sure?"', None),
        ("## Why did it fail?\nThe path was wrong.", None),
        ("Does it support SSH?\nNo. Only HTTPS.", None),
        ("Was it the cache? " + "It turned out to be something different. " * 20, None),
    ],
)
def test_what_counts_as_a_question(answer, question):
    assert question_in(answer) == question


def test_an_error_stays_until_the_next_prompt(box, busy):
    busy.hook("StopFailure", error="rate_limit", last_assistant_message="API Error: 429")
    assert (item_of(box)["kind"], item_of(box)["text"]) == ("failed", "API Error: 429")
    busy.prompt()
    assert needs(box) == []


def test_an_error_without_a_hook_is_found_in_the_transcript(box, busy):
    busy.log("assistant", "API Error: 529 overloaded", isApiErrorMessage=True)
    assert item_of(box)["text"] == "API Error: 529 overloaded"


@pytest.mark.parametrize(("reason", "left"), [("other", ["failed"]), ("prompt_input_exit", [])])
def test_an_error_outlasts_only_a_session_that_nobody_watched(box, busy, reason, left):
    busy.hook("StopFailure", error="rate_limit")
    busy.hook("end", reason=reason)
    assert needs(box) == left


def test_a_death_in_mid_turn_stays_until_it_resumes(box, busy):
    ask_permission(busy)
    busy.kill()
    item = item_of(box)
    assert item["kind"] == "died"
    assert item["command"].endswith(f"claude --resume {busy.id}")
    assert item_of(box) == item
    box.agent(session=busy.id).start()
    assert needs(box) == []


@pytest.mark.parametrize("before", ["stop", "escape"])
def test_a_death_after_the_turn_needs_nobody(box, busy, before):
    if before == "stop":
        busy.stop()
    else:
        busy.log("user", "[Request interrupted by user]")
    busy.kill()
    assert needs(box) == []


def test_a_silence_names_the_call_and_goes_when_anything_happens(box, busy):
    call = busy.begin("Bash", {"command": "npm run dev"})
    assert needs(box) == []
    box.sql("UPDATE presence SET seen_at = seen_at - 3600000")
    assert needs(box) == []
    box.sql("UPDATE chat SET at = at - 3600000")
    assert item_of(box)["kind"] == "stalled"
    assert "npm run dev" in item_of(box)["text"]
    busy.finish(call)
    assert needs(box) == []


def test_an_interrupted_turn_is_not_stalled(box, busy):
    box.config.write_text('[notify]\nstalled_after = "1ms"')
    busy.log("user", "[Request interrupted by user]")
    time.sleep(0.01)
    assert needs(box) == []


def test_clearing_takes_off_what_is_there_and_not_what_comes_later(box, busy):
    busy.stop("Which one?")
    assert busy.shell("status", "--clear", busy.id).returncode == 1
    assert box.run("status", "--clear", busy.id).stdout == "Cleared 1 item.\n"
    assert needs(box) == []
    busy.prompt()
    busy.stop("Which one?")
    assert needs(box) == ["question"]


def test_hooks_of_an_earlier_release_are_named(box, busy):
    assert box.json("status")["cannot_see"] == []
    path = box.home / ".claude/settings.json"
    settings = json.loads(path.read_text())
    del settings["hooks"]["PermissionRequest"]
    path.write_text(json.dumps(settings))
    assert "Cannot see   claude: prompts and errors" in box.run("status").stdout
    assert "reviewstate install" in box.run("doctor", code=1).stdout


def test_the_installed_hook_prints_nothing_and_records_the_prompt(box, busy):
    settings = json.loads((box.home / ".claude/settings.json").read_text())
    [handler] = settings["hooks"]["PermissionRequest"][0]["hooks"]
    payload = busy.payload("PermissionRequest", tool_name="Bash", tool_input={"command": "rm x"})
    done = busy.shell("-c", handler["command"], stdin=payload, program=["/bin/sh"])
    assert (done.returncode, done.stdout) == (0, "")
    assert wait_until(lambda: needs(box)) == ["permission"]
