import json
import os
import sqlite3
import subprocess
from contextlib import closing

import pytest
from harness import PYTHON
from support import DATA, SAMPLES, read_jsonl, saved_as, spoken

from reviewstate.capture.transcript import catch_up, store_batch
from reviewstate.hosts import load_host
from reviewstate.system.config_files import load_config

TOOL = [("event", "tool.call"), ("event", "tool.result")]


def replay(box, host, sample):
    """Send a sample's events, and return the sessions' ids."""
    folder, sessions = SAMPLES / host / sample, {}
    for event in read_jsonl(folder / "events.jsonl"):
        event["transcript_path"] = str(
            folder / "transcripts" / os.path.basename(event["transcript_path"])
        )
        output = box.run("hook", "--host", host, stdin=json.dumps(event)).stdout
        assert set(json.loads(output or "{}")) <= {"hookSpecificOutput"}
        sessions[event["session_id"]] = True
    return list(sessions)


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_a_real_session_is_recorded_once(box, host):
    (session,) = replay(box, host, "basic")
    expected = [
        ("user", "Create app.py"),
        *TOOL,
        ("agent", "FIRST_ANSWER"),
        ("agent", "SECOND_ANSWER"),
    ]
    assert spoken(box, session) == expected
    record = box.json("session", "show", session)
    assert (record["name"], record["title"], record["cwd"]) == (
        f"{host}-repo-1",
        "Create app.py",
        "/home/dev/repo",
    )
    assert "MARK_" not in box.run("chat", "show", "--session", session, "--tools").stdout
    assert box.json("import", "--from", host, SAMPLES / host / "basic")["added"] == 0


@pytest.mark.parametrize(
    ("host", "sample", "prompts"),
    [
        (
            "claude",
            "resume",
            [
                ["FIRST_PROMPT", "PROMPT_AFTER_resume"],
                ["FIRST_PROMPT", "PROMPT_AFTER_resume", "PROMPT_AFTER_fork"],
            ],
        ),
        ("codex", "resume", [["FIRST_PROMPT", "PROMPT_AFTER_resume"], ["PROMPT_AFTER_fork"]]),
        ("gemini", "resume", [["FIRST_PROMPT", "PROMPT_AFTER_resume"]]),
        ("claude", "subagent", [["Go"]]),
        ("gemini", "subagent", [["Go"]]),
    ],
)
def test_resume_fork_and_subagents(box, host, sample, prompts):
    sessions = replay(box, host, sample)
    assert [[text for kind, text in spoken(box, s) if kind == "user"] for s in sessions] == prompts


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_an_interactive_session_read_while_it_is_written(box, store, host):
    """A wake, Esc, an API error and a compaction, with the file cut in mid-line along the way."""
    data, path = (DATA / "interactive" / f"{host}.jsonl").read_bytes(), box.root / "growing.jsonl"
    box.run("session", "create", "--id", "s")
    for size in [*range(0, len(data), 397), len(data)]:
        path.write_bytes(data[:size])
        batch = catch_up(store, load_config(), "s", load_host(host), str(path), 10)
        with store.transaction() as tx:
            store_batch(tx, "s", batch)
    entries = spoken(box, "s")
    typed = [text for kind, text in entries if kind == "user" and text != "MARK_MAIL"]
    assert typed == ["Create app.py", "Interrupt me", "Fail please", "After compaction"]
    assert entries.count(("agent", "SECOND_ANSWER")) == 1
    assert ("system", "run.failed") in entries


def test_a_transcript_that_is_absent_replaced_or_a_fifo(box):
    agent = box.agent().start()
    agent.hook("stop")
    agent.prompt("one")
    agent.stop("two")
    first = agent.transcript.read_text().splitlines(keepends=True)[0]
    agent.transcript.write_text("not json\n" + first)
    agent.stop("three, which is long enough to pass the old offset" + "." * 500)
    agent.transcript.unlink()
    os.mkfifo(agent.transcript)
    assert agent.hook("end") == {}
    assert [text[:5] for _, text in spoken(box, agent.id)] == ["one", "two", "three"]


def test_transcripts_as_people_save_them(box):
    agent = box.agent()
    agent.log("user", "Ċਊ héllo")
    agent.log("assistant", "two")
    text = "".join(
        json.dumps(row, ensure_ascii=False) + "\n" for row in read_jsonl(agent.transcript)
    )
    for number, data in enumerate(saved_as(text)):
        agent.transcript.write_bytes(data)
        agent.id = f"variant-{number}"
        agent.hook("end")
        assert spoken(box, agent.id) == [("user", "Ċਊ héllo"), ("agent", "two")]


def test_tool_output_is_cut_and_secrets_are_redacted(box):
    agent, token = box.agent(), "ghp_" + "a1B2" * 9
    agent.use("Bash", {"command": f"login {token}"}, "é" * 100_000)
    agent.stop()
    call, result, _ = (entry["text"] for entry in box.json("chat", "show", "--session", agent.id))
    assert call == "Bash command: login [redacted GitHub token]"
    assert result.endswith("[cut at 64 KiB]") and 65_000 < len(result.encode()) <= 65_536
    box.config.write_text("[privacy]\nredact_transcripts = false")
    agent.stop(token)
    assert spoken(box, agent.id)[-1] == ("agent", token)


