"""A rejection by a tool ends a review, so the models have yet to see that change."""

import json

import pytest

from support.gating import blocked, result_of, working

COMMAND = json.dumps(["sh", "-c", "! grep -h BROKEN *.py"])
TESTS = f'[reviewers.tests]\ncommand = {COMMAND}\nformat = "exit-code"'


def leave_rejected(box, content):
    agent = working(box, session="earlier")
    agent.write("old.py", content)
    assert blocked(agent.stop())
    agent.hook("end", reason="exit")


def dismiss(box):
    (finding,) = box.json("gate", "show")[0]["findings"]
    return box.run("ledger", "dismiss", finding["fingerprint"], "--reason", "intended")


def test_a_dismissal_leaves_it_open_until_a_check_has_asked_them(gated):
    gated.configure(reviewers='["ruff", "mine"]')
    leave_rejected(gated, "import os\n")
    assert "stays open for mine" in dismiss(gated).stderr
    assert "has yet to be checked by mine" in gated.run("gate", "show").stdout
    gated.run("check")
    assert gated.json("gate", "show") == gated.json("status")["blocked"] == []


def test_a_dismissal_does_not_hide_what_they_would_find(gated):
    gated.configure(TESTS, reviewers='["mine", "tests"]')
    leave_rejected(gated, "BUG\nBROKEN\n")
    dismiss(gated)
    gated.run("check", code=1)
    assert [change["files"] for change in gated.json("gate", "show")] == [["old.py"]]


def test_a_dismissal_closes_it_if_it_has_no_file_for_them(gated):
    gated.configure(f'{TESTS}\nfiles = ["*.go"]', reviewers='["mine", "tests"]')
    leave_rejected(gated, "BUG\n")
    assert dismiss(gated).stderr == ""
    assert gated.json("gate", "show") == []


@pytest.mark.parametrize("has_model", [False, True])
def test_another_agents_fix_elsewhere_closes_it_unless_a_model_has_yet_to_see_it(gated, has_model):
    command = json.dumps(["sh", "-c", "! test -f old.py || test -f needed.py"])
    reviewers = ["it", "mine"] if has_model else ["it"]
    check = f'[reviewers.it]\ncommand = {command}\nformat = "exit-code"'
    gated.configure(check, reviewers=json.dumps(reviewers))
    leave_rejected(gated, "import needed\n")
    later = working(gated, session="later")
    later.write("needed.py", "fine\n")
    assert later.stop() == {}
    assert not any("import needed" in diff for diff in gated.reviewed())
    left_open = [(change["files"], change["findings"]) for change in gated.json("gate", "show")]
    assert left_open == [(["old.py"], [])] * has_model


def test_a_pass_is_partial_if_an_untrusted_tool_was_skipped(gated):
    gated.configure(reviewers='["mine", "mypy"]')
    agent = working(gated)
    agent.write("app.py", "fine = 1\n")
    assert not blocked(agent.stop())
    assert result_of(agent) == "partly-reviewed"
    assert "mypy did not check all of it" in gated.run("session", "show", agent.id).stdout
