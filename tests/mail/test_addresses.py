"""Who mail can be sent to, and as whom."""

import pytest
from harness import context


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