@pytest.mark.parametrize(
    ("args", "stdin"),
    [
        (["hook"], b"{}"),
        (["hook", "--host"], b""),
        (["hook", "--host", "cursor", "--wat"], b"{}"),
        (["hook", "--host=codex"], b"\xff\xfe\x00"),
        (["hook", "--host", "claude"], b"[]"),
        (["hook", "--host", "claude"], b'{"hook_event_name": "Stop", "session_id": 7}'),
        (["hook", "--host", "gemini"], b"[" * 100_000),
        (["hook", "--host", "gemini"], b" " * 17_000_000),
    ],
    ids=range(8),
)
def test_bad_calls_exit_0_in_silence_and_are_logged(box, args, stdin):
    done = box.run(*args, stdin=stdin, text=False)
    assert done.stdout == done.stderr == b""
    assert box.json("status")["hook_failures"] == 1


def test_stdin_left_open(box):
    hook = box.spawn("hook", "--host", "claude")
    print(box.agent(session="s").payload("start"), file=hook.stdin, flush=True)
    silent = box.spawn("hook", "--host", "claude")
    assert hook.wait(20) == silent.wait(20) == 0
    assert box.sql("SELECT id FROM v_sessions") == [("s",)]


def test_a_deleted_directory_and_a_fifo_for_config(box):
    os.mkfifo(box.config)
    script = 'mkdir gone; cd gone; rmdir ../gone; exec "$0" "$@"'
    agent = box.agent(session="s")
    payload = agent.payload("start", cwd=str(box.repo / "gone"))
    done = agent.shell(
        "hook", "--host", "claude", stdin=payload, program=["sh", "-c", script, *box.program]
    )
    assert "not a regular file" in json.loads(done.stdout)["systemMessage"]
    assert (
        agent.shell("session", "list", program=["sh", "-c", script, *box.program]).returncode == 0
    )


def test_a_locked_database_is_reported_and_caught_up_with(box):
    agent = box.agent().start()
    agent.prompt("one")
    with closing(sqlite3.connect(box.db, isolation_level=None)) as shell:
        shell.execute("BEGIN IMMEDIATE")
        assert "busy" in agent.stop("two")["systemMessage"]
        assert agent.hook("end") == {}
    agent.prompt("three")
    assert spoken(box, agent.id) == [("user", "one"), ("agent", "two")]
    assert "busy" in box.run("doctor", code=1).stdout


def test_excluded_directories_reviewers_and_other_hosts_are_left_alone(fresh):
    fresh.agent().hook("start", env={"REVIEWSTATE_REVIEWER": "1"})
    fresh.agent().hook("start", cursor_version="1")
    fresh.config.write_text(f'[hooks]\nexclude = ["{fresh.repo}"]')
    inner = fresh.write("inner/file", "").parent
    assert fresh.agent(cwd=inner).hook("start") == {}
    assert not fresh.db.parent.exists()


def test_deleted_and_purged_history_does_not_come_back(box):
    agent = box.agent().start()
    agent.stop("before")
    box.run("session", "delete", agent.id)
    agent.stop("while deleted")
    assert (spoken(box, agent.id), box.json("session", "list")) == ([("agent", "before")], [])
    box.run("session", "delete", agent.id, "--purge")
    agent.stop("after")
    assert spoken(box, agent.id) == [("agent", "after")]


def imports(box, *args, stdin=""):
    argv = [PYTHON, "-X", "importtime", "-m", "reviewstate", *args]
    done = subprocess.run(
        argv, input=stdin, cwd=box.repo, env=box.env, capture_output=True, text=True
    )
    return {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}


def test_a_hook_with_the_gate_off_imports_least(box):
    box.config.write_text(
        '# Mine\n[retention]\nsessions = "1d"  # short\n[hooks]\nexclude = [\n"/x",\n]'
    )
    agent = box.agent()
    agent.log("user", "hi")
    found = imports(box, "hook", "--host", "claude", stdin=agent.payload("prompt"))
    assert "sqlite3" in found and not found & {"typing", "hashlib", "subprocess", "tomllib"}


def test_hooks_and_everyday_commands_import_nothing_heavy(gated):
    agent, heavy = (
        gated.agent(session="s"),
        {"sqlalchemy", "alembic", "rich", "jinja2", "tomlkit", "mcp"},
    )
    for event in ("start", "prompt", "tool", "stop", "end"):
        found = imports(gated, "hook", "--host", "claude", stdin=agent.payload(event))
        assert "sqlite3" in found and not found & {*heavy, "typer", "dataclasses"}
        agent.edit("app.py", f"BUG = '{event}'\n")
    assert gated.reasons() == ["findings"]
    for command in (
        "cache get k",
        "ledger record --session s",
        "chat append --session s x",
        "mail send --to s x",
    ):
        found = imports(gated, *command.split(), stdin="[]")
        assert "typer" in found and not found & heavy


def test_what_was_said_in_an_excluded_directory_is_never_taken_in_later(box):
    private = box.write(box.root / "private/file", "").parent
    box.config.write_text(f'[hooks]\nexclude = ["{private}"]')
    agent = box.agent().start()
    for agent.cwd in (box.repo, private, box.repo):
        agent.stop(agent.cwd.name)
    box.run("import", "--from", "claude", agent.transcript)
    assert spoken(box, agent.id) == [("agent", "repo")] * 2


def test_a_line_past_the_limit_leaves_a_marker_and_a_quoted_interrupt_is_a_prompt(box):
    agent, quoted = box.agent().start(), "[Request interrupted by user] keeps appearing"
    agent.log("user", "x" * 17 * 2**20)
    agent.log("user", quoted)
    agent.hook("end")
    agent.hook("prompt")
    assert spoken(box, agent.id) == [("system", "record.skipped"), ("user", quoted)]
