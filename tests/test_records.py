"""The five kinds of record, through the Python API and the command line."""

import json
import subprocess

import pytest
from support import age, saved_as, vectors

import reviewstate
from reviewstate import InputError, RefusedError


def test_a_transaction_is_all_or_nothing(store):
    with pytest.raises(KeyboardInterrupt), store.transaction() as tx:
        tx.chat.append("s", kind="user", text="lost")
        tx.cache.put("k")
        raise KeyboardInterrupt
    with store.read() as view:
        assert view.sessions.list() == view.cache.list() == []
        with pytest.raises(InputError, match="transaction"):
            view.cache.put("k")
        with pytest.raises(InputError, match="nest"), store.transaction():
            pass
    with pytest.raises(reviewstate.StoreError, match="ended"):
        tx.cache.put("k")


def test_session_life_cycle(box):
    def listed(*flags):
        return [session["id"] for session in box.json("session", "list", *flags)]

    made = box.json("session", "create", "--id", "a/b c", "--name", "one", "--driver", "codex")
    assert (made["state"], made["host"], made["owner"], made["modules"]) == (
        "draft",
        "codex",
        None,
        [],
    )
    box.run("session", "create", "--id", "two")
    assert "already exists" in box.run("session", "create", "--id", "two", code=64).stderr
    updated = box.json(
        "session",
        "update",
        "one",
        "--state",
        "planned",
        "--no-auto-continue",
        "--resume-id",
        "codex=7",
    )
    assert (updated["state"], updated["auto_continue"], updated["resume_ids"]) == (
        "planned",
        False,
        {"codex": "7"},
    )
    assert listed() == ["a/b c", "two"]
    assert "cut at 1" in box.run("session", "list", "--limit", "1").stderr
    rejected = box.json("session", "reject", "one")
    assert rejected["archived_at"] and rejected["rejected_at"].endswith("Z")
    assert (listed(), listed("--all")) == (["two"], ["a/b c", "two"])
    restored = box.json("session", "restore", "one")
    assert restored["archived_at"] is restored["rejected_at"] is None


def test_delete_keeps_a_tombstone_and_purge_nothing(tx):
    tx.chat.append("s", "kept")
    tx.sessions.set("s", "k", 1)
    tx.ledger.record("s", [{"rule": "r", "file": "f"}])
    request = tx.mail.send("s", "Well?", kind="request")
    tx.sessions.delete("s")
    assert tx.sessions.list(all=True) == []
    assert (tx.sessions.show("s").state, tx.sessions.get("s"), tx.ledger.show("s")) == (
        "deleted",
        {},
        [],
    )
    assert [entry.text for entry in tx.chat.show("s")] == ["kept"]
    assert tx.mail.counts().awaiting == 1
    assert [(m.status, m.in_reply_to) for m in tx.mail.read()] == [("failed", [request.id])]
    with pytest.raises(InputError, match="deleted"):
        tx.chat.append("s", "more")
    tx.sessions.delete("s", purge=True)
    with pytest.raises(InputError, match="unknown session"):
        tx.chat.show("s")


def test_naming_a_session(tx):
    for session_id, name in (
        ("abcdefgh-x", "twin"),
        ("abcdefgh-y", "twin"),
        ("worker-012", "solo"),
    ):
        tx.sessions.create(session_id, name=name)
    assert tx.sessions.show("solo").id == tx.sessions.show("worker-0").id == "worker-012"
    for unclear in ("twin", "abcdefgh"):
        with pytest.raises(InputError, match=r"abcdefgh-x.*abcdefgh-y"):
            tx.sessions.show(unclear)
    with pytest.raises(InputError, match="unknown"):
        tx.sessions.show("worker-")
    with pytest.raises(InputError, match="person"):
        tx.chat.append("user", "hi")
    tx.chat.append("worker-01", "a new session, not a prefix")
    assert tx.chat.show("worker-012") == []
    assert [tx.chat.append(name, "x").sequence for name in ("ci-run-1-retry", "ci-run-1")] == [1, 1]


def test_session_values(box):
    assert box.json("session", "set", "s", "k", '{"a": [null, "\\\\u0000"]}') == {
        "a": [None, "\\u0000"]
    }
    assert box.json("session", "set", "s", "n", "-5") == -5
    assert box.json("session", "incr", "s", "n") == -4
    assert box.json("session", "get", "s") == {"k": {"a": [None, "\\u0000"]}, "n": -4}
    assert box.json("session", "get", "s", "missing", code=1) is None
    assert "not a whole number" in box.run("session", "incr", "s", "k", code=64).stderr
    assert "not valid JSON" in box.run("session", "set", "s", "k", "NaN", code=64).stderr


