"""Who mail can be sent to, and as whom."""

import json

import pytest

from support.harness import context


@pytest.fixture
def pair(box):
    return box.agent("claude").start(), box.agent("codex").start()


def test_a_session_is_addressed_by_id_prefix_or_name(box, pair):
    other = pair[1]
    for address in (other.id, other.id[:8], "codex-repo-1"):
        assert box.json("mail", "send", "--to", address, "hi")["from"] == "user"
    assert box.sql("SELECT count(*) FROM v_mail") == [(3,)]


def test_an_unknown_address_is_refused_with_the_running_ones(box, pair):
    assert "claude-repo-1" in box.run("mail", "send", "--to", "nobody", "hi", code=64).stderr
    assert box.sql("SELECT count(*) FROM v_mail") == [(0,)]


def test_a_session_cannot_write_to_itself(box, pair):
    assert "itself" in pair[0].shell("mail", "send", "--to", "claude-repo-1", "hi").stderr
    assert box.sql("SELECT count(*) FROM v_mail") == [(0,)]


def test_an_ended_session_takes_mail_by_id_for_its_return(box, pair):
    other = pair[1]
    other.hook("end")
    assert other.id in box.run("mail", "send", "--to", "codex-repo-1", "hi", code=64).stderr
    box.run("mail", "send", "--to", other.id, "for your return")
    box.run("mail", "ask", "--to", other.id, "there?", code=1)
    assert "for your return" in context(other.hook("start", source="resume"))
    assert box.sql("SELECT count(*) FROM v_mail") == [(1,)]


def test_an_agent_is_never_the_person(box, pair):
    assert pair[0].shell("mail", "read", "--session", "user").returncode == 64
    assert (
        pair[0].shell("mail", "send", "--from", "user", "--to", pair[1].id, "hi").returncode == 64
    )
    assert pair[0].shell("mail", "read", env={"REVIEWSTATE_SESSION": "user"}).returncode == 64
    box.run("mail", "read", env={"GEMINI_CLI": "1"}, code=64)


def recipients(box):
    return [row[0] for row in box.sql("SELECT recipient FROM mail ORDER BY position")]


def test_several_recipients_all_get_the_mail_or_none_does(box, pair):
    box.run("mail", "send", "--to", pair[0].id, "--to", "nobody", "hi", code=64)
    box.run("mail", "ask", "--to", pair[0].id, "--to", pair[1].id, "hi", code=64)
    assert recipients(box) == []
    addresses = ("claude-repo-1", pair[1].id, pair[0].id)
    sent = box.json("mail", "send", *(f"--to={address}" for address in addresses), "hi")
    assert [mail["to"] for mail in sent] == recipients(box) == [pair[0].id, pair[1].id]


def test_all_is_every_other_running_session_of_the_project(box, pair):
    elsewhere = box.root / "elsewhere"
    elsewhere.mkdir()
    box.agent(cwd=elsewhere).start()
    box.agent().start().hook("end")
    sent = json.loads(pair[0].shell("mail", "send", "--all", "--json", "hi").stdout)
    assert [mail["to"] for mail in sent] == [pair[1].id]
    pair[1].hook("end")
    assert "no other session" in pair[0].shell("mail", "send", "--all", "hi").stderr


def test_the_sender_is_told_that_mail_waits(box, pair):
    pair[1].hook("end")
    done = box.run("mail", "send", "--to", pair[0].id, "--to", pair[1].id, "--json", "hi")
    assert [mail["waits"] for mail in json.loads(done.stdout)] == [False, True]
    assert done.stderr == f"reviewstate: {pair[1].id} is not running: the mail waits for it\n"


@pytest.mark.parametrize("ends", [True, False])
def test_the_name_and_unread_mail_follow_the_agent_through_a_clear(box, pair, ends):
    agent = pair[0]
    old = agent.id
    box.run("mail", "send", "--to", "claude-repo-1", "--kind", "request", "before")
    if ends:
        agent.hook("end", reason="clear")
    agent.id = "after-the-clear"
    greeting = context(agent.hook("start", source="clear"))
    assert "address is claude-repo-1 " in greeting
    assert "before" in greeting
    box.run("mail", "send", "--to", "claude-repo-1", "after")
    assert recipients(box) == [agent.id] * 2
    assert box.json("session", "show", old)["name"] == "claude-repo-1-cleared-1"
    assert {session["id"] for session in box.json("who")} == {agent.id, pair[1].id}


def test_another_agent_does_not_take_the_name_of_one_that_ended(box, pair):
    pair[0].hook("end", reason="clear")
    assert "address is claude-repo-2 " in context(box.agent().hook("start", source="clear"))


def test_writing_in_anothers_name_does_not_escape_the_hop_limit(box, pair):
    one, other = pair
    box.config.write_text("[mail]\nhop_limit = 1\nwake = false\n")
    box.run("session", "create", "--id", "third")
    send = ("mail", "send", "--to", "third", "hi")
    assert one.shell(*send, "--from", other.id).returncode == 0
    other.shell("mail", "send", "--to", one.id, "hi")
    one.shell("mail", "read")
    for attempt in (
        one.shell(*send, "--from", other.id),
        one.shell(*send, env={"REVIEWSTATE_SESSION": other.id}),
    ):
        assert "hop limit" in attempt.stderr
    assert other.shell(*send).returncode == 0


def test_mail_to_the_person_goes_past_the_hop_limit(box, pair):
    one, other = pair
    box.config.write_text("[mail]\nhop_limit = 1\nwake = false\n")
    other.shell("mail", "send", "--to", one.id, "hi")
    one.shell("mail", "read")
    assert one.shell("mail", "send", "--to", other.id, "again").returncode == 1
    assert one.shell("mail", "send", "--to", "user", "We go in circles.").returncode == 0
    assert [each["body"] for each in box.json("mail", "read")] == ["We go in circles."]
