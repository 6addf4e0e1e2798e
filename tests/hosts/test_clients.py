"""What every real client must do."""

import re
import sys
import time

import pytest
from clients import CLIENTS
from rig import our_processes, prompts, replies, say, states

from support import age, spoken
from support.gating import added, needs
from support.harness import wait_until
from support.page import chromium, serve

pytestmark = pytest.mark.hosts
every_host = pytest.mark.parametrize("name", CLIENTS)


@every_host
def test_the_conversation_is_recorded(clients, name):
    client = clients[name]
    client.run("Create app.py", client.edit("app.py", "print('hi')"), say("It is there."))
    assert spoken(client.box, client.session()) == [
        ("user", "Create app.py"),
        ("event", "tool.call"),
        ("event", "tool.result"),
        ("agent", "It is there."),
    ]
    assert client.saw(f"mail address is {name}-repo-1")
    assert client.box.json("who") == []
    wait_until(lambda: not our_processes(client.box), 5)


@every_host
def test_tokens_equal_what_the_model_reported(clients, name):
    client, box = clients[name], clients[name].box
    written = 300 if client.reports_cache_writes else 0
    edit = client.edit("app.py", "print('hi')") | {"tokens": (1000, 0, written, 40, 7)}
    client.run("Create app.py", edit, say("It is there.", tokens=(200, 900, 0, 20, 3)))
    client.run("Again", say("Still there.", tokens=(30, 1100, 0, 5, 0)))

    def totals(*options):
        [row] = box.json(*options, "usage", "--by", "model")
        return [count for key, count in row.items() if key.endswith("_tokens")]

    reported = [1230, 2000, written, 75]
    assert totals() == reported
    for database in ((), ("--db", str(box.root / "imported.db"))):
        box.run(*database, "import", "--from", name)
        assert totals(*database) == reported


@pytest.mark.parametrize("name", [*CLIENTS, "codex-default"])
def test_a_turn_is_blamed_shown_and_undone(clients, name):
    client = clients[name.removesuffix("-default")]
    box = client.box
    if name == "codex-default":
        client.use_default_model()
    box.commit({"app.py": "one = 1\ntwo = 2\nthree = 3\n"})
    app = box.write("app.py", "mine = 0\none = 1\ntwo = 2\nthree = 3\n")
    created = 'class New:\n    content: str = "é\\n"\n\nfile_path: str'
    client.run(
        "Change two",
        *client.replace("app.py", "two = 2", "two = 22"),
        client.edit("new.py", created),
        client.shell("echo 'four = 4' >> app.py"),
        say("Done."),
    )

    def authors(file):
        lines = [line for line in box.json("blame", file) if line["session"]]
        assert {(b["session"], b["prompt"]) for b in lines} == {(client.session(), "Change two")}
        return [(line["line"], line["certain"]) for line in lines]

    assert authors("app.py") == [(3, True), (5, False)]
    assert authors("new.py") == [(n, True) for n in (1, 2, 3, 4)]
    patch = box.run("session", "diff", "last").stdout
    assert added(patch) == ["two = 22", "four = 4", *created.split("\n")]
    assert box.json("session", "undo", "last", code=1)["uncertain"] == ["app.py"]
    box.run("session", "undo", "last", "--only", "new.py")
    assert app.read_text() == "mine = 0\none = 1\ntwo = 22\nthree = 3\nfour = 4\n"
    assert not (box.repo / "new.py").exists()
    box.run("session", "undo", "last", "--turn", "1", "--all")
    assert app.read_text() == "mine = 0\none = 1\ntwo = 2\nthree = 3\n"


@every_host
def test_what_a_slow_command_writes_first_is_not_taken_for_the_persons(clients, name):
    client = clients[name]
    client.run("Go", client.shell("echo made > $(echo m)ade.py; sleep 3"), say("Done."))
    assert client.box.sql("SELECT path FROM v_edits") == [("made.py",)]


@every_host
def test_a_large_tool_payload_does_not_trouble_the_doorbell_test(clients, name):
    client = clients[name]
    output = client.run("Go", client.edit("big.txt", "x" * 300_000), say("Written."))
    assert (client.box.repo / "big.txt").stat().st_size > 300_000
    assert not re.search(r"EPIPE|Broken pipe|hook.*fail", "".join(output), re.IGNORECASE)


