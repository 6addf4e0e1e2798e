"""An open change is reviewed again: by `gate review`, or after another that may have mended it."""

import json

import pytest

from support.gating import blocked, hand_over, result_of, verdict_for, working
from support.harness import context

COMMAND = json.dumps(["sh", "-c", "! grep -h BROKEN *.py"])
TESTS = f'[reviewers.tests]\ncommand = {COMMAND}\nformat = "exit-code"'


def open_rules(box):
    return [[each["rule"] for each in change["findings"]] for change in box.json("gate", "show")]


def dismiss(box):
    (finding,) = box.json("gate", "show")[0]["findings"]
    box.run("ledger", "dismiss", finding["fingerprint"], "--reason", "intended")


def test_a_committed_change_that_passes_is_closed(gated, agent):
    agent.write("new.py", "fine\n")
    agent.hook("end", reason="exit")
    gated.commit()
    (result,) = gated.json("gate", "review")
    assert (result["session"], result["closed"], result["reason"]) == (agent.id, True, "passed")
    assert "+fine" in gated.reviewed()[-1]
    assert result_of(agent) == "passed"
    assert "No change is open" in gated.run("gate", "review").stdout


def test_what_it_finds_waits_for_the_person(gated, agent):
    agent.write("new.py", "BUG\n")
    agent.hook("end", reason="exit")
    assert "no-bugs" in gated.run("gate", "review", agent.id, code=1).stdout
    assert open_rules(gated) == [["no-bugs"]]
    assert result_of(agent) == "handed-over"
    dismiss(gated)
    assert gated.json("status")["blocked"] == []


def test_a_change_in_a_worktree_is_reviewed_there(gated, agent):
    gated.git("worktree", "add", "-q", gated.root / "w")
    agent.write(gated.root / "w/new.py", "fine\n")
    agent.hook("end", reason="exit")
    assert str(gated.root / "w") in gated.run("gate", "show").stdout
    gated.run("gate", "review")
    assert open_rules(gated) == []


@pytest.mark.parametrize(
    ("content", "why"),
    [("CRASH\n", "the reviewer crashed"), ("stash\n", "a stash"), ("self\n", "its own agent")],
)
def test_what_could_not_be_reviewed_stays_open(gated, agent, content, why):
    agent.write("app.py", content)
    agent.hook("end", reason="exit")
    if content == "stash\n":
        gated.git("stash")
    if content == "self\n":
        gated.configure(reviewers='["mine", "self"]')
    assert why in gated.run("gate", "review", code=1).stdout
    assert open_rules(gated) == [[]]
    assert result_of(agent) == "unreviewed"


def test_an_agent_may_not_ask_for_it(gated):
    assert "agent" in gated.run("gate", "review", env={"CLAUDECODE": "1"}, code=1).stderr


def test_a_check_that_closes_a_change_is_its_pass(gated, agent):
    agent.write("new.py", "fine\n")
    agent.hook("end", reason="exit")
    gated.run("check")
    assert result_of(agent) == "passed"


def test_a_formatter_does_not_fix_a_finding(gated, agent):
    agent.write("new.py", "import call\ncall('BUG',2)\n")
    hand_over(agent)
    gated.write("new.py", 'import call\ncall(\n    "BUG",\n    2,\n)\n')
    assert open_rules(gated) == [["no-bugs"]]


def test_another_agent_that_rewrites_the_flagged_line_does_not_fix_it(gated):
    gated.configure(reviewers='["ruff"]')
    gated.commit({"new.py": "import os\n\nprint()\nfirst = os.sep\n"})
    earlier = working(gated)
    earlier.replace("new.py", "import os\n\n", "")
    hand_over(earlier)
    earlier.hook("end", reason="exit")
    later = working(gated)
    later.replace("new.py", "first", "second")
    assert not blocked(later.stop())
    assert open_rules(gated) == [["F821"]]


def test_the_next_reviewers_findings_take_the_place_of_those_that_are_fixed(gated):
    gated.configure(reviewers='["ruff", "mine"]')
    earlier = working(gated)
    earlier.write("new.py", "import os\n\nBUG = 1\n")
    hand_over(earlier)
    gated.write("new.py", "BUG = 1\n")
    assert gated.json("status")["findings"] == []
    gated.run("gate", "review", code=1)
    assert [each["rule"] for each in gated.json("status")["findings"]] == ["no-bugs"]


