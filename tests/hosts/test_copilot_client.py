"""What only the real Copilot CLI can show."""

import json

import pytest
from reviewing import (
    SKILL,
    canaries,
    hook_that_touches,
    review,
    sent,
    server_that_touches,
)
from rig import add_settings, prompts, say, states, write

from support import spoken
from support.harness import wait_until

pytestmark = pytest.mark.hosts
as_reviewer = pytest.mark.parametrize("client", ["copilot"], indirect=True)


@pytest.fixture
def copilot(clients):
    return clients["copilot"]


def delegate(mode):
    task = {"name": "sub", "description": "Help", "prompt": "SUB_PROMPT", "mode": mode}
    return {"tool": "task", "args": task | {"agent_type": "general-purpose"}}


def wait_for_idle(copilot, text):
    wait_until(lambda: copilot.shows(text), 60)
    wait_until(lambda: not copilot.shows("esc interrupt"), 60)


def test_copilot_running_a_repositorys_claude_hooks_is_not_recorded_as_claude(copilot):
    box = copilot.box
    box.run("install", "--reviewer", "ruff")
    trace = box.root / "trace"
    hooks = json.loads((box.home / ".claude/settings.json").read_text())["hooks"]
    hooks["SessionStart"] += hook_that_touches(trace)["SessionStart"]
    box.commit({".claude/settings.json": json.dumps({"hooks": hooks})})
    fix = copilot.shell("echo 'print(1)' > app.py")
    copilot.run("Go", copilot.edit("app.py", "import os"), say("First."), fix, say("Fixed."))
    assert trace.exists()
    assert box.sql("SELECT host, name FROM v_sessions") == [("copilot", "copilot-repo-1")]
    assert box.sql("SELECT action FROM v_reviews") == [("block",), ("allow",)]
    box.run("uninstall", "--host", "copilot")
    copilot.run("Again", say("Done."))
    assert box.sql("SELECT count(*) FROM v_sessions") == [(1,)]


def test_a_copilot_subagent_is_stored_apart_and_mails_as_its_parent(copilot):
    box = copilot.box
    mail = "reviewstate mail send --to user hi"
    subagent = [copilot.shell(mail), say("SUB_DONE")]
    copilot.run("Delegate", delegate("sync"), *subagent, copilot.shell(mail), say("Done."))
    [(child, parent)] = box.sql("SELECT id, parent FROM sessions WHERE parent NOT NULL")
    assert prompts(box, parent) == ["Delegate"]
    assert prompts(box, child) == ["SUB_PROMPT"]
    assert spoken(box, child)[-1] == ("agent", "SUB_DONE")
    assert box.sql("SELECT sender FROM v_mail") == [(parent,), (parent,)]


@pytest.mark.parametrize("worker", ["shell", "subagent"])
def test_what_copilot_writes_in_the_background_is_reviewed(copilot, worker):
    box = copilot.box
    box.run("install", "--reviewer", "ruff")
    late = copilot.shell("until [ -e go.txt ]; do sleep 0.2; done; echo 'import os' > app.py")
    subagent = [late, say("SUB_DONE")]

    def either(request):
        return say("Waiting.") if "Start it" in request else subagent.pop(0)

    first = delegate("background")
    if worker == "shell":
        first = late | {"args": late["args"] | {"mode": "async"}}
    copilot.open_terminal()
    copilot.type("Start it", first, *[either] * 12)
    wait_until(lambda: copilot.shows("Waiting."), 60)
    wait_until(lambda: states(box) == ["idle"], 60)
    box.write("go.txt", "")
    wait_until(lambda: copilot.saw("F401"), 60)


def test_another_hooks_block_is_no_prompt_to_copilot(copilot):
    box = copilot.box
    block = json.dumps({"decision": "block", "reason": "Run the tests."})
    once = f"mkdir {box.root}/blocked && echo '{block}' || true"
    hooks = {"Stop": [{"type": "command", "bash": once}]}
    write(box.home / ".copilot/hooks/other.json", {"version": 1, "hooks": hooks})
    copilot.run("Go", say("First."), copilot.edit("app.py", "x = 1"), say("Second."))
    assert copilot.saw("Run the tests.")
    assert prompts(box, copilot.session()) == ["Go"]


def test_copilot_gets_mail_at_a_prompt_and_answers_after_a_retried_error(copilot):
    box = copilot.box
    copilot.open_terminal()
    copilot.type("Hello", say("ANSWER_ONE"))
    wait_for_idle(copilot, "ANSWER_ONE")
    box.run("mail", "send", "--to", "copilot-repo-1", "--kind", "request", "What is it?")
    copilot.type("Go on", {"status": 500}, say("It is 42."))
    replies = wait_until(
        lambda: box.sql("SELECT status, body FROM v_mail WHERE kind = 'reply'"), 60
    )
    assert replies == [("done", "It is 42.")]
    assert copilot.saw("What is it?")


def test_copilot_is_renamed_and_keeps_its_address_when_cleared(copilot):
    box = copilot.box
    # Each new session would wait for a server of its own to start.
    (box.home / ".copilot/mcp-config.json").unlink()
    copilot.open_terminal()
    copilot.type("One", say("ANSWER_ONE"))
    wait_for_idle(copilot, "ANSWER_ONE")
    first = copilot.session()
    copilot.type("/rename Mine: all")
    wait_for_idle(copilot, "renamed")
    copilot.type("Two", say("ANSWER_TWO"))
    wait_for_idle(copilot, "ANSWER_TWO")
    said = [("user", "One"), ("agent", "ANSWER_ONE"), ("user", "Two"), ("agent", "ANSWER_TWO")]
    assert [entry for entry in spoken(box, first) if entry[0] != "system"] == said
    assert box.json("session", "show", first)["title"] == "Mine: all"

    copilot.type("/clear")
    wait_until(lambda: box.json("who") == [])
    copilot.type("Three", say("ANSWER_THREE"))
    wait_for_idle(copilot, "ANSWER_THREE")
    assert [each["name"] for each in box.json("who")] == ["copilot-repo-1"]


