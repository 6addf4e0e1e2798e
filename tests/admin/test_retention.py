"""What the nightly prune keeps for good, and what it lets expire."""

import os
import shutil
import time

import pytest

from support import SAMPLES, age

FINDING = '[{"rule": "r", "file": "f"}]'


@pytest.fixture
def worked(box):
    """A session that spoke, wrote a file, ran a command and took two checkpoints."""
    box.commit({"app.py": "x = 1\n"})
    agent = box.agent(session="s").start()
    agent.prompt("Add the barnacle rule")
    agent.write("tax.py", "STANDARD_RATE = 19\n")
    agent.use("Bash", {"command": "pytest -q\necho narwhal"}, "walrus output")
    agent.stop("The rule is in.")
    box.run("checkpoint", "create", "--session", "s")
    box.run("checkpoint", "create", "--session", "s", "--label", "works")
    agent.hook("end")
    box.commit()
    return agent


def texts(box):
    return box.sql("SELECT sequence, text FROM v_chat WHERE session = 's' ORDER BY sequence")


def test_words_and_blame_stay_and_the_bulk_goes(box, worked):
    before = texts(box)
    age(box, 89)
    assert box.json("prune")["details"] == 0
    age(box, 300)
    predicted = box.json("prune", "--dry-run")
    assert box.json("prune") == predicted
    assert (predicted["sessions"], predicted["details"]) == (0, 1)

    assert texts(box) == [
        before[0],
        (2, f"Write {box.repo}/tax.py"),
        (3, "[expired output of Write]"),
        (4, "Bash command: pytest -q"),
        (5, "[expired output of Bash]"),
        *before[5:],
    ]
    assert [hit["session"] for hit in box.json("search", "barnacle")] == ["s"]
    assert box.json("search", "walrus") == box.json("search", "narwhal") == []
    assert [line["session"] for line in box.json("blame", "tax.py")] == ["s"]
    assert [each["label"] for each in box.json("checkpoint", "list", "s")] == ["works"]
    assert box.json("prune")["details"] == 0
    checks = {each["check"]: each["status"] for each in box.json("doctor", code=None)}
    assert checks["search index"] == "ok"


def test_a_resumed_session_keeps_its_new_details_for_as_long(box, worked):
    age(box, 100)
    box.run("prune")
    worked.start().prompt()
    worked.use("Bash", {"command": "ls"}, "herring")
    worked.stop()
    worked.hook("end")
    assert box.json("prune")["details"] == 0
    assert box.json("search", "herring")
    age(box, 100)
    assert box.json("prune")["details"] == 1
    assert box.json("search", "herring") == []


@pytest.mark.parametrize(
    "spared_by", ["archive", "unread mail", "running", 'sessions = "never"', 'sessions = "2y"']
)
def test_details_are_spared_where_whole_sessions_were(box, worked, spared_by):
    if spared_by == "archive":
        box.run("session", "archive", "s")
    elif spared_by == "unread mail":
        box.run("mail", "send", "--to", "s", "Read this.")
    elif spared_by == "running":
        worked.start()
    else:
        box.config.write_text(f"[retention]\n{spared_by}")
    before = texts(box)
    age(box, 400)
    box.run("prune")
    assert texts(box) == before


def test_only_a_session_in_which_nothing_was_said_expires(box):
    box.run("session", "incr", "counter", "runs")
    box.run("chat", "append", "--session", "events", "--kind", "event", "12 passed")
    box.run("chat", "append", "--session", "spoken", "Hello.")
    box.run("session", "create", "--id", "briefed", "--brief", "Round each line.")
    box.run("chat", "append", "--session", "deleted", "Forget this.")
    box.run("session", "delete", "deleted")
    age(box, 91)
    assert box.json("prune")["sessions"] == 3
    assert box.sql("SELECT id FROM v_sessions ORDER BY id") == [("briefed",), ("spoken",)]


@pytest.mark.parametrize("typed", ["6M", "6m", "6 m", "6m ago", "6m Ago", "6m,", "1y6M", "1y 6m"])
def test_six_months_are_never_taken_for_six_minutes(box, typed):
    box.run("chat", "append", "--session", "s", "Keep me.")
    age(box, 1)
    assert "write 6mo or 6min" in box.run("prune", "--older-than", typed, code=64).stderr
    for key in ("sessions", "details"):
        box.config.write_text(f'[retention]\n{key} = "{typed}"')
        assert "write 6mo or 6min" in box.run("prune", code=64).stderr
    assert box.json("prune", "--older-than", "6mo")["sessions"] == 0
    assert box.json("prune", "--older-than", "6min")["sessions"] == 1


