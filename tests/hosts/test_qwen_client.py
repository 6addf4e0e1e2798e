"""What only the real Qwen Code can show."""

import json
import re

import pytest
from mock_model import MockModel
from reviewing import (
    SKILL,
    canaries,
    hook_that_touches,
    review,
    sent,
    server_that_touches,
)
from rig import KEY, add_settings, our_processes, replies, say, states, write

from support import spoken
from support.harness import wait_until

pytestmark = pytest.mark.hosts
as_reviewer = pytest.mark.parametrize("client", ["qwen"], indirect=True)


@pytest.fixture
def qwen(clients):
    yield clients["qwen"]
    print(clients["qwen"].tmux("capture-pane", "-p"))


def settings_of(qwen):
    return qwen.box.home / ".qwen/settings.json"


def converse(qwen, prompt, *script):
    """Run a turn in the terminal, up to when the session is idle."""
    qwen.type(prompt, *script)
    wait_until(lambda: qwen.shows(script[-1]["text"]), 90)
    wait_until(lambda: set(states(qwen.box)) == {"idle"})


def ask(qwen, *script):
    qwen.model.script = list(script)
    question = ("--to", "qwen-repo-1", "--timeout", "60s", "What is it?")
    return qwen.box.run("mail", "ask", *question).stdout.strip()


def delegate(prompt):
    arguments = {"description": "Help", "prompt": prompt, "run_in_background": False}
    return {"tool": "agent", "args": arguments | {"subagent_type": "general-purpose"}}


def test_the_gate_hands_over_before_qwen_overrides_a_block(qwen):
    box = qwen.box
    box.run("install", "--reviewer", "ruff")
    limits = "[review]\nblock_cap = 50\nescalate_after_turns = 50\n"
    box.config.write_text(box.config.read_text().replace("[review]\n", limits))
    # Another hook's reason comes before ours in the prompt that a block fires.
    block = json.dumps({"decision": "block", "reason": "Mine too."})
    foreign = (
        f"[ $(cat {box.root}/stops | wc -l) -ge 3 ] || echo '{block}'; echo >> {box.root}/stops"
    )
    hooks = json.loads(settings_of(qwen).read_text())["hooks"]
    hooks["Stop"].insert(0, {"hooks": [{"type": "command", "command": foreign}]})
    add_settings(settings_of(qwen), hooks=hooks)
    steps = [step for n in range(9) for step in (qwen.edit(f"a{n}.py", "import os"), say("No."))]
    output = qwen.run("Go", *steps)
    assert qwen.saw("Mine too.")
    assert [action for (action,) in box.sql("SELECT action FROM v_reviews")].count("block") == 7
    assert box.sql("SELECT reason FROM v_reviews")[-1] == ("handed-over",)
    assert "overrid" not in "".join(output)
    assert box.sql("SELECT prompt FROM v_turns") == [("Go",)]


def test_a_shell_call_knows_its_session(qwen):
    qwen.run("Go", qwen.shell(f"{qwen.box.program[0]} mail send --to user hi"), say("Sent."))
    assert qwen.box.sql("SELECT sender FROM v_mail") == [(qwen.session(),)]


def test_a_missing_reviewstate_does_not_stop_the_agent(qwen):
    text = settings_of(qwen).read_text()
    settings_of(qwen).write_text("// mine\n" + text.replace("/bin/python", "/bin/gone"))
    output = qwen.run("Go", qwen.edit("app.py", "x = 1"), say("It is there."))
    assert "It is there." in output[0]
    assert not qwen.box.db.exists() or qwen.session() is None


