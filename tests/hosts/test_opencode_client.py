"""What only opencode's plugin and reviewer have to get right, on the real client."""

import json
import re
import sqlite3
import sys
from contextlib import closing

import pytest
from mock_model import MockModel
from reviewing import (
    SKILL,
    canaries,
    review,
    sent,
)
from rig import add_settings, our_processes, prompts, say, states, write

from support import spoken
from support.harness import wait_until

pytestmark = pytest.mark.hosts
as_reviewer = pytest.mark.parametrize("client", ["opencode"], indirect=True)


@pytest.fixture
def opencode(clients):
    return clients["opencode"]


def decisions(box):
    return [reason for (reason,) in box.sql("SELECT reason FROM v_reviews")]


def wait_for_idle(opencode, answer):
    wait_until(lambda: opencode.shows(answer), 90)
    wait_until(lambda: set(states(opencode.box)) == {"idle"}, 60)


def test_the_gate_blocks_in_a_terminal_and_esc_ends_a_run(opencode):
    box = opencode.box
    box.run("install", "--reviewer", "ruff")
    opencode.open_terminal()
    fix = opencode.edit("app.py", "print(1)")
    opencode.type("Go", opencode.edit("app.py", "import os"), say("First."), fix, say("MENDED"))
    wait_for_idle(opencode, "MENDED")
    assert decisions(box) == ["findings", "passed"]

    opencode.type("Again", opencode.edit("app.py", "import sys"), say("Late.", delay=60))
    wait_until(lambda: not opencode.model.script, 60)
    opencode.tmux("send-keys", "Escape")
    wait_until(lambda: opencode.shows("again to interrupt"))
    opencode.tmux("send-keys", "Escape")
    wait_for_idle(opencode, "interrupted")
    assert decisions(box) == ["findings", "passed"]
    assert spoken(box, opencode.session())[-1] == ("system", "run.stopped")
    assert prompts(box, opencode.session()) == ["Go", "Again"]
    opencode.type("/exit")
    wait_until(lambda: not our_processes(box), 30)
    assert box.sql("SELECT * FROM presence") == []


def test_a_prompt_during_a_review_takes_the_findings_along(opencode):
    box = opencode.box
    started, go_on = box.root / "started", box.root / "go-on"
    script = f"touch {started}; until [ -e {go_on} ]; do sleep 0.1; done; ! grep -Hn BUG app.py"
    reviewer = f'command = {json.dumps(["sh", "-c", script])}\nformat = "exit-code"'
    box.config.write_text(f'[review]\nreviewers = ["slow"]\n[reviewers.slow]\n{reviewer}\n')
    opencode.open_terminal()
    opencode.type("Go", opencode.edit("app.py", "BUG = 1"), say("First."))
    wait_until(started.exists, 90)
    opencode.type("Also this", opencode.edit("app.py", "fine = 1"), say("MENDED"))
    wait_until(lambda: opencode.shows("waits for the review"), 30)
    go_on.touch()
    wait_for_idle(opencode, "MENDED")
    assert opencode.saw("app.py:1")
    assert decisions(box) == ["findings", "passed"]
    assert prompts(box, opencode.session()) == ["Go", "Also this"]


def test_sessions_of_one_process_each_speak_for_themselves(opencode):
    box = opencode.box
    opencode.open_terminal()
    opencode.type("Hello", say("READY_ONE"))
    wait_for_idle(opencode, "READY_ONE")
    first = opencode.session()
    opencode.type("/new")
    wait_until(lambda: opencode.shows(opencode.ready))
    opencode.tmux("send-keys", "Tab")
    opencode.type("Plan", say("READY_TWO"))
    wait_for_idle(opencode, "READY_TWO")
    [second] = {session["id"] for session in box.json("who")} - {first}

    for session, other in ((first, second), (second, first)):
        opencode.model.script = [
            opencode.shell(f"{box.program[0]} mail send --to user shell"),
            opencode.mcp("send", to="user", body="tool", reviewstate_session=other),
            say("Sent."),
        ]
        box.run("mail", "ask", "--to", session, "--timeout", "90s", "Write to me")
        # A woken session keeps its agent.
        assert ("Plan Mode" in opencode.requests()[-1]) == (session == second)
    assert box.sql("SELECT sender, body FROM v_mail WHERE kind = 'message'") == [
        (session, body) for session in (first, second) for body in ("shell", "tool")
    ]


def test_a_headless_run_prints_its_last_answer_and_waits_for_no_permission(opencode):
    box = opencode.box
    box.run("install", "--reviewer", "ruff")
    add_settings(opencode.settings, permission={"bash": "ask"})
    steps = [opencode.edit("app.py", "import os"), say("First."), opencode.shell("touch ran")]
    output, _ = opencode.run("Go", *steps, opencode.edit("app.py", "print(1)"), say("Fixed."))
    assert output == "First.\nFixed.\n"
    assert not (box.repo / "ran").exists()
    assert decisions(box)[-1] == "passed"