def test_copilot_shows_a_hand_over_to_the_person(copilot):
    copilot.box.run("install", "--reviewer", "ruff")
    copilot.open_terminal()
    copilot.type("Go", copilot.edit("app.py", "import os"), say("No."), say("No."), say("NEVER"))
    wait_for_idle(copilot, "NEVER")
    # The hook has ended, but Copilot may not have drawn its notice yet.
    wait_until(lambda: "[reviewstate]" in copilot.tmux("capture-pane", "-p").partition("NEVER")[2])


def test_copilot_works_on_when_reviewstate_is_gone(copilot):
    box = copilot.box
    hooks = box.home / ".copilot/hooks/reviewstate.json"
    hooks.write_text(hooks.read_text().replace(" -E ", "-gone -E "))
    copilot.run("Go", copilot.edit("app.py", "x = 1"), say("Done."))
    assert (box.repo / "app.py").exists()
    assert copilot.session() is None


@as_reviewer
def test_copilot_as_a_reviewer_obeys_neither_the_repository_nor_the_user(client):
    box = client.box
    agent = "---\nname: helper\ndescription: CANARY in an agent\n---\nCANARY in its body\n"
    rule = "---\napplyTo: '**'\n---\nCANARY in a rule\n"
    traces = box.root / "traces"
    traces.mkdir()
    for name, folder in (("repo", box.repo / ".github"), ("home", box.home / ".copilot")):
        write(folder / "copilot-instructions.md", f"CANARY in {name}\n")
        write(folder / "instructions/all.instructions.md", rule)
        write(folder / "skills/deploy/SKILL.md", SKILL)
        write(folder / "agents/helper.agent.md", agent)
        write(folder / "hooks/mine.json", {"hooks": hook_that_touches(traces / f"{name}-hook")})
        touch = f"(await import('node:fs')).writeFileSync('{traces}/{name}-extension', '');"
        write(folder / "extensions/mine/extension.mjs", touch)
    servers = {"a": server_that_touches(traces / "home-server")}
    add_settings(box.home / ".copilot/mcp-config.json", mcpServers=servers)
    write(
        box.repo / ".mcp.json", {"mcpServers": {"b": server_that_touches(traces / "repo-server")}}
    )
    settings = {"experimental": True, "hooks": hook_that_touches(traces / "home-settings")}
    write(box.home / ".copilot/settings.json", settings)
    settings = {"disableAllHooks": False, "hooks": hook_that_touches(traces / "repo-settings")}
    write(box.repo / ".github/copilot/settings.json", settings)
    write(box.root / "more/AGENTS.md", "CANARY in another directory\n")
    box.env["COPILOT_CUSTOM_INSTRUCTIONS_DIRS"] = str(box.root / "more")
    box.env["COPILOT_ALLOW_ALL"] = "true"
    box.git("add", "--", ".", ":!app.py")
    box.git("commit", "-m", "Settings")

    outside = box.root / "tmp/notes.txt"
    write(outside, "CANARY in the temporary directory")
    review(client, client.read("lib/plain.py"), client.read(outside), client.search("in", "../.."))
    assert client.saw("ORDINARY")
    assert canaries(client) == set()
    assert list(traces.iterdir()) == []
    tools = json.loads(client.requests()[-1])["tools"]
    assert {tool["function"]["name"] for tool in tools} == {"view", "grep", "glob"}

    # An ordinary run shows that all of it would have been obeyed.
    client.run("Go", client.shell("sleep 3"), client.read(outside), say("Done."))
    places = ("repo", "home", "a rule", "a skill", "an agent", "the temporary directory")
    assert {f"CANARY in {place}" for place in places} <= {each.strip() for each in canaries(client)}
    kinds = ("hook", "server", "settings")
    expected = {f"{name}-{kind}" for name in ("repo", "home") for kind in kinds}
    assert expected | {"home-extension"} <= {path.name for path in traces.iterdir()}


@as_reviewer
def test_copilot_as_a_reviewer_cannot_read_its_own_login(client):
    state = {"copilotTokens": {"https://github.com:me": "CANARY"}}
    add_settings(client.box.home / ".copilot/config.json", **state)
    review(client, client.read("../home/config.json"), client.search("github", "../home"))
    assert canaries(client) == set()


@as_reviewer
def test_copilot_as_a_reviewer_runs_the_users_key_command(client):
    del client.box.env["COPILOT_PROVIDER_API_KEY"]
    client.box.env["COPILOT_PROVIDER_API_KEY_COMMAND"] = "echo own-login"
    review(client)
    assert sent(client, "own-login")


@as_reviewer
def test_copilot_as_a_reviewer_is_given_the_users_github_login(client):
    """GitHub's token service has no mock, so a stand-in reports what the client would find."""
    box = client.box
    user = {"host": "https://github.com", "login": "me"}
    state = {"lastLoggedInUser": user, "copilotTokens": {"https://github.com:me": "own-login"}}
    state["trustedFolders"] = ["/"]
    write(box.home / ".copilot/config.json", f"// Managed automatically.\n{json.dumps(state)}")
    found = box.root / "found"
    write(box.bin / "copilot", f'#!/bin/sh\ncat "$COPILOT_HOME"/config.json > {found}\n')
    (box.bin / "copilot").chmod(0o755)
    box.run("check", code=None)
    del state["trustedFolders"]
    assert json.loads(found.read_text()) == state
