"""`session delete --purge` erases at once."""

import json
import random

from support.gating import hand_over, working

WORD = "zebrafishitis"


def files_with_the_word(box):
    stored = (path for path in box.db.parent.rglob("*") if path.is_file())
    return [path.name for path in stored if WORD.encode() in path.read_bytes()]


def test_nothing_of_it_is_left_in_any_file(gated):
    gated.run("chat", "append", "--session", "other", "This stays.")
    agent = working(gated)
    agent.prompt(f"My password is {WORD}")
    agent.write("app.py", f"BUG {WORD}\n")
    hand_over(agent)
    agent.shell("mail", "send", "--to", "user", f"It is {WORD}")
    gated.run("mail", "read")
    agent.hook("end")
    gated.run("db", "backup", f"{gated.db}.schema-0012.backup")
    # Another connection keeps the log from going when ours closes.
    gated.spawn("chat", "show", "--session", "other", "--follow").stdout.readline()
    assert files_with_the_word(gated)
    gated.run("session", "delete", agent.id, "--purge")
    assert files_with_the_word(gated) == []
    assert gated.sql("SELECT count(*) FROM blobs") == [(0,)]
    assert gated.json("search", "stays")


def test_a_finding_that_another_session_has_or_that_was_dismissed_stays(box):
    shared, dismissed = ({"rule": rule, "file": "f", "code": rule} for rule in ("shared", WORD))
    dismissed["rule"] = "mine"
    box.run("ledger", "record", "--session", "other", stdin=json.dumps([shared]))
    turn = box.json("ledger", "record", "--session", "s", stdin=json.dumps([shared, dismissed]))
    box.run("ledger", "dismiss", turn["findings"][1]["fingerprint"], "--reason", "Meant.")
    box.run("session", "delete", "s", "--purge")
    assert [each["rule"] for each in box.json("ledger", "show", "other")] == ["shared"]
    assert [each["rule"] for each in box.json("ledger", "show", "--dismissed")] == ["mine"]
    assert files_with_the_word(box) == []


def test_mail_that_is_still_unread_stays_and_is_named(box):
    box.run("session", "create", "--id", "s")
    box.run("mail", "send", "--from", "s", "--to", "user", "The report.")
    assert "stays with user" in box.run("session", "delete", "s", "--purge").stderr
    assert [each["body"] for each in box.json("mail", "read")] == ["The report."]


def test_rows_that_moved_between_pages_leave_no_copy(box, store):
    generator = random.Random(1)
    with store.transaction() as tx:
        for _ in range(1500):
            number = generator.randrange(8)
            words = [f"zq{number}x{n}" for n in range(generator.choice([2, 5, 30, 100, 300]))]
            tx.chat.append(f"s{number}", " ".join(words))
    store.close()
    for number in range(7):
        box.run("session", "delete", f"s{number}", "--purge")
        assert f"zq{number}x".encode() not in box.db.read_bytes()


def test_prune_erases_what_a_program_purged(box, store):
    with store.transaction() as tx:
        tx.chat.append("s", WORD)
    with store.transaction() as tx:
        tx.sessions.delete("s", purge=True)
    store.close()
    box.run("prune")
    assert files_with_the_word(box) == []


def test_a_purge_names_the_copy_that_a_restore_left(box):
    box.run("session", "create", "--id", "s")
    box.run("db", "backup", box.root / "state.backup")
    kept = box.json("db", "restore", box.root / "state.backup")["kept"]
    assert kept in box.run("session", "delete", "s", "--purge").stderr
