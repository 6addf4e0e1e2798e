"""A check that an earlier session left failing."""

import json

import pytest

from reviewstate.reviewers.formats import exit_code
from reviewstate.util.run import Completed

from support.gating import blocked, verdict_for, working
from support.harness import context

COMMAND = json.dumps(["sh", "-c", "! grep -h BROKEN *.py"])
TESTS = f'[reviewers.tests]\ncommand = {COMMAND}\nformat = "exit-code"'


def leave_it_failing(box):
    agent = working(box, session="earlier")
    agent.write("old.py", "BROKEN one\n")
    assert blocked(agent.stop())
    agent.hook("end", reason="exit")


@pytest.fixture
def later(gated):
    gated.configure(TESTS, reviewers='["tests", "mine"]')
    leave_it_failing(gated)
    return working(gated, session="later")


def open_findings(box):
    return {change["session"]: len(change["findings"]) for change in box.json("gate", "show")}


def test_the_same_failure_neither_blocks_nor_passes(gated, later):
    later.write("new.py", "# A comment.\n")
    output = later.stop()
    assert not blocked(output)
    assert "tests still fails as it did for the open change of" in output["systemMessage"]
    assert gated.reasons() == ["findings", "unreviewed"]
    assert open_findings(gated) == {"earlier": 1, "later": 0}
    gated.run("check", code=1)

    later.prompt()
    later.write("old.py", "mended\n")
    assert later.stop() == {}
    assert open_findings(gated) == {}


def test_another_failure_blocks_until_only_the_old_one_is_left(gated, later):
    later.write("new.py", "BROKEN two\n")
    assert "BROKEN two" in context(later.stop())
    later.write("new.py", "mended\n")
    assert not blocked(later.stop())
    assert open_findings(gated) == {"earlier": 1, "later": 0}


def test_the_other_reviewers_still_have_their_say(later):
    later.write("new.py", "BUG\n")
    assert "no-bugs" in context(later.stop())


def test_a_turn_that_leaves_the_change_alone_is_not_asked_for_a_verdict_again(gated, later):
    gated.configure(TESTS, reviewers='["tests", "self"]')
    later.write("new.py", "fine\n")
    assert not blocked(later.stop(verdict_for(later.stop())))
    later.prompt()
    assert not blocked(later.stop())
    assert gated.reasons()[-2:] == ["unreviewed"] * 2


def test_the_failure_is_its_own_where_the_earlier_change_is_not(gated, later):
    gated.git("worktree", "add", "-q", gated.root / "w")
    later.write(gated.root / "w/new.py", "BROKEN one\n")
    assert blocked(later.stop())


def test_it_is_not_excused_by_a_session_that_met_its_failure_first(gated):
    gated.configure(TESTS, reviewers='["tests"]')
    culprit = working(gated, session="culprit")
    culprit.write("new.py", "BROKEN one\n")
    leave_it_failing(gated)
    assert blocked(culprit.stop())


def fingerprint_of(output):
    (finding,) = exit_code.read(Completed(1, output.encode(), b"")).findings
    return finding.fingerprint


FAILURE = "... 18/88\ntest_1 FAILED at a.rs:7\nwide FAILED\n86 passed; 2 failed in 0.02s"


def test_a_failure_is_the_same_in_any_order_and_at_any_line():
    again = ".. 17/89\nwide FAILED\n.\ntest_1 FAILED at a.rs:9\n87 passed; 2 failed in 1.10s"
    assert fingerprint_of(again) == fingerprint_of(FAILURE)


@pytest.mark.parametrize(("old", "new"), [("_1", "_2"), ("2 failed", "3 failed"), ("wide", "tall")])
def test_other_tests_or_more_of_them_are_another_failure(old, new):
    assert fingerprint_of(FAILURE.replace(old, new)) != fingerprint_of(FAILURE)