def test_a_mistyped_year_removes_nothing(box):
    assert "in the future" in box.run("prune", "--older-than", "2226/12/01", code=64).stderr


@pytest.mark.parametrize(
    ("label", "kept"), [("before restoring 7", 0), ("before restoring 7 tables", 1)]
)
def test_a_label_that_only_looks_like_ours_is_kept(box, label, kept):
    box.commit()
    box.run("session", "create", "--id", "s")
    box.run("checkpoint", "create", "--session", "s", "--label", label)
    age(box, 91)
    box.run("prune")
    assert box.sql("SELECT count(*) FROM checkpoints") == [(kept,)]


def test_a_pass_and_a_ledger_live_as_long_as_they_were_asked_to(box):
    box.run("cache", "put", "month", "--ttl", "30d")
    box.run("cache", "put", "always", "--ttl", "never")
    box.run("ledger", "record", "--session", "s", "--idle", "30d", stdin=FINDING)
    age(box, 29)
    box.run("prune")
    assert len(box.json("cache", "list")) == 2
    assert len(box.json("ledger", "show", "s")) == 1
    age(box, 2)
    box.run("prune")
    assert [entry["key"] for entry in box.json("cache", "list")] == ["always"]
    assert box.json("ledger", "show", "s") == []
    assert box.json("prune", "--older-than", "7d")["cache"] == 1


def test_no_import_brings_back_a_deleted_session_that_has_expired(box, worked):
    exported = box.run("export").stdout
    box.run("session", "delete", "s")
    age(box, 100)
    rewrites = box.sql("PRAGMA schema_version")
    assert box.json("prune")["sessions"] == 1
    assert box.sql("PRAGMA schema_version") == rewrites  # a VACUUM would hold up the hooks
    box.run("import", "--from", "claude", worked.transcript, code=None)
    box.run("import", "--from", "export", stdin=exported)
    assert box.sql("SELECT id FROM v_sessions") == []
    assert '"purged"' not in box.run("export", "--exact").stdout


def test_the_copy_from_an_upgrade_expires(box):
    copy = box.write(f"{box.db}.schema-0012.backup", "old")
    box.run("prune")
    assert copy.exists()
    long_ago = time.time() - 31 * 86_400
    os.utime(copy, (long_ago, long_ago))
    box.run("prune")
    assert not copy.exists()


def test_prune_takes_in_what_a_killed_agent_said_last(box):
    agent = box.agent().start()
    agent.prompt("Find the walrus")
    agent.log("assistant", [{"type": "text", "text": "It is behind the boathouse."}])
    agent.kill()
    box.run("prune")
    agent.transcript.unlink()
    assert [hit["session"] for hit in box.json("search", "boathouse")] == [agent.id]


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_prune_does_not_mix_sessions_that_were_imported_from_one_path(box, host):
    reused = box.root / "copied.jsonl"
    for sample in ("basic", "resume"):
        shutil.copy(min((SAMPLES / host / sample / "transcripts").iterdir()), reused)
        box.run("import", "--from", host, reused)
    entries = "SELECT session, sequence, text FROM v_chat ORDER BY 1, 2"
    before = box.sql(entries)
    assert len({session for session, _, _ in before}) == 2
    box.run("prune")
    assert box.sql(entries) == before


def test_prune_reads_a_transcript_that_was_written_anew_for_the_same_session(box, worked):
    rows = worked.transcript.read_text().splitlines(keepends=True)
    worked.transcript.write_text("".join(rows[1:]))
    worked.log("assistant", [{"type": "text", "text": "It is behind the boathouse."}])
    box.run("prune")
    assert [hit["session"] for hit in box.json("search", "boathouse")] == ["s"]


def test_prune_removes_the_drafts_of_a_session_that_a_program_purged(box, store):
    workspace = box.json("session", "create", "--id", "s", "--module", "m")["workspace"]
    with store.transaction() as tx:
        tx.sessions.delete("s", purge=True)
    box.run("prune")
    assert not os.path.exists(workspace)