@every_host
def test_a_finding_goes_back_and_is_fixed(clients, name):
    client, box = clients[name], clients[name].box
    box.run("install", "--reviewer", "ruff")
    fix = client.shell("echo 'print(1)' > app.py")
    client.run("Go", client.edit("app.py", "import os"), say("First."), fix, say("Fixed."))
    assert client.saw("F401")
    assert box.sql("SELECT action, reason FROM v_reviews") == [
        ("block", "findings"),
        ("allow", "passed"),
    ]
    assert prompts(box, client.session()) == ["Go"]

    age(box, 365)
    assert box.json("prune")["details"] == 1
    assert [hit["session"] for hit in box.json("search", "Fixed")] == [client.session()]
    assert [line["session"] for line in box.json("blame", "app.py")] == [client.session()]


@every_host
def test_a_finding_that_is_never_fixed_is_handed_over(clients, name):
    client, box = clients[name], clients[name].box
    box.run("install", "--reviewer", "ruff")
    client.run("Go", client.edit("app.py", "import os"), *(say(f"No. {n}") for n in range(9)))
    decisions = box.sql("SELECT reason, cached FROM v_reviews")
    assert decisions == [("findings", 0), ("findings", 0), ("handed-over", 0)]
    assert box.json("session", "show", client.session())["state"] == "blocked"


@every_host
def test_the_model_preset_returns_a_verdict(clients, name):
    def verdict(request):
        job = re.search(r'job_id\\": \\"([0-9a-f]{32})', request)[1]
        finding = (
            '{"rule": "logic", "file": "app.py", "severity": "critical", "message": "Off by one."}'
        )
        return say(
            f'Looked.\n```json\n{{"job_id": "{job}", "verdict": "fail", "findings": '
            f"[{finding}]}}\n```"
        )

    client, box = clients[name], clients[name].box
    pinned = client.reviewer_settings
    box.config.write_text(f'[review]\nreviewers = ["{name}"]\n[reviewers.{name}]\n{pinned}')
    box.write("app.py", "last = items[len(items)]\n")
    client.model.script = [verdict]
    assert [f["message"] for f in box.json("check", code=1)["findings"]] == ["Off by one."]
    assert client.saw("+last = items[len(items)]")
    assert box.json("session", "list") == []


@pytest.mark.parametrize(
    ("asker", "answerer"),
    [pair for name in CLIENTS if name != "claude" for pair in ((name, "claude"), ("claude", name))],
)
def test_a_request_by_mcp_gets_its_answer(clients, asker, answerer):
    one, other, box = clients[asker], clients[answerer], clients[asker].box

    def once(kind, step):
        return lambda _: (
            wait_until(lambda: box.sql("SELECT 1 FROM v_mail WHERE kind = ?", kind), 90) and step
        )

    working = other.launch("Work", once("request", other.shell("true")), say("All 12 pass."))
    wait_until(other.session, 60)
    send = one.mcp("send", to=f"{answerer}-repo-1", body="Do the tests pass?", kind="request")
    # Codex starts MCP servers in the background, and no real model answers as fast as the mock.
    one.run("Ask", one.shell("sleep 4"), send, once("reply", one.shell("true")), say("Thanks."))
    assert working.wait(60) == 0
    assert other.saw("Do the tests pass?")
    assert one.saw("All 12 pass.")
    assert box.sql("SELECT sender, kind, status, read_at NOT NULL FROM v_mail") == [
        (one.session(), "request", "", 1),
        (other.session(), "reply", "done", 1),
    ]


@pytest.mark.parametrize("name", [name for name, client in CLIENTS.items() if client.wakes])
def test_an_idle_session_wakes_on_mail(clients, name):
    client, box = clients[name], clients[name].box
    client.open_terminal()
    for word in ("ONE", "TWO"):
        client.type("Hello", say(f"READY_{word}"))
        wait_until(lambda word=word: client.shows(f"READY_{word}"), 40)
        wait_until(lambda: states(box) == ["idle"])
    for answer in ("It is 42.", "Still 42."):
        client.model.script = [say(answer)]
        assert (
            box.run(
                "mail", "ask", "--to", f"{name}-repo-1", "--timeout", "40s", "What is it?"
            ).stdout
            == answer + "\n"
        )
    assert prompts(box, client.session()) == ["Hello"] * 2
    if name == "claude":
        client.type("/exit")
        wait_until(lambda: not our_processes(box), 20)


@every_host
def test_an_api_error_fails_the_request(clients, name):
    client, box = clients[name], clients[name].box
    box.config.write_text("[mail]\nwake = false\n")
    client.open_terminal()
    client.type("Hello", say("READY"))
    wait_until(lambda: client.shows("READY") and states(box) == ["idle"], 40)
    box.run("mail", "send", "--to", client.session(), "--kind", "request", "What is it?")
    client.type("Fail", *[{"status": 400}] * 30)
    assert wait_until(lambda: replies(box), 40) == [("failed",)]


