"""Exports and imports that fail in part, or are repeated."""

import json

from support.damage import texts, two_drafts
from support.harness import wait_until


def test_export_finishes_past_a_draft_that_cannot_be_read(box):
    drafts = two_drafts(box)
    (drafts[0] / "prices.py").chmod(0)
    done = box.run("export", "--json", code=74)
    records = json.loads(done.stdout)
    assert "left out the draft m of session a" in done.stderr
    assert [r["session"] for r in records if r["type"].startswith("draft")] == ["b", "b"]
    assert records[-1] == {"type": "end"}


def test_exporting_there_and_back_doubles_nothing(box, other):
    def send(source, target):
        box.run(*target, "import", "--from", "export", stdin=box.run(*source, "export").stdout)

    def texts(db):
        return sorted(entry["text"] for entry in box.json(*db, "chat", "show", "--session", "s"))

    box.run("chat", "append", "--session", "s", "both")
    send((), other)
    for db, text in (((), "here"), (other, "there")):
        box.run(*db, "chat", "append", "--session", "s", text)
    for _ in range(2):
        send((), other)
        send(other, ())
    assert texts(()) == texts(other) == ["both", "here", "there"]


def test_an_import_that_is_killed_can_be_run_again(box):
    agent = box.agent(session="s")
    for n in range(4000):
        agent.log("user", str(n))
    importing = box.spawn("import", "--from", "claude", agent.transcript)
    wait_until(lambda: box.sql("SELECT 1 FROM v_chat LIMIT 1"))
    importing.kill()
    box.run("import", "--from", "claude", agent.transcript)
    assert texts(box) == [str(n) for n in range(4000)]
