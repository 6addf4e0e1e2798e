"""Envelopes, replies and counts."""

import pytest

from reviewstate import InputError, RefusedError


@pytest.fixture
def sent(tx):
    """A message and two requests from `a` to `b`."""
    for name in "abc":
        tx.sessions.create(name)
    kinds = ("message", "request", "request")
    return [tx.mail.send("b", str(n), sender="a", kind=kind) for n, kind in enumerate(kinds)]


def test_mail_is_read_once_and_in_order(tx, sent):
    assert tx.mail.counts("a") == (0, 0, 2)
    assert tx.mail.read("b", peek=True) == tx.mail.read("b") == sent
    assert tx.mail.read("b") == []
    assert tx.mail.counts("b") == (0, 3, 0)


def test_mail_is_answered_only_by_its_recipient_and_fifty_at_most(tx, sent):
    with pytest.raises(InputError, match="not to c"):
        tx.mail.reply(sent[1].id, "mine?", sender="c")
    with pytest.raises(InputError, match="50"):
        tx.mail.reply([sent[1].id] * 51, "many")


def test_mail_is_answered_once_and_awaited_until_the_answer_is_read(tx, sent):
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