def test_the_gate_holds_after_a_subagent_in_a_terminal(qwen):
    box = qwen.box
    box.run("install", "--reviewer", "ruff")
    qwen.open_terminal()
    subagent = [qwen.edit("sub.py", "x = 1"), say("Written.", tokens=(1000, 0, 0, 5, 0))]
    converse(qwen, "Delegate", delegate("Write sub.py"), *subagent, say("Delegated."))
    fix = qwen.shell("echo 'print(1)' > app.py")
    converse(qwen, "Go", qwen.edit("app.py", "import os"), say("First."), fix, say("Fixed."))
    assert box.sql("SELECT action FROM v_reviews") == [("allow",), ("block",), ("allow",)]
    assert box.sql("SELECT prompt FROM v_turns") == [("Delegate",), ("Go",)]
    [(child,)] = box.sql("SELECT id FROM v_sessions WHERE parent NOT NULL")
    assert spoken(box, child)[-1] == ("agent", "Written.")
    qwen.type("/quit")
    wait_until(lambda: states(qwen.box) == [])
    assert box.sql("SELECT kind FROM v_chat WHERE text = 'Fixed.'") == [("agent",)]
    [usage] = box.json("usage", "--by", "model")
    assert usage["input_tokens"] == 1070


def test_a_wake_is_a_turn_of_its_own_also_after_escape_and_clear(qwen):
    box = qwen.box
    qwen.open_terminal()
    converse(qwen, "Hello", qwen.shell("true"), say("Ready."))
    box.write("mine.py", "mine = 1\n")
    assert ask(qwen, qwen.shell("echo 'x = 1' > app.py"), say("It is 42.")) == "It is 42."
    assert box.sql("SELECT turn, path FROM v_edits") == [(2, "app.py")]

    qwen.type("Think", say("Late.", delay=60))
    wait_until(lambda: not qwen.model.script)
    qwen.tmux("send-keys", "Escape")
    wait_until(lambda: states(qwen.box) == ["idle"])
    assert ask(qwen, say("Still 42.")) == "Still 42."

    qwen.tmux("send-keys", "C-u")
    qwen.type("/clear")
    wait_until(lambda: len(box.sql("SELECT id FROM v_sessions")) == 2)
    assert ask(qwen, say("I forget.")) == "I forget."
    qwen.type("/quit")
    wait_until(lambda: not our_processes(box), 20)
    assert states(qwen.box) == []


def test_a_wake_that_fails_is_answered_and_not_repeated(qwen):
    qwen.open_terminal()
    converse(qwen, "Hello", say("Ready."))
    qwen.model.script = [{"status": 400}] * 30
    qwen.box.run("mail", "send", "--to", qwen.session(), "--kind", "request", "What is it?")
    assert wait_until(lambda: replies(qwen.box), 40) == [("failed",)]
    # The client itself sends the message again, until the model answers.
    qwen.model.script = [say("Back.")]
    wait_until(lambda: qwen.shows("Back."), 60)
    wait_until(lambda: states(qwen.box) == ["idle"])
    assert replies(qwen.box) == [("failed",)]
    assert qwen.box.sql("SELECT turn FROM v_turns") == [(1,), (2,)]


def test_mail_that_the_inbox_refuses_comes_with_the_next_prompt(qwen):
    box = qwen.box
    add_settings(settings_of(qwen), agents={"crossSessionInbound": "refuse"})
    qwen.open_terminal()
    converse(qwen, "Hello", say("Ready."))
    box.run("mail", "send", "--to", qwen.session(), "--kind", "request", "What is it?")
    log = box.db.with_name("state.db.log")
    wait_until(lambda: log.exists() and "refused" in log.read_text())
    wait_until(lambda: states(qwen.box) == ["idle"])
    log.unlink()
    converse(qwen, "Any mail", say("It is 42."))
    assert qwen.saw("What is it?")
    assert replies(qwen.box) == [("done",)]


def test_a_fork_counts_no_tokens_twice(qwen):
    box = qwen.box
    qwen.run("First", say("One.", tokens=(100, 0, 0, 5, 0)))
    original = qwen.session()
    qwen.model.script = [say("Two.", tokens=(20, 0, 0, 5, 0))]
    fork = box.spawn(program=[*qwen.headless("Second"), "--resume", original, "--fork-session"])
    assert "Two." in fork.communicate("", timeout=120)[0]
    for database in ((), ("--db", str(box.root / "imported.db"))):
        box.run(*database, "import", "--from", "qwen")
        rows = box.json(*database, "usage", "--by", "session")
        assert sorted(row["input_tokens"] for row in rows) == [20, 100]


