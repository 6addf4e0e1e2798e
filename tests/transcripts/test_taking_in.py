"""What is kept of a transcript, and what is not."""

import json
import os
import sqlite3
from contextlib import closing
from types import SimpleNamespace

from reviewstate.config.load import load_config
from reviewstate.hosts import entries
from reviewstate.hosts.transcript import Record
from reviewstate.model.transcripts import Cursor
from reviewstate.transcripts.capture import catch_up, store_batch

from support import read_jsonl, saved_as, spoken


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


def test_a_transcript_is_read_in_any_encoding_that_people_save(box):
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


def test_tool_output_is_cut(box):
    agent = box.agent()
    agent.use("Bash", {"command": "cat big"}, "é" * 100_000)
    agent.stop()
    result = box.json("chat", "show", "--session", agent.id)[1]["text"]
    assert result.endswith("[cut at 64 KiB]")
    assert 65_000 < len(result.encode()) <= 65_536


def test_secrets_are_redacted_unless_that_is_switched_off(box):
    agent, token = box.agent(), "ghp_" + "a1B2" * 9
    agent.use("Bash", {"command": f"login {token}"})
    agent.stop()
    call = box.json("chat", "show", "--session", agent.id)[0]["text"]
    assert call == "Bash command: login [redacted GitHub token]"
    box.config.write_text("[privacy]\nredact_transcripts = false")
    agent.stop(token)
    assert spoken(box, agent.id)[-1] == ("agent", token)


def test_deleted_and_purged_history_does_not_come_back(box):
    agent = box.agent().start()
    agent.stop("before")
    box.run("session", "delete", agent.id)
    agent.stop("while deleted")
    assert (spoken(box, agent.id), box.json("session", "list")) == ([("agent", "before")], [])
    box.run("session", "delete", agent.id, "--purge")
    agent.stop("after")
    assert spoken(box, agent.id) == [("agent", "after")]


def test_what_was_said_in_an_excluded_directory_is_never_taken_in_later(box):
    private = box.write(box.root / "private/file", "").parent
    box.config.write_text(f'[hooks]\nexclude = ["{private}"]')
    agent = box.agent().start()
    for agent.cwd in (box.repo, private, box.repo):
        agent.stop(agent.cwd.name)
    box.run("import", "--from", "claude", agent.transcript)
    assert spoken(box, agent.id) == [("agent", "repo")] * 2


def test_a_line_past_the_limit_leaves_a_marker(box):
    agent = box.agent().start()
    agent.log("user", "x" * 17 * 2**20)
    agent.log("user", "next")
    agent.hook("end")
    agent.hook("prompt")
    assert spoken(box, agent.id) == [("system", "record.skipped"), ("user", "next")]


def test_a_quoted_interrupt_is_a_prompt(box):
    agent, quoted = box.agent(), "[Request interrupted by user] keeps appearing"
    agent.log("user", quoted)
    agent.hook("end")
    assert spoken(box, agent.id) == [("user", quoted)]


class Rows:
    """A transcript in a table, whose cursor is a row's id."""

    model = ""

    def __init__(self, location, cursor):
        self.database = sqlite3.connect(location.removesuffix("#s"))
        self.last = cursor.position

    def records(self):
        query = "SELECT rowid, text FROM said WHERE rowid > ?"
        for row, text in self.database.execute(query, [self.last]):
            self.last = row
            yield Record(row, len(text), [(str(row), entries.prompt(text, 0))])

    def cursor(self):
        return Cursor(position=self.last)

    def close(self):
        self.database.close()


def test_a_database_can_be_a_source(box, store):
    host, path = SimpleNamespace(transcripts=SimpleNamespace(open=Rows)), box.root / "host.db"
    box.run("session", "create", "--id", "s")
    for text in ("one", "two"):
        with closing(sqlite3.connect(path, isolation_level=None)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS said (text)")
            database.execute("INSERT INTO said VALUES (?)", [text])
        batch = catch_up(store, load_config(), "s", host, f"{path}#s", 10)
        assert len(batch.entries) == 1
        with store.transaction() as tx:
            store_batch(tx, "s", batch)
    assert spoken(box, "s") == [("user", "one"), ("user", "two")]