def test_after_a_dismissal_the_agent_hears_the_later_reviewers_once(gated, agent):
    gated.configure(TESTS, reviewers='["mine", "tests"]')
    agent.write("new.py", "BUG\nBROKEN\n")
    hand_over(agent)
    dismiss(gated)
    agent.prompt("Go on.")
    assert "no-bugs" in context(agent.stop())
    assert not blocked(agent.stop())
    assert open_rules(gated) == [["no-bugs"]]


def test_after_a_dismissal_the_agent_can_still_review_itself(gated, agent):
    gated.configure(reviewers='["mine", "self"]')
    agent.write("new.py", "BUG\n")
    hand_over(agent)
    dismiss(gated)
    agent.prompt("Go on.")
    assert not blocked(agent.stop(verdict_for(agent.stop())))
    assert open_rules(gated) == []


def test_a_dismissed_failure_of_the_tests_is_no_pass_of_them(gated, agent):
    gated.configure(TESTS, reviewers='["tests"]')
    agent.write("new.py", "BROKEN\n")
    hand_over(agent)
    dismiss(gated)
    agent.prompt()
    agent.write("other.py", "fine\n")
    assert "tests still fails" in agent.stop()["systemMessage"]
    assert result_of(agent) == "partly-reviewed"
    assert "tests still fails" in gated.run("check").stderr


@pytest.mark.parametrize("must_pass", ["true", "false"])
def test_waiving_failing_tests_says_whether_they_will_block_again(gated, agent, must_pass):
    gated.configure(f"{TESTS}\nmust_pass = {must_pass}", reviewers='["tests"]')
    agent.write("new.py", "BROKEN\n")
    hand_over(agent)
    is_warned = "blocks the next change" in gated.run("gate", "waive", agent.id).stderr
    agent.prompt()
    agent.write("other.py", "fine\n")
    agent.stop()
    assert is_warned == (result_of(agent) in ("findings", "handed-over")) == (must_pass == "true")


def test_a_finding_on_a_reformatted_line_is_found_again(gated, agent):
    agent.write("new.py", "fine\ncall('BUG')\n")
    hand_over(agent)
    gated.write("new.py", 'fine\ncall("BUG")\n')
    gated.run("gate", "review", code=1)
    assert open_rules(gated) == [["no-bugs"]]


def test_a_committed_change_that_the_person_has_mended_passes(gated, agent):
    agent.write("new.py", "fine\nBUG\n")
    hand_over(agent)
    gated.commit()
    gated.write("new.py", "fine\nmended\n")
    gated.configure(TESTS, reviewers='["mine", "tests"]')
    gated.run("gate", "review", agent.id)
    assert open_rules(gated) == []


def test_it_charges_nobody_else_with_failing_tests(gated):
    gated.configure(TESTS, reviewers='["tests"]')
    culprit = working(gated)
    culprit.write("old.py", "BROKEN\n")
    hand_over(culprit)
    innocent = working(gated)
    gated.run("gate", "review", code=1)
    innocent.write("new.py", "fine\n")
    assert not blocked(innocent.stop())
    assert open_rules(gated) == [["tests"]]


def test_the_agent_is_still_asked_for_its_own_verdict(gated, agent):
    gated.configure(reviewers='["mine", "self"]')
    agent.write("new.py", "BUG\n")
    hand_over(agent)
    dismiss(gated)
    gated.run("gate", "review", code=1)
    agent.prompt("Go on.")
    assert not blocked(agent.stop(verdict_for(agent.stop())))
    assert open_rules(gated) == []


def test_dismissing_the_finding_of_one_worktree_does_not_close_another(gated, agent):
    gated.git("worktree", "add", "-q", gated.root / "w")
    agent.write("one.py", "BUG 1\n")
    agent.write(gated.root / "w/two.py", "BUG 2\n")
    agent.hook("end", reason="exit")
    gated.run("gate", "review", code=1)
    for change in gated.json("gate", "show"):
        for finding in change["findings"]:
            gated.run("ledger", "dismiss", finding["fingerprint"], "--reason", "intended")
    assert [change["files"] for change in gated.json("gate", "show")] == [["one.py"]]


def test_a_failure_that_may_be_anothers_work_is_not_put_on_a_change(gated):
    gated.configure(f"{TESTS}\nmust_pass = true", reviewers='["mine", "tests"]')
    innocent = working(gated)
    innocent.write("new.py", "fine\n")
    innocent.hook("end", reason="exit")
    culprit = working(gated)
    culprit.write("old.py", "BROKEN\n")
    hand_over(culprit)
    assert "perhaps for the work of" in gated.run("gate", "review", innocent.id, code=1).stdout
