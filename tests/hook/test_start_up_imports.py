"""What hooks and everyday commands load."""

import re
import subprocess

import pytest
from harness import PYTHON

HEAVY = {"sqlalchemy", "alembic", "rich", "jinja2", "tomlkit", "mcp"}


def imports(box, *args, stdin=""):
    argv = [PYTHON, "-X", "importtime", "-m", "reviewstate", *args]
    done = subprocess.run(
        argv, input=stdin, cwd=box.repo, env=box.env, capture_output=True, text=True
    )
    return {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


def packages(modules):
    return {module.partition(".")[0] for module in modules}


def test_a_write_to_the_store_loads_nothing_about_other_processes(box):
    box.run("session", "create", "--id", "s")
    script = (
        "import sys, reviewstate\n"
        "with reviewstate.open() as store, store.transaction() as tx:\n"
        "    tx.sessions.touch('s')\n"
        "print(*sys.modules)"
    )
    found = set(subprocess.check_output([PYTHON, "-c", script], env=box.env, text=True).split())
    unused = ("system.holders", "system.process", "system.wake_pipes", "core.titles")
    assert found & {f"reviewstate.{name}" for name in unused} == set()


def test_a_hook_with_the_gate_off_imports_least(box):
    agent = box.agent()
    agent.log("user", "hi")
    found = packages(imports(box, "hook", "--host", "claude", stdin=agent.payload("prompt")))
    assert "sqlite3" in found
    assert not found & {"hashlib", "subprocess"}


def test_recording_an_edit_loads_nothing_that_only_a_review_needs(box):
    box.commit({"app.py": "x = 1\n"})
    agent = box.agent()
    agent.prompt()
    agent.write("new.py", "new\n")
    places = ("--db", box.db, "--fallback-config", box.config)  # as `install` writes them
    found = imports(box, "hook", "--host", "claude", *places, stdin=agent.payload("stop"))
    assert box.sql("SELECT path FROM v_edits") == [("new.py",)]
    assert found & {"tempfile", "reviewstate.reviewers", "reviewstate.gate.stop"} == set()


def test_hooks_import_nothing_heavy(gated):
    agent = gated.agent(session="s")
    for event in ("start", "prompt", "tool", "stop", "end"):
        found = packages(imports(gated, "hook", "--host", "claude", stdin=agent.payload(event)))
        assert "sqlite3" in found
        assert not found & {*HEAVY, "typer", "dataclasses"}
        agent.edit("app.py", f"BUG = '{event}'\n")
    assert gated.reasons() == ["findings"]


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_a_hook_loads_only_its_own_hosts_events_and_transcript(gated, host):
    agent = gated.agent(host).start()
    agent.edit("app.py", "BUG\n")
    found = imports(gated, "hook", "--host", host, stdin=agent.payload("stop"))
    parts = {name for name in found if re.fullmatch(r"reviewstate\.hosts\.\w+\.\w+", name)}
    assert "genai_prices" not in found
    helpers = {"claude": ["queue", "replies"], "codex": ["subagents"], "gemini": []}
    needed = ("events", "transcript", "usage", *helpers[host])
    assert parts == {f"reviewstate.hosts.{host}.{part}" for part in needed}


@pytest.mark.parametrize(
    "command",
    [
        "session incr s k",
        "cache get k",
        "ledger record --session s",
        "chat append --session s x",
        "mail send --to s x",
        "search x",
    ],
)
def test_everyday_commands_import_nothing_heavy(gated, command):
    gated.run("session", "create", "--id", "s")
    found = packages(imports(gated, *command.split(), stdin="[]"))
    assert "sqlite3" in found
    assert not found & {*HEAVY, "typer", "dataclasses"}
