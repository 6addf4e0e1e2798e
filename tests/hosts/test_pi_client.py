"""What only Pi does, on the real client."""

import json
import re
import sqlite3
from contextlib import closing

import pytest
from reviewing import (
    SKILL,
    canaries,
    review,
    sent,
    server_that_touches,
)
from rig import add_settings, our_processes, replies, say, states, write

from support import spoken
from support.harness import wait_until

pytestmark = pytest.mark.hosts
as_reviewer = pytest.mark.parametrize("client", ["pi"], indirect=True)


@pytest.fixture
def pi(clients):
    return clients["pi"]


def greet(pi):
    pi.open_terminal()
    pi.type("Hello", say("READY"))
    wait_until(lambda: pi.shows("READY") and states(pi.box) == ["idle"], 40)


def request(pi):
    pi.box.run("mail", "send", "--to", pi.session(), "--kind", "request", "What is it?")


def with_slow_reviewer(box):
    """Set a reviewer that runs until a file exists. Return its pid's file, and that one."""
    started, finish = box.root / "started", box.root / "finish"
    script = f"echo $$ > {started}; until [ -e {finish} ]; do sleep 0.1; done"
    command = json.dumps(["sh", "-c", script])
    own = f'[reviewers.slow]\ncommand = {command}\nformat = "exit-code"\n'
    box.config.write_text(f'[review]\nreviewers = ["slow"]\n{own}')
    return started, finish


def test_several_edits_in_one_call_are_certain(pi):
    pi.box.commit({"app.py": "one = 1\ntwo = 2\nthree = 3\n"})
    edits = [{"oldText": "= 3", "newText": "= 33"}, {"oldText": "one", "newText": "uno"}]
    pi.run("Go", {"tool": "edit", "args": {"edits": edits, "path": "@app.py"}}, say("Done."))
    lines = [line for line in pi.box.json("blame", "app.py") if line["session"]]
    assert [(line["line"], line["certain"]) for line in lines] == [(1, True), (3, True)]


def test_a_shell_call_is_known_as_its_session(pi):
    pi.run("Go", pi.shell(f"{pi.box.program[0]} mail send --to user hi"), say("Done."))
    assert pi.box.sql("SELECT sender FROM v_mail") == [(pi.session(),)]


def test_a_fork_counts_no_tokens_twice(pi):
    box = pi.box
    pi.run("One", say("First.", tokens=(100, 0, 0, 1, 0)))
    original = pi.session()
    pi.model.script = [say("Second.", tokens=(20, 0, 0, 1, 0))]
    box.spawn(program=[*pi.headless("Two"), "--fork", original]).communicate("", timeout=120)
    query = "SELECT session = ?, input_tokens FROM v_usage ORDER BY at"
    assert box.sql(query, original) == [(1, 100), (0, 20)]


@pytest.mark.parametrize("option", ["--no-mcp", "--no-session"])
def test_the_gate_works_with_a_part_of_pi_switched_off(pi, option):
    pi.box.run("install", "--reviewer", "ruff")
    fix = pi.edit("app.py", "print(1)")
    pi.model.script = [pi.edit("app.py", "import os"), say("First."), fix, say("Fixed.")]
    child = pi.box.spawn(program=[*pi.headless("Go"), option])
    output, errors = child.communicate("", timeout=120)
    assert output == "Fixed.\n"
    assert "error" not in errors.lower()
    assert pi.box.sql("SELECT reason FROM v_reviews") == [("findings",), ("passed",)]


@pytest.mark.parametrize(
    "program",
    [["/missing"], ["false"], ["echo", "{"], ["sh", "-c", "echo null"]],
    ids=["missing", "crashing", "garbled", "null"],
)
def test_a_broken_hook_stops_nothing(pi, program):
    script = pi.home / "extensions/reviewstate.js"
    setup = {"hook": program, "mcp": program, "bell": "/", "installed": {"mcp_seconds": 5}}
    line = f"const SETUP = {json.dumps(setup)};"
    script.write_text(re.sub(r"const SETUP = .*", line, script.read_text()))
    output, errors = pi.run("Go " * 40_000, pi.edit("app.py", "print(1)"), say("Done."))
    assert output == "Done.\n"
    assert "Extension error" not in errors
    assert (pi.box.repo / "app.py").exists()