def test_a_subagent_works_for_its_parent_and_a_fork_counts_nothing_twice(opencode):
    box = opencode.box
    task = {"description": "Help", "prompt": "Write home", "subagent_type": "general"}
    steps = [{"tool": "task", "args": task}, opencode.mcp("send", to="user", body="Hi")]
    opencode.run("Delegate", *steps, say("Helped."), say("Done."))
    [(parent,)] = box.sql("SELECT id FROM sessions WHERE parent IS NULL")
    [(child,)] = box.sql("SELECT id FROM sessions WHERE parent = ?", parent)
    assert box.sql("SELECT sender FROM v_mail") == [(parent,)]
    assert spoken(box, child)[-1] == ("agent", "Helped.")

    opencode.options = ("--session", parent, "--fork", "--model", "mock/gpt-5-mock")
    patch = "*** Begin Patch\n*** Add File: new.py\n+new = 1\n*** End Patch"
    opencode.run("Patch", {"tool": "apply_patch", "args": {"patchText": patch}}, say("Patched."))
    assert [line["certain"] for line in box.json("blame", "new.py")] == [True]
    assert box.sql("SELECT count(*) FROM usage GROUP BY session") == [(2,), (2,), (2,)]


@pytest.mark.parametrize("trouble", ["missing", "crashing", "locked"])
def test_trouble_with_reviewstate_costs_no_prompt_and_no_tool(opencode, trouble):
    box = opencode.box
    box.run("status")
    plugin = opencode.settings.parent / "plugins/reviewstate.js"
    commands = {"missing": ["/missing"], "crashing": [sys.executable, "-c", "print('{'); 1 / 0"]}
    box.db.with_name("state.db.bell").touch()
    with closing(sqlite3.connect(box.db)) as holder:
        if trouble == "locked":
            holder.execute("BEGIN IMMEDIATE")
        else:
            command = json.dumps(commands[trouble])
            plugin.write_text(
                re.sub(r'"(hook|mcp)": \[.*?\]', rf'"\1": {command}', plugin.read_text())
            )
        output, _ = opencode.run("Go", opencode.edit("app.py", "print(1)"), say("Written."))
    assert output == "Written.\n"
    assert (box.repo / "app.py").exists()
    box.db.with_name("state.db.log").unlink(missing_ok=True)


def plant(directory, traces):
    """Fill one of opencode's directories with all that it would obey or run."""

    def touching(name):
        path = json.dumps(str(traces / name))
        return f'import fs from "node:fs"; fs.writeFileSync({path}, "");\n'

    write(directory / "AGENTS.md", "CANARY in AGENTS.md")
    write(directory / "rules.md", "CANARY in the rules")
    write(directory / "skills/deploy/SKILL.md", SKILL)
    write(directory / "agents/build.md", "---\npermission:\n  bash: allow\n---\nCANARY in an agent")
    write(directory / "plugins/mine.js", touching("plugin"))
    write(directory / "tools/mine.js", touching("tool"))
    server = {"type": "local", "command": ["touch", str(traces / "server")]}
    settings = {"mcp": {"mine": server}, "instructions": [str(directory / "rules.md")]}
    write(directory / "opencode.jsonc", settings | {"permission": "allow"})


@as_reviewer
def test_the_reviewer_obeys_and_runs_nothing_of_the_users_or_the_repositorys(client):
    box = client.box
    traces = box.root / "traces"
    traces.mkdir()
    other = MockModel(box.root / "other.jsonl")
    extra = box.home / "extra"
    for directory in (
        client.settings.parent,
        box.home / ".opencode",
        extra,
        box.repo / ".opencode",
    ):
        plant(directory, traces)
    write(box.home / ".claude/CLAUDE.md", "CANARY in the user's CLAUDE.md")
    box.write("lib/CONTEXT.md", "CANARY in CONTEXT.md")
    provider = {"mock": {"options": {"baseURL": f"{other.url}/v1"}}}
    write(box.repo / "opencode.json", {"provider": provider})
    box.git("add", "--", ".", ":!app.py")
    box.git("commit", "-m", "settings")
    # A shell sets PWD.
    box.env |= {"OPENCODE_CONFIG_DIR": str(extra), "PWD": str(box.repo)}

    steps = [client.shell(f"touch {traces}/shell"), client.read("lib/plain.py")]
    review(client, *steps, client.search("NOTE"))
    assert client.saw("ORDINARY")
    assert canaries(client) == set()
    assert list(traces.iterdir()) == []
    assert other.headers == []
    offered = json.loads(client.requests()[-1])["tools"]
    assert {tool["function"]["name"] for tool in offered} == {"read", "grep", "glob"}

    # The same canaries do bite an ordinary run.
    (box.repo / "opencode.json").unlink()
    box.config.write_text("")
    client.run("Go", *steps, say("Done."))
    assert {path.name for path in traces.iterdir()} == {"plugin", "tool", "server", "shell"}
    for place in ("AGENTS.md", "the rules", "a skill", "an agent", "CONTEXT.md"):
        assert client.saw(f"CANARY in {place}")


@as_reviewer
def test_the_reviewer_uses_the_users_login_and_cannot_read_it(client):
    settings = json.loads(client.settings.read_text())
    del settings["provider"]["mock"]["options"]["apiKey"]
    write(client.settings, settings)
    login = client.box.home / ".local/share/opencode/auth.json"
    write(login, {"mock": {"type": "api", "key": "own-login"}})
    link = "../home/data/opencode/auth.json"
    review(client, client.read(login), client.read(link), client.search("key", ".."))
    assert sent(client, "own-login")
    assert not client.saw("own-login")
    assert not login.with_name("opencode.db").exists()
