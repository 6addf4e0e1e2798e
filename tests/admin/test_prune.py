"""What prune removes and keeps, and the space it gives back."""

import json
import sqlite3
from contextlib import closing

import pytest

from reviewstate.admin.prune import Prune
from reviewstate.config.load import load_config

from support import VIEWS, age
from support.damage import two_drafts

FINDING = [{"rule": "r", "file": "f"}]


def prune(box, *flags):
    before = [box.sql(f"SELECT * FROM {view}") for view in VIEWS]
    predicted = box.json("prune", "--dry-run", *flags)
    assert [box.sql(f"SELECT * FROM {view}") for view in VIEWS] == before
    assert box.json("prune", *flags) == predicted
    return {name: count for name, count in predicted.items() if count}


def sessions(box):
    return {row[0] for row in box.sql("SELECT id FROM v_sessions")}


def test_each_kind_has_its_retention(box, store):
    box.config.write_text('[retention]\nsessions = "90d"')
    with store.transaction() as tx:
        tx.chat.append("s", "hi")
        tx.ledger.record("s", FINDING)
        tx.cache.put("k")
        tx.mail.send("s", "hi")
        tx.mail.read("s")
    steps = [(0, {}), (1, {"findings": 1}), (14, {"cache": 1}), (16, {"mail": 1}), (58, {})]
    for days, removed in [*steps, (2, {"sessions": 1, "chat": 1})]:
        age(box, days)
        assert prune(box) == removed


def test_what_is_kept(box, store):
    box.agent(session="running").start()
    box.agent(session="dead").start().kill()
    with store.transaction() as tx:
        for name in ("archived", "has-mail", "idle"):
            tx.sessions.create(name)
        tx.sessions.archive("archived")
        tx.mail.send("has-mail", "unread", sender="idle")
        tx.mail.send("running", "owed", kind="request")
        tx.mail.read("running")
    assert prune(box, "--older-than", "0s") == {"sessions": 2}
    assert sessions(box) == {"running", "archived", "has-mail"}
    assert prune(box, "--older-than", "0s", "--include-unread") == {"sessions": 1, "mail": 1}
    assert box.sql("SELECT body FROM v_mail") == [("owed",)]


def test_a_pruned_session_fails_what_it_owed(box, store):
    with store.transaction() as tx:
        for name in "abc":
            tx.sessions.create(name)
        for sender in ("user", "a", "c"):
            tx.mail.send("b", "owed", sender=sender, kind="request")
        tx.mail.read("b")
    assert prune(box, "--older-than", "0s") == {"sessions": 3, "mail": 3}
    assert box.sql("SELECT recipient, status FROM v_mail") == [("user", "failed")]


def test_a_session_that_resumes_after_the_plan_is_spared(box, store, monkeypatch):
    box.config.write_text('[retention]\nsessions = "90d"')
    box.run("chat", "append", "--session", "s", "old")
    age(box, 100)
    job = Prune(store, load_config(), None, False)
    plan = job._plan()
    monkeypatch.setattr(job, "_plan", lambda: plan)
    box.agent(session="s").start()
    assert plan.sessions == ["s"]
    assert job.run()["sessions"] == job.removed["chat"] == 0


@pytest.mark.parametrize(
    ("config", "code"),
    [('sessions = "never"', 0), ('session = "never"', 64), ("sessions = never", 64)],
)
def test_never_and_its_misspellings_keep_everything(box, config, code):
    box.run("session", "create", "--id", "s")
    box.config.write_text(f"[retention]\n{config}")
    age(box, 999)
    box.run("prune", "--quiet", code=code)
    assert sessions(box) == {"s"}


def test_no_database_is_named_and_not_created(fresh):
    assert str(fresh.db) in fresh.run("prune", code=74).stderr
    assert not fresh.db.parent.exists()


def test_space_comes_back_and_a_reader_delays_only_that(box, store):
    with store.transaction() as tx:
        for n in range(2000):
            tx.chat.append(f"s{n % 10}", " ".join(f"word{n}x{m}" for m in range(200)))
        tx.sessions.archive("s0")
    store.close()
    full, wal = box.db.stat().st_size, box.db.with_name("state.db-wal")
    with closing(sqlite3.connect(box.db, isolation_level=None)) as shell:
        shell.execute("BEGIN")
        shell.execute("SELECT count(*) FROM chat").fetchall()
        assert box.json("prune", "--older-than", "0s")["chat"] == 1800
        assert wal.stat().st_size > 0
        shell.execute("COMMIT")
        box.run("prune")
        assert wal.stat().st_size == 0
    assert box.db.stat().st_size < full / 5
    assert len(box.json("search", "word10x7")) == 1


def test_a_session_is_never_left_with_half_a_transcript(box, store):
    with store.transaction() as tx:
        for name in ("written to", "left") * 300:
            tx.chat.append(name, "old")
        for name in ("written to", "left"):  # as a killed prune leaves them
            tx.pruning.condemn(name, 1)
            tx.pruning.shorten_chat(name)
    box.run("chat", "show", "--session", "left", code=64)
    assert '"old"' not in box.run("export").stdout
    assert box.json("chat", "append", "--session", "written to", "new")["sequence"] == 1
    assert prune(box) == {"sessions": 1, "chat": 100}
    assert box.sql("SELECT text FROM v_chat") == [("new",)]


def test_reading_mail_is_activity(box):
    for session in ("reader", "idle"):
        box.run("session", "create", "--id", session)
    box.run("mail", "send", "--to", "reader", "hello")
    age(box, 100)
    box.run("mail", "read", "--session", "reader")
    box.run("prune")
    assert box.sql("SELECT id FROM v_sessions") == [("reader",)]


def test_an_unrelated_config_mistake_stops_nothing(box):
    box.run("session", "create", "--id", "idle")
    age(box, 100)
    box.config.write_text('[review]\nblock_cap = "4"')
    box.run("prune")
    assert sessions(box) == set()


def test_an_empty_age_is_refused(box):
    box.run("prune", "--older-than", "", code=64)


def test_prune_clears_a_purged_sessions_words_from_the_index(box):
    box.run("chat", "append", "--session", "other", "hello")
    box.run("chat", "append", "--session", "s", "zebrapassphrase")
    box.run("session", "delete", "s", "--purge")
    box.run("prune")
    assert not any(
        b"zebrapass" in block for (block,) in box.sql("SELECT block FROM chat_search_data")
    )


def test_prune_finishes_past_a_draft_that_cannot_be_deleted(box):
    drafts = two_drafts(box)
    workspace = drafts[0].parents[1]
    workspace.chmod(0o500)
    done = box.run("prune", "--older-than", "0s", "--json")
    assert f"could not remove {workspace}" in done.stderr
    assert json.loads(done.stdout)["sessions"] == 2
    assert not drafts[1].exists()
    assert box.json("status")["last_prune"]


def test_prune_says_when_a_reader_keeps_the_log(box):
    with closing(sqlite3.connect(box.db, isolation_level=None)) as shell:
        shell.execute("BEGIN")
        shell.execute("SELECT count(*) FROM v_sessions").fetchall()
        box.run("chat", "append", "--session", "s", "hi")
        assert "a reader kept the log" in box.run("prune", "--quiet").stderr
    assert box.run("prune", "--quiet").stderr == ""