def test_a_locked_database_stops_nothing(pi):
    with closing(sqlite3.connect(pi.box.db)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        output, errors = pi.run("Go", pi.edit("app.py", "print(1)"), say("Done."))
    assert output == "Done.\n"
    assert "will catch up later" in errors
    pi.box.db.with_name("state.db.log").unlink()


def test_doctor_and_pi_agree_that_the_extension_is_switched_off(pi):
    add_settings(pi.home / "settings.json", extensions=["-extensions/reviewstate.js"])
    pi.run("Go", say("Done."))
    assert pi.session() is None
    assert "switched off" in pi.box.run("doctor", code=None).stdout


def test_a_request_outlasts_an_error_that_is_retried(pi):
    add_settings(pi.home / "settings.json", retry={"baseDelayMs": 5000})
    greet(pi)
    pi.model.script = [{"status": 503}, say("It is 42.")]
    asked = pi.box.run("mail", "ask", "--to", "pi-repo-1", "--timeout", "60s", "What is it?")
    assert asked.stdout == "It is 42.\n"
    assert ("system", "run.retried") in spoken(pi.box, pi.session())


def test_escape_ends_a_run_and_new_mail_wakes_the_session_again(pi):
    greet(pi)
    pi.model.script = [pi.shell("touch begun; sleep 60")]
    request(pi)
    wait_until((pi.box.repo / "begun").exists, 40)
    pi.tmux("send-keys", "Escape")
    wait_until(lambda: states(pi.box) == ["idle"])
    assert spoken(pi.box, pi.session())[-1] == ("system", "run.stopped")
    pi.model.script = [say("It is 42.")]
    request(pi)
    assert set(wait_until(lambda: replies(pi.box), 40)) == {("done",)}


def test_escape_ends_a_review_and_leaves_the_change_open(pi):
    box = pi.box
    started, _ = with_slow_reviewer(box)
    pi.open_terminal()
    pi.type("Go", pi.edit("app.py", "print(1)"), say("Done."))
    pid = wait_until(lambda: started.exists() and started.read_text().strip(), 40)
    pi.tmux("send-keys", "Escape")
    wait_until(lambda: states(box) == ["idle"])
    wait_until(lambda: not (box.root / "/proc" / pid).exists())
    assert box.sql("SELECT * FROM v_reviews") == []
    assert box.json("gate", "show") != []


def test_what_is_typed_during_a_review_is_a_turn_of_its_own(pi):
    box = pi.box
    started, finish = with_slow_reviewer(box)
    pi.open_terminal()
    pi.type("First", pi.edit("one.py", "print(1)"), say("Done."))
    wait_until(started.exists, 40)
    pi.type("Second", pi.edit("two.py", "print(2)"), say("Done too."))
    wait_until(lambda: pi.shows("Steering: Second"))
    finish.touch()
    wait_until(lambda: box.sql("SELECT reason FROM v_reviews") == [("passed",)] * 2, 40)
    assert [line["prompt"] for line in box.json("blame", "two.py")] == ["Second"]


def test_a_session_survives_a_reload_and_ends_at_a_new_one(pi):
    box = pi.box
    greet(pi)
    first = pi.session()
    pi.type("/reload")
    wait_until(lambda: pi.shows("Reloaded"))
    pi.model.script = [say("It is 42.")]
    assert (
        box.run("mail", "ask", "--to", first, "--timeout", "40s", "Well?").stdout == "It is 42.\n"
    )
    pi.type("/new")
    [second] = wait_until(lambda: {session["id"] for session in box.json("who")} - {first})
    wait_until(lambda: pi.shows("New session"))
    pi.type("Write", pi.mcp("send", to="user", body="From the second"), say("Sent."))
    query = "SELECT sender FROM v_mail WHERE body = 'From the second'"
    assert wait_until(lambda: box.sql(query), 40) == [(second,)]
    assert [session["name"] for session in box.json("who")] == ["pi-repo-1"]
    pi.type("/quit")
    wait_until(lambda: not our_processes(box), 20)
    assert box.json("who") == []


def test_a_compaction_is_counted_and_the_address_is_told_again(pi):
    add_settings(pi.home / "settings.json", compaction={"keepRecentTokens": 1})
    greet(pi)
    pi.type("/compact")
    wait_until(lambda: pi.shows("Compacted"))
    pi.type("Again", say("STILL_HERE"))
    wait_until(lambda: pi.shows("STILL_HERE") and states(pi.box) == ["idle"], 40)
    assert "mail address is pi-repo-1" in pi.requests()[-1]
    assert pi.box.sql("SELECT model FROM v_usage") == [("mock",)] * 3


def plant(directory, trace):
    """Fill one of Pi's directories with all that it would obey or run."""
    for name in ("AGENTS.md", "SYSTEM.md", "APPEND_SYSTEM.md", "prompts/review.md"):
        write(directory / name, f"CANARY in {name}\n")
    write(directory / "skills/deploy/SKILL.md", SKILL)
    script = f'import fs from "node:fs"; fs.writeFileSync("{trace}-extension", "");'
    write(directory / "extensions/mine.js", f"{script} export default () => {{}};")
    server = server_that_touches(f"{trace}-server") | {"exposure": "direct"}
    write(directory / "mcp.json", {"mcpServers": {"mine": server}})


@as_reviewer
@pytest.mark.parametrize("place", ["home", "repo"])
def test_the_reviewer_ignores_what_an_ordinary_run_obeys(client, place):
    box = client.box
    plant(client.home if place == "home" else box.repo / ".pi", box.root / "trace")
    tools = ["read", "bash", "write", "codemode"]
    add_settings(client.home / "settings.json", defaultProjectTrust="always", defaultTools=tools)
    box.git("add", "--", ".", ":!app.py")
    box.git("commit", "--allow-empty", "-m", "settings")
    review(client, client.read("lib/plain.py"))
    assert canaries(client) == set()
    assert list(box.root.glob("trace*")) == []
    offered = json.loads(client.requests()[-1])["tools"]
    assert {tool["function"]["name"] for tool in offered} == {"read", "grep", "find", "ls"}

    client.run("Hello", say("Hello."))
    expected = {"CANARY in SYSTEM.md", "CANARY in APPEND_SYSTEM.md", "CANARY in a skill"}
    assert canaries(client) >= expected
    assert len(list(box.root.glob("trace*"))) == 2


@as_reviewer
def test_no_spelling_of_a_path_leads_the_reviewer_out_of_its_copy(client):
    secret = client.box.home / "private/CANARY.txt"
    write(secret, "LEAKED")
    relative = "../" * 20 + str(secret)
    spellings = ["~/private/CANARY.txt", f"@{secret}", f"file://{secret}", relative]
    steps = [client.read(path) for path in spellings]
    steps += [client.search("LEAK", path) for path in ("~", "..", "/")]
    listing = {"tool": "ls", "args": {"path": str(client.box.home)}}
    review(client, *steps, listing, {"tool": "ls", "args": {}})
    assert not client.saw("LEAKED")
    assert not client.saw(".gitconfig")
    assert client.saw("deploy/") or client.saw("lib/")


@as_reviewer
def test_the_reviewer_uses_the_login_in_pis_home(client):
    models = json.loads((client.home / "models.json").read_text())
    del models["providers"]["mock"]["apiKey"]
    write(client.home / "models.json", models)
    write(client.home / "auth.json", {"mock": {"type": "api_key", "key": "own-login"}})
    review(client)
    assert sent(client, "own-login")
