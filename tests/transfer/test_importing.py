"""Importing other programs' history."""

import json
import shutil
from pathlib import Path

import pytest

from support import SAMPLES, age, spoken, tree
from support.sample_history import FLOW, OLD_FLOW, SOURCES, bring, views


@pytest.mark.parametrize(
    ("source", "added", "sessions", "damaged"),
    [
        ("claude", 23, 5, None),
        ("codex", 11, 3, None),
        ("gemini", 18, 4, None),
        ("pi-mail", 6, 2, "001700000000002-cut.json:1"),
        ("flowdular", 5, 2, "chat.jsonl:2"),
    ],
)
def test_a_sample_is_counted_and_its_damage_named(box, source, added, sessions, damaged):
    done = box.run("import", "--from", source, SAMPLES / SOURCES[source], "--json")
    skipped = int(bool(damaged))
    assert json.loads(done.stdout) == {"added": added, "sessions": sessions, "skipped": skipped}
    if damaged:
        assert damaged in done.stderr
    else:
        assert all("log of hook calls" in line for line in done.stderr.splitlines())


@pytest.mark.parametrize("source", SOURCES)
def test_imported_sessions_keep_their_time_of_last_activity(box, source):
    bring(box, source)
    assert box.sql("SELECT max(updated_at) < '2026-12-25T09:16' FROM v_sessions") == [(1,)]


@pytest.mark.parametrize("source", SOURCES)
def test_a_second_import_adds_nothing_not_even_a_purged_session(box, source):
    bring(box, source)
    box.run("session", "delete", box.json("session", "list")[0]["id"], "--purge")
    again = bring(box, source)
    assert (again["added"], again["sessions"]) == (0, 0)


def test_importing_leaves_the_source_as_it_was(box):
    before = tree(SAMPLES)
    for source in [*SOURCES, *SOURCES]:
        bring(box, source)
    assert tree(SAMPLES) == before


@pytest.fixture
def old_session(box):
    """A transcript from 2020 with a damaged line, where Claude keeps them."""
    agent = box.agent(session="old")
    agent.log("user", "long ago", timestamp="2020-02-03T04:05:06.789Z")
    box.write(box.home / ".claude/projects/p/old.jsonl", agent.transcript.read_text() + "{cut\n")


def test_a_host_is_read_from_its_usual_place(box, old_session):
    assert box.json("import", "--from", "claude") == {"added": 1, "skipped": 1, "sessions": 1}


def test_entries_keep_their_original_times(box, old_session):
    box.run("import", "--from", "claude")
    assert box.json("chat", "show", "--session", "old")[0]["at"] == "2020-02-03T04:05:06.789Z"


def test_retention_counts_from_the_import(box, old_session):
    box.config.write_text('[retention]\nsessions = "90d"')
    box.run("import", "--from", "claude")
    assert box.json("prune")["sessions"] == 0
    age(box, 91)
    assert box.json("prune")["sessions"] == 1


def test_a_gemini_session_saved_as_one_document(box):
    messages = [
        {"id": "1", "type": "user", "content": "hi"},
        {"id": "2", "type": "gemini", "content": "ho"},
    ]
    document = json.dumps({"sessionId": "g", "projectHash": "", "messages": messages}, indent=2)
    bring(box, "gemini", box.write("session-1.json", document))
    assert spoken(box, "g") == [("user", "hi"), ("agent", "ho")]


@pytest.mark.parametrize("host", ["codex", "gemini"])
def test_a_damaged_first_line_costs_no_conversation(box, host, other):
    (path,) = (p for p in (SAMPLES / host / "basic").rglob("*.jsonl") if p.name != "events.jsonl")
    first, _, rest = path.read_text().partition("\n")
    assert bring(box, host, box.write("cut.jsonl", f"{first[:-20]}\n{rest}"))["skipped"] == 1
    box.run(*other, "import", "--from", host, path)
    assert views(box)["v_chat"] == views(box, *other)["v_chat"] != []


def test_pi_mail_shapes(box):
    bring(box, "pi-mail")
    found = box.sql("SELECT substr(id, 1, 8), kind, hops, read_at IS NULL FROM v_mail")
    assert found == [
        ("old-shap", "request", 0, 1),
        ("new-kind", "message", 0, 1),
        ("9235f8b7", "request", 0, 0),
        ("cbd2fabe", "reply", 1, 0),
        ("bc17b420", "request", 0, 1),
        ("770b253f", "message", 1, 1),
    ]
    assert box.json("mail", "counts", "--session", "11111111") == {
        "unread": 1,
        "read": 1,
        "awaiting": 2,
    }


@pytest.fixture
def flowdular(box):
    """The Flowdular sample, with an attachment, a hostile one, and repeated sequence numbers."""
    source = Path(shutil.copytree(SAMPLES / "flowdular-sessions", box.root / "flow"))
    record = json.loads((source / FLOW / "session.json").read_text())
    record["attachments"] = [{"id": "7", "name": "a.txt"}, {"id": "../../..", "name": "x"}]
    box.write(source / FLOW / "session.json", json.dumps(record))
    box.write(source / FLOW / "attachments/7-a.txt", "attached")
    with (source / FLOW / "chat.jsonl").open("a") as chat:
        chat.write('{"kind": "user", "text": "same number", "sequence": 4}\n' * 2)
    return source


def test_flowdular_entries_with_one_number_come_in_once_each(box, flowdular):
    assert bring(box, "flowdular", flowdular)["added"] == 7
    assert bring(box, "flowdular", flowdular)["added"] == 0


def test_a_flowdular_session_keeps_its_owner_and_approval(box, flowdular):
    bring(box, "flowdular", flowdular)
    session = box.json("session", "show", FLOW)
    assert session["owner"]["tenantId"] == "t1"
    assert session["modules"][0]["approved"] is True


def test_an_older_flowdular_session_gets_defaults(box, flowdular):
    bring(box, "flowdular", flowdular)
    session = box.json("session", "show", OLD_FLOW)
    assert (session["owner"], session["brief"], session["auto_continue"]) == (None, "", True)
    assert session["modules"][0]["id"] == "crm.core"


def test_a_flowdular_attachment_outside_its_session_is_left_out(box, flowdular):
    bring(box, "flowdular", flowdular)
    assert [a["name"] for a in box.json("attachment", "list", "--session", FLOW)] == ["a.txt"]


def test_a_flowdular_checkpoint_can_be_restored(box, flowdular):
    bring(box, "flowdular", flowdular)
    assert "+status: approved" in box.run("module", "diff", "--session", FLOW).stdout
    box.run("checkpoint", "restore", 0, "--session", FLOW)
    assert box.run("module", "diff", "--session", FLOW).stdout == ""


def test_a_damaged_flowdular_session_keeps_its_checkpoints_and_files(box):
    source = Path(shutil.copytree(SAMPLES / "flowdular-sessions" / FLOW, box.root / "flow"))
    record = json.loads((source / "session.json").read_text())
    record["checkpoints"] = [{"sequence": n, "label": f"at {n}"} for n in (98, 99)]
    box.write(source / "session.json", json.dumps(record))
    for number in (98, 99):
        shutil.copytree(source / "workspace", source / f"checkpoints/{number}")
    shutil.rmtree(source / "workspace")
    assert [bring(box, "flowdular", source)["skipped"] for _ in range(2)] == [1, 0]
    checkpoints = box.json("checkpoint", "list", "--session", FLOW)
    assert [checkpoint["label"] for checkpoint in checkpoints] == ["at 98", "at 99"]
    assert box.run("module", "diff", "--session", FLOW).stdout == ""