def test_cache(box):
    vector = vectors("cache-keys")[0]
    snake = {
        "".join(f"_{c.lower()}" if c.isupper() else c for c in k): v
        for k, v in vector["parts"].items()
    }
    key = box.run("cache", "key", stdin=json.dumps(snake)).stdout.strip()
    assert key == vector["key"]
    box.run("cache", "get", key, code=1)
    box.run("cache", "put", key, "--ttl", "1h", "--data", '{"by": "me"}')
    box.run("cache", "put", "lasting")
    assert box.json("cache", "get", key)["data"] == {"by": "me"}
    age(box, days=1)
    box.run("cache", "get", key, code=1)
    assert [entry["key"] for entry in box.json("cache", "list")] == ["lasting"]
    box.run("cache", "drop", "lasting")
    box.run("cache", "get", "lasting", code=1)


def finding(code, file="app.py", **more):
    return {"rule": "R1", "file": file, "code": code, **more}


def test_a_finding_is_rule_file_and_code(box, tx):
    box.write("src/app.py", "")
    (box.root / "link").symlink_to(box.repo)
    spellings = ["src/app.py", "./src/../src/app.py", "src\\app.py", f"{box.root}/link/src/app.py"]
    spellings.append(f"file://{box.repo}/src/%61pp.py")
    same = [finding(" x = 1\n" if n else "x = 1", file, line=n) for n, file in enumerate(spellings)]
    others = [finding("Ab"), finding("BA"), finding("", message="one"), finding("", message="two")]
    tallies = tx.ledger.record("s", same + others, root=box.repo)
    assert [(t.file, t.turns) for t in tallies] == [("src/app.py", 1)] + [("app.py", 1)] * 4


def test_line_numbers_as_text_or_with_a_point(tx):
    given = [finding(str(n), line=line) for n, line in enumerate((3, "3", 3.0, "n/a"))]
    assert [tally.line for tally in tx.ledger.record("s", given)] == [3, 3, 3, None]


def test_turns_budget_and_idle_reset(box):
    def record(*codes, session="s", code=0):
        given = json.dumps([finding(each) for each in codes])
        found = box.json("ledger", "record", "--session", session, stdin=given, code=code)[
            "findings"
        ]
        return [(f["turns"], f["over_budget"]) for f in found]

    assert record("a", "b") == [(1, False), (1, False)]
    assert record("a") == [(2, False)]
    assert record("a", session="other") == [(1, False)]
    assert record("a", "b", code=1) == [(3, True), (2, False)]
    age(box, days=31 / 24 / 60)
    assert box.json("ledger", "show", "--session", "s") == []
    assert record("a") == [(1, False)]


def test_a_dismissal_belongs_to_the_project_and_lasts(box):
    def record(session, cwd=None):
        return box.json(
            "ledger", "record", "--session", session, stdin=json.dumps([finding("a")]), cwd=cwd
        )["findings"]

    box.commit()
    fingerprint = record("s")[0]["fingerprint"]
    box.run("ledger", "dismiss", fingerprint, code=64)
    box.run(
        "ledger", "dismiss", fingerprint, "--reason", "mine", env={"CODEX_THREAD_ID": "s"}, code=1
    )
    box.run("ledger", "dismiss", fingerprint[:8], "--reason", "intended")
    assert box.sql("SELECT * FROM v_findings") == []
    box.run("prune", "--older-than", "0s")
    assert record("later") == []
    assert len(record("elsewhere", cwd=box.bin)) == 1
    assert box.json("ledger", "show", "--dismissed")[0]["reason"] == "intended"
    box.run("ledger", "dismiss", fingerprint, "--undo")
    assert len(record("later")) == 1


def test_real_ruff_sarif_survives_moved_lines(box):
    def record(source):
        box.write("my app.py", source)
        argv = ["ruff", "check", "--select=F401", "--output-format=sarif", "--no-cache"]
        sarif = subprocess.run(
            argv, cwd=box.repo, env=box.env, capture_output=True, text=True
        ).stdout
        found = box.json("ledger", "record", "--session", "s", stdin=sarif)["findings"]
        return [(f["rule"], f["file"], f["code"], f["turns"]) for f in found]

    assert record("import os\n") == [("F401", "my app.py", "import os", 1)]
    assert record("import re\nimport os\n") == [
        ("F401", "my app.py", "import re", 1),
        ("F401", "my app.py", "import os", 2),
    ]


