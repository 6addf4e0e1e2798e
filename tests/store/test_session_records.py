"""Sessions and their values, through the Python API and the command line."""

import pytest

from reviewstate import InputError

from support import age


def listed(box, *flags):
    return [session["id"] for session in box.json("session", "list", *flags)]


def test_a_new_session_is_a_draft(box):
    made = box.json("session", "create", "--id", "a/b c", "--name", "one", "--driver", "codex")
    assert made["state"] == "draft"
    assert made["host"] == "codex"
    assert made["owner"] is None
    assert made["modules"] == []


def test_a_session_id_is_taken_once(box):
    box.run("session", "create", "--id", "two")
    assert "already exists" in box.run("session", "create", "--id", "two", code=64).stderr


def test_a_session_update_sets_its_fields(box):
    box.run("session", "create", "--name", "one")
    flags = ["--state", "planned", "--no-auto-continue", "--resume-id", "codex=7"]
    updated = box.json("session", "update", "one", *flags)
    assert updated["state"] == "planned"
    assert updated["auto_continue"] is False
    assert updated["resume_ids"] == {"codex": "7"}


def test_a_session_list_is_by_latest_activity(box):
    box.run("session", "create", "--id", "a/b c", "--name", "one")
    box.run("session", "create", "--id", "two")
    age(box, days=1)
    box.run("session", "update", "one", "--state", "planned")
    assert listed(box) == ["a/b c", "two"]
    assert "cut at 1" in box.run("session", "list", "--limit", "1").stderr


def test_a_session_that_is_rejected_is_archived_until_restored(box):
    box.run("session", "create", "--id", "a/b c", "--name", "one")
    box.run("session", "create", "--id", "two")
    age(box, days=1)
    rejected = box.json("session", "reject", "one")
    assert rejected["archived_at"]
    assert rejected["rejected_at"].endswith("Z")
    assert listed(box) == ["two"]
    assert listed(box, "--all") == ["a/b c", "two"]
    restored = box.json("session", "restore", "one")
    assert restored["archived_at"] is None
    assert restored["rejected_at"] is None


def test_delete_keeps_a_tombstone_and_purge_nothing(tx):
    tx.chat.append("s", "kept")
    tx.sessions.set("s", "k", 1)
    tx.ledger.record("s", [{"rule": "r", "file": "f"}])
    request = tx.mail.send("s", "Well?", kind="request")
    tx.sessions.delete("s")
    assert tx.sessions.list(all=True) == []
    assert tx.sessions.show("s").state == "deleted"
    assert tx.sessions.get("s") == {}
    assert tx.ledger.show("s") == []
    assert [entry.text for entry in tx.chat.show("s")] == ["kept"]
    assert tx.mail.counts().awaiting == 1
    assert [(m.status, m.in_reply_to) for m in tx.mail.read()] == [("failed", [request.id])]
    with pytest.raises(InputError, match="deleted"):
        tx.chat.append("s", "more")
    tx.sessions.delete("s", purge=True)
    with pytest.raises(InputError, match="unknown session"):
        tx.chat.show("s")


def test_a_session_is_found_by_id_name_or_prefix(tx):
    first, second = (f"0123abcd-{n}000-4000-8000-000000000000" for n in "12")
    for session_id, name in ((first, "twin"), (second, "twin"), ("ses_" + "4aB9" * 6, "solo")):
        tx.sessions.create(session_id, name=name)
    assert tx.sessions.show("solo") == tx.sessions.show("ses_4aB9")
    assert tx.sessions.show("0123abcd-2").id == second
    for unclear in ("twin", "0123abcd"):
        with pytest.raises(InputError, match=f"{first}.*{second}"):
            tx.sessions.show(unclear)
    with pytest.raises(InputError, match="unknown"):
        tx.sessions.show("0123abc")


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("deploy-prod", "deploy-production"),
        ("ci-run-1", "ci-run-12"),
        ("20261231", "2026123101540001"),
        ("nightlybuild", "nightlybuilds"),
    ],
)
def test_an_id_that_someone_chose_matches_only_whole(box, typed, stored):
    box.run("chat", "append", "--session", stored, "the only record")
    for command in ("show", "archive", "delete --purge", "update --title x", "get"):
        box.run("session", *command.split(), typed, code=64)
    box.run("mail", "send", "--to", typed, "hi", code=64)
    box.run("chat", "append", "--session", typed, "another")
    assert box.sql("SELECT session, text FROM v_chat ORDER BY text") == [
        (typed, "another"),
        (stored, "the only record"),
    ]


def test_a_session_cannot_be_called_user(tx):
    with pytest.raises(InputError, match="person"):
        tx.chat.append("user", "hi")


def test_a_session_is_created_by_a_write_to_a_numbered_or_suffixed_prefix(tx):
    tx.sessions.create("worker-012")
    tx.chat.append("worker-01", "a new session, not a prefix")
    assert tx.chat.show("worker-012") == []
    assert [tx.chat.append(name, "x").sequence for name in ("ci-run-1-retry", "ci-run-1")] == [1, 1]


def test_deleting_a_numbered_session_twice_spares_its_neighbour(box):
    for name in ("ci-run-1", "ci-run-12"):
        box.run("chat", "append", "--session", name, "x")
    for code in (0, 64):
        box.run("session", "delete", "ci-run-1", "--purge", code=code)
    assert [each["id"] for each in box.json("session", "list")] == ["ci-run-12"]


def test_a_session_keeps_json_values(box):
    assert box.json("session", "set", "s", "k", '{"a": [null, "\\\\u0000"]}') == {
        "a": [None, "\\u0000"]
    }
    assert box.json("session", "set", "s", "n", "-5") == -5
    assert box.json("session", "incr", "s", "n") == -4
    assert box.json("session", "get", "s") == {"k": {"a": [None, "\\u0000"]}, "n": -4}
    assert box.json("session", "get", "s", "missing", code=1) is None


def test_a_session_refuses_bad_values_and_counts(box):
    box.run("session", "set", "s", "k", "{}")
    assert "not a whole number" in box.run("session", "incr", "s", "k", code=64).stderr
    assert "not valid JSON" in box.run("session", "set", "s", "k", "NaN", code=64).stderr


def test_a_session_value_has_no_mistyped_flag_for_a_key(box):
    box.run("session", "set", "s", "--jsno", 5, code=64)


def test_a_session_value_cannot_be_infinite(box):
    assert "too large" in box.run("session", "set", "s", "k", "1e999", code=64).stderr
