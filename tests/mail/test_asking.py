"""Waiting for an answer."""

import re
import signal

import pytest
from mail_support import ask, replies

from support.harness import context


@pytest.fixture
def pair(box):
    return box.agent("claude").start(), box.agent("codex").start()


def test_the_answer_goes_to_the_waiting_ask_alone(box, pair):
    one, other = pair
    one.prompt()
    asking = ask(box, one, other)
    assert [s["waiting_on"] for s in box.json("who") if s["id"] == one.id] == [other.id]
    mail_id = re.search(r"Mail (\S+)", context(other.prompt()))[1]
    asking.send_signal(signal.SIGSTOP)
    other.shell("mail", "reply", mail_id, "Yes.")
    assert one.hook("tool") == {}  # the answer belongs to the ask
    asking.send_signal(signal.SIGCONT)
    assert (asking.communicate()[0], asking.returncode) == ("Yes.\n", 0)
    other.stop("No second answer.")
    assert replies(box) == [("done", "Yes.")]


def test_a_late_answer_makes_the_asker_go_on(box, pair):
    one, other = pair
    assert ask(box, one, other, "--timeout", "0.1s").wait() == 1
    other.prompt()
    other.stop("Late.")
    assert "Late." in one.stop()["reason"]


@pytest.mark.parametrize("how", ["dies", "is interrupted"])
def test_an_ask_ends_when_its_target(box, pair, how):
    target, asker = pair
    asking = ask(box, asker, target)
    target.prompt()
    if how == "dies":
        target.kill()
    else:
        target.log("user", "[Request interrupted by user]")
    assert ("died" if how == "dies" else "stopped") in asking.communicate()[0]
    assert asking.returncode == 1


def test_an_ask_does_not_outlive_its_session(box, pair):
    asking = ask(box, *pair)
    pair[0].kill()
    assert asking.wait(20) == 1


def test_a_three_way_cycle_is_refused(box):
    a, b, c = (box.agent().start() for _ in range(3))
    first = ask(box, a, b)
    ask(box, b, c)
    assert "cycle" in box.run("mail", "ask", "--from", c.id, "--to", a.id, "?", code=1).stderr
    assert box.sql("SELECT count(*) FROM v_mail") == [(2,)]
    first.kill()
    first.wait()
    assert ask(box, c, a).poll() is None
