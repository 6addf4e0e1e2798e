"""What hooks and everyday commands load."""

import re
import subprocess

import pytest

from support.harness import PYTHON

HEAVY = {"sqlalchemy", "alembic", "rich", "jinja2", "tomlkit", "mcp"}
# Starts a hook with its deadlines lifted, so that what it loads does not depend on the machine.
PATIENT_HOOK = """
from reviewstate.__main__ import main
from reviewstate.hooks.call import DEADLINES
for kind, usual in DEADLINES.items():
    DEADLINES[kind] = usual._replace(transcript=60, recording=60)
main()
"""


def imports(box, *args, stdin=""):
    program = ["-c", PATIENT_HOOK] if args[0] == "hook" else ["-m", "reviewstate"]
    argv = [PYTHON, "-X", "importtime", *program, *args]
    done = subprocess.run(
        argv, input=stdin, cwd=box.repo, env=box.env, capture_output=True, text=True
    )
    return {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


def packages(modules):
    return {module.partition(".")[0] for module in modules}


def among(modules, *names):
    """Pick those of the modules that are, or are inside, one of ours or a standard one."""
    prefixes = tuple(f"{name}." for name in names)
    return {
        each for each in modules if f"{each}.".removeprefix("reviewstate.").startswith(prefixes)
    }


def hook_imports(box, agent, event):
    places = ("--db", box.db, "--fallback-config", box.config)  # as `install` writes them
    found = imports(box, "hook", "--host", "claude", *places, stdin=agent.payload(event))
    assert "sqlite3" in found
    return found


def test_a_write_to_the_store_loads_nothing_about_other_processes(box):
    box.run("session", "create", "--id", "s")
    script = (
        "import sys, reviewstate\n"
        "with reviewstate.open() as store, store.transaction() as tx:\n"
        "    tx.sessions.touch('s')\n"
        "print(*sys.modules)"
    )
    found = set(subprocess.check_output([PYTHON, "-c", script], env=box.env, text=True).split())
    unused = ("util.holders", "util.process", "store.wake_pipes")
    assert among(found, *unused) == set()


def test_hooks_that_record_no_turns_import_least(box):
    box.commit()
    box.write(box.config, "[turns]\nrecord = false\n")
    agent = box.agent().start()
    unused = ("turns", "gate", "reviewers", "vcs", "util.holders")
    unused += ("hashlib", "subprocess", "glob", "unicodedata", "platformdirs")
    assert among(hook_imports(box, agent, "start"), *unused, "transcripts", "secrets") == set()
    for event in ("prompt", "stop"):
        agent.log("user", event)
        assert among(hook_imports(box, agent, event), *unused) == set()
    assert box.sql("SELECT text FROM chat ORDER BY sequence") == [("prompt",), ("stop",)]


def test_recording_an_edit_loads_nothing_that_only_a_review_needs(box):
    box.commit({"app.py": "x = 1\n"})
    agent = box.agent()
    agent.prompt()
    agent.replace("app.py", "1", "2")
    found = hook_imports(box, agent, "stop")
    assert box.sql("SELECT path FROM v_edits") == [("app.py",)]
    unused = ("reviewers", "gate.stop", "vcs.patch")
    assert among(found, *unused, "tempfile", "difflib", "base64", "glob") == set()


def test_a_gated_stop_with_nothing_new_loads_nothing_that_judges_a_change(gated):
    agent = gated.agent().start()
    agent.use("Bash", {"command": "make test"})
    found = hook_imports(gated, agent, "stop")
    assert "reviewstate.turns.take_in" in found
    assert among(found, "reviewers.panel", "gate.review", "vcs.compare", "hashlib") == set()


def test_a_gated_prompt_loads_nothing_that_decides_a_stop(gated):
    found = hook_imports(gated, gated.agent(), "prompt")
    assert "reviewstate.gate.lifecycle" in found
    assert among(found, "gate.decide", "reviewers", "turns.take_in") == set()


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
    helpers = {"claude": ["queue"], "codex": ["subagents", "usage"], "gemini": []}
    needed = ("events", "transcript", *helpers[host])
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


@pytest.mark.parametrize("command", ["read", "counts"])
def test_a_look_into_a_named_mailbox_loads_no_host_and_no_config(box, command):
    box.run("session", "create", "--id", "s")
    found = imports(box, "mail", command, "s")
    assert "reviewstate.store.repositories.mail" in found
    assert among(found, "hosts", "config.load", "mail.send") == set()
