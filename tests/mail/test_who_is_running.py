"""Which sessions count as running."""

import pytest

from support import age
from support.harness import context, wait_until


@pytest.fixture
def pair(box):
    return box.agent("claude").start(), box.agent("codex").start()


def test_who_gives_each_sessions_state_and_process(box, pair):
    one, other = pair
    one.prompt()
    running = {s["name"]: (s["state"], s["pid"]) for s in box.json("who")}
    assert running == {
        "claude-repo-1": ("busy", one.process.pid),
        "codex-repo-1": ("idle", other.process.pid),
    }


def test_a_second_session_is_told_a_name_of_its_own(box, pair):
    assert "claude-repo-2" in context(box.agent().hook("start"))


def test_dead_and_ended_sessions_are_not_listed(box, pair):
    one, other = pair
    box.agent().start()
    one.process.kill()  # and left a zombie
    other.hook("end")
    wait_until(lambda: [s["name"] for s in box.json("who")] == ["claude-repo-2"])


def test_a_session_on_a_shared_process_times_out(box, pair):
    box.sql("UPDATE presence SET shared = 1 WHERE session = ?", pair[1].id)
    age(box, days=1.1)
    assert [session["id"] for session in box.json("who")] == [pair[0].id]


def test_an_end_in_one_process_leaves_the_session_running_in_another(box, pair):
    resumed = box.agent("claude", pair[0].id).start()
    pair[0].hook("end")
    assert resumed.process.pid in [session["pid"] for session in box.json("who")]