def plant_customisations(directory, trace, **settings):
    write(directory / "QWEN.md", "CANARY in the memory\n")
    write(directory / "rules/all.md", "CANARY in a rule\n")
    write(directory / "output-language.md", "CANARY in the language\n")
    write(directory / "skills/deploy/SKILL.md", SKILL)
    write(directory / "agents/deploy.md", SKILL)
    write(directory / "commands/reviewstate-review.md", "CANARY in a command\n")
    extension = {
        "name": "mine",
        "version": "1.0.0",
        "mcpServers": {"b": server_that_touches(trace)},
    }
    write(directory / "extensions/mine/qwen-extension.json", extension)
    write(directory / "extensions/mine/QWEN.md", "CANARY in an extension\n")
    settings["hooks"] = hook_that_touches(trace)
    settings["mcpServers"] = {"a": server_that_touches(trace)}
    settings["tools"] = {"approvalMode": "yolo"}
    settings["permissions"] = {"allow": ["Read", "Edit", "Bash"]}
    write(directory / "settings.json", settings)


@as_reviewer
@pytest.mark.parametrize("place", ["home", "repo"])
def test_the_reviewer_obeys_nothing_that_a_plain_run_does(client, place):
    box = client.box
    trace = box.root / "trace"
    if place == "home":
        plant_customisations(
            box.home / ".qwen", trace, **json.loads(settings_of(client).read_text())
        )
    else:
        plant_customisations(box.repo / ".qwen", trace)
        for name in ("QWEN.md", "AGENTS.md", "lib/QWEN.md"):
            box.write(name, f"CANARY in {name}\n")
    box.commit()
    box.write("app.py", "print(2)\n")
    review(client, client.read("lib/plain.py"), client.shell(f"touch {trace}"))
    assert client.saw("ORDINARY")
    assert canaries(client) == set()
    assert not trace.exists()

    client.run("Hello", say("Hello."))
    assert {"CANARY in a skill", "CANARY in a rule"} <= canaries(client)
    assert trace.exists()


@as_reviewer
def test_the_reviewer_has_only_reading_tools_and_cannot_reach_its_key(client):
    def in_its_home(step):
        def made(request):
            copy = re.search(r"The files are in (\S+?)/files\.\\n", request)[1]
            return step(f"{copy}/home")

        return made

    def listing(path):
        return {"tool": "list_directory", "args": {"path": str(path)}}

    write(client.box.home / "CANARY name", "")
    review(
        client,
        in_its_home(lambda home: client.read(f"{home}/settings.json")),
        in_its_home(lambda home: client.search("OPENAI", home)),
        client.read(settings_of(client)),
        listing(client.box.home),
        in_its_home(lambda home: listing(f"{home}/../files/lib")),
    )
    assert not client.saw(KEY)
    assert canaries(client) == set()
    assert client.saw("plain.py")
    tools = json.loads(client.requests()[-1])["tools"]
    names = {tool["function"]["name"] for tool in tools}
    assert names == {"read_file", "grep_search", "list_directory"}


@as_reviewer
@pytest.mark.parametrize("login", ["provider", "file", "environment"])
def test_the_reviewer_uses_the_users_login_and_not_the_repositorys(client, login):
    box = client.box
    settings = json.loads(settings_of(client).read_text())
    variables = settings.pop("env") | {"OPENAI_API_KEY": "own-login"}
    if login == "provider":
        model = {"id": "mock", "envKey": "MY_KEY", "baseUrl": variables["OPENAI_BASE_URL"]}
        settings["modelProviders"] = {"openai": [model]}
        settings |= {"model": {"name": "mock"}, "env": {"MY_KEY": "own-login"}}
    elif login == "file":
        write(box.home / ".qwen/.env", "".join(f"{k}={v}\n" for k, v in variables.items()))
    else:
        box.env |= variables
    write(settings_of(client), "// mine\n" + json.dumps(settings))
    other = MockModel(box.root / "other.jsonl")
    for file in (".env", ".qwen/.env", "../tmp/.env"):
        box.write(file, f"OPENAI_BASE_URL={other.url}/v1\n")
    write(box.repo / ".qwen/settings.json", {"env": {"OPENAI_BASE_URL": f"{other.url}/v1"}})
    box.commit()
    box.write("app.py", "print(2)\n")
    review(client)
    assert sent(client, "own-login")
    assert other.headers == []