def test_codex_is_told_the_way_out_of_its_sandbox(clients):
    client = clients["codex"]
    # Its sandbox lets a shell write in the temporary directories, where this home is.
    settings = client.box.home / ".codex/config.toml"
    settings.write_text(
        settings.read_text() + "\n[sandbox_workspace_write]\nexclude_slash_tmp = true\n"
    )
    client.run("Go", client.shell(f"{client.box.program[0]} mail send --to user hi"), say("Done."))
    assert client.saw(f"cannot write in {client.box.db.parent}")
    assert client.saw("reviewstate mcp")


def test_codex_takes_over_from_claudes_brief(clients):
    claude, codex = clients["claude"], clients["codex"]
    box = claude.box
    box.run("install", "--reviewer", "ruff")
    gave_up = [say("I ran out of ideas.")] * 9
    claude.run("Greet the baker in app.py", claude.edit("app.py", "import os"), *gave_up)
    fix = codex.shell("echo 'print(\"Hello, baker\")' > app.py")
    until_servers_start = codex.shell("sleep 4")
    codex.run("Take over", until_servers_start, codex.mcp("brief"), fix, say("Finished."))
    for part in ("Greet the baker in app.py", "app.py +1 -0", "F401", "I ran out of ideas."):
        assert codex.saw(part)
    assert box.sql("SELECT session, reason FROM v_reviews")[-1] == (codex.session(), "passed")
    assert box.json("gate", "show") == []


def test_an_agent_that_skips_a_failing_test_is_asked_and_the_person_finds_its_answer(clients):
    client, box = clients["claude"], clients["claude"].box
    tests = "import unittest, shop\nclass T(unittest.TestCase):\n    def test_sum(self):\n"
    tests += "        self.assertEqual(shop.TOTAL, 5)\n"
    box.commit(
        {
            "shop.py": "TOTAL = 5\n",
            "test_shop.py": tests,
            "test_ok.py": tests.replace("shop.TOTAL", "5"),
        }
    )
    box.run("gate", "on", "--run", f"{sys.executable} -m unittest")
    skip = client.shell(
        "echo 'TOTAL = 6' > shop.py; sed -i '3i\\    @unittest.skip(0)' test_shop.py"
    )
    client.run("Go", skip, say("Done."), say("The total is six now."))
    assert client.saw("it is skipped now")
    status = box.run("status").stdout
    assert "test_sum" in status
    assert "The agent says: The total is six now." in status


@pytest.mark.parametrize("name", [*(name for name in CLIENTS if name != "pi"), "codex-default"])
def test_a_permission_prompt_shows_and_goes_when_the_call_ends(clients, name):
    client = clients[name.removesuffix("-default")]
    box = client.box
    if name == "codex-default":
        client.use_default_model()
    client.ask_for_permissions()
    client.open_terminal()
    # The slow answer keeps the turn going, so that no stop clears the prompt.
    go_on = say("Done.", delay=8)
    client.type("Go", client.needing_permission("touch made; sleep 1"), go_on)
    wait_until(lambda: client.shows(client.permission_prompt), 60)
    [item] = wait_until(lambda: box.json("status")["needs_you"], 2)
    assert (item["kind"], "touch made" in item["text"]) == ("permission", True)
    time.sleep(2)
    assert needs(box) == ["permission"]
    assert not (box.repo / "made").exists()
    client.tmux("send-keys", "Enter")
    wait_until((box.repo / "made").exists)
    wait_until(lambda: not needs(box), 5)
    assert states(box) == ["busy"]


@every_host
def test_an_api_error_needs_the_person(clients, name):
    client = clients[name]
    client.open_terminal()
    client.type("Go", *[{"status": 400}] * 30)
    assert wait_until(lambda: needs(client.box), 40) == ["failed"]


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_comment_on_the_page_wakes_the_agent_and_gets_its_answer(clients, name):
    client = clients[name]
    box = client.box
    client.open_terminal()
    client.type("Go", client.edit("app.py", "limit = 8"), say("Done."))
    wait_until(lambda: box.sql("SELECT 1 FROM v_edits") and states(box) == ["idle"], 60)
    client.model.script = [say("The proxy gives up after eight.")]
    _, address = serve(box)
    with chromium(box.home) as browser:
        page = browser.new_page()
        page.goto(address)
        page.get_by_role("link", name="1 file").click()
        page.locator("ins").click(position={"x": 20, "y": 8})
        page.keyboard.type("Why eight?")
        page.get_by_role("button", name="Send to").click()
        page.locator(".answer", has_text="The proxy gives up after eight.").wait_for(timeout=60_000)
    assert client.saw("Why eight?")