def test_diffgate_and_files_as_people_save_them(box):
    report = {"files": [{"file": "app.py", "findings": [{"ruleId": "R1", "code": "é", "line": 3}]}]}
    variants = [
        json.dumps([finding("é")]).encode(),
        *saved_as(json.dumps(report, indent=1, ensure_ascii=False)),
    ]
    for turn, data in enumerate(variants, 1):
        found = box.json(
            "ledger", "record", "--session", "s", "--escalate-after", 9, box.write("f.json", data)
        )
        assert [f["turns"] for f in found["findings"]] == [turn]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("", "empty"),
        ("{}", "SARIF"),
        ('[{"file": "f"}]', "finding 1 has no rule"),
        ("[" * 9999, "nested"),
    ],
)
def test_bad_findings_count_no_turn(box, given, cause):
    assert cause in box.run("ledger", "record", "--session", "s", stdin=given, code=64).stderr
    assert box.sql("SELECT * FROM v_sessions") == []


def test_chat(box):
    box.run("chat", "append", "--session", "s", "-", stdin="two\nlines\n")
    entry = box.json(
        "chat",
        "append",
        "--kind",
        "event",
        "--event",
        '{"type": "x"}',
        env={"REVIEWSTATE_SESSION": "s"},
    )
    assert (entry["sequence"], entry["event"]) == (2, {"type": "x"})
    box.run("chat", "append", "--session", "s", "--kind", "shout", "x", code=64)
    assert [e["text"] for e in box.json("chat", "show", "--session", "s", "--limit", 1)] == [
        "two\nlines"
    ]
    follower = box.spawn("chat", "show", "--session", "s", "--after", 1, "--follow", "--json")
    assert json.loads(follower.stdout.readline())["sequence"] == 2
    box.run("chat", "append", "--session", "s", "later")
    assert json.loads(follower.stdout.readline())["text"] == "later"


def test_mail_order_replies_and_counts(tx):
    for name in "abc":
        tx.sessions.create(name)
    sent = [
        tx.mail.send("b", str(n), sender="a", kind="request" if n else "message") for n in range(3)
    ]
    assert tx.mail.counts("a") == (0, 0, 2)
    assert tx.mail.read("b", peek=True) == tx.mail.read("b") == sent
    assert (tx.mail.read("b"), tx.mail.counts("b")) == ([], (0, 3, 0))
    with pytest.raises(InputError, match="not to c"):
        tx.mail.reply(sent[1].id, "mine?", sender="c")
    with pytest.raises(InputError, match="50"):
        tx.mail.reply([sent[1].id] * 51, "many")
    assert tx.mail.reply(sent[1].id, "yes").status == "done"
    with pytest.raises(RefusedError, match="answered"):
        tx.mail.reply(sent[1].id, "again")
    assert tx.mail.counts("a") == (1, 0, 2)
    tx.mail.read("a")
    assert tx.mail.counts("a") == (0, 1, 1)


def test_settlement_splits_long_replies(tx):
    tx.sessions.create("b")
    ids = [tx.mail.send("b", "?", kind="request").id for _ in range(120)]
    tx.mail.read("b")
    tx.mail.send("b", "never taken", kind="request")
    replies = tx.mail.settle("b", "done", answer="!")
    assert [reply.in_reply_to for reply in replies] == [ids[:50], ids[50:100], ids[100:]]
    assert tx.mail.settle("b", "done", answer="!") == []


def test_two_findings_of_one_rule_on_one_line_stay_two(box):
    box.write("a.py", "x = one + other\n")
    ruff = ["ruff", "check", "--no-cache", "--select=F821", "--output-format=sarif", "a.py"]
    sarif = box.spawn(program=ruff).stdout.read()
    assert len(box.json("ledger", "record", "--session", "s", stdin=sarif)["findings"]) == 2


def test_a_dash_is_stdin_for_an_event_and_a_mistyped_flag_is_no_key(box):
    entry = box.json("chat", "append", "--session", "s", "--event", "-", stdin='{"type": "x"}')
    assert entry["event"] == {"type": "x"}
    box.run("session", "set", "s", "--jsno", 5, code=64)
    assert "too large" in box.run("session", "set", "s", "k", "1e999", code=64).stderr
