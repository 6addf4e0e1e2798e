"""Taking in what the real hosts wrote."""

import json
import os

import pytest

from reviewstate.config.load import load_config
from reviewstate.hosts import load_host
from reviewstate.transcripts.capture import catch_up, store_batch

from support import DATA, SAMPLES, read_jsonl, spoken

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
def test_each_session_gets_its_own_prompts_after_a_resume_fork_or_subagent(
    box, host, sample, prompts
):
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
