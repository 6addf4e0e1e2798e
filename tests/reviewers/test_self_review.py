"""The agent as its own reviewer."""

import json

from support.gating import blocked, verdict_for
from support.harness import context


def test_self_review_covers_one_change_and_is_not_shared(gated, agent):
    gated.configure(reviewers='["self"]')
    agent.edit("app.py", "one\n")
    stale = verdict_for(agent.stop())
    agent.edit("app.py", "two\n")
    assert agent.stop(f"Looks fine. {verdict_for(agent.stop(stale))}") == {}
    assert gated.reasons() == ["self-review", "self-review", "self-reviewed"]
    assert gated.json("cache", "list") == []
    gated.run("check", code=64)
    gated.configure('[policy]\nmode = "strict-ci"', reviewers='["self"]')
    agent.edit("app.py", "three\n")
    assert "does not count" in context(agent.stop())


def test_a_check_does_not_close_what_self_review_rejected(gated, agent):
    gated.configure(reviewers='["ruff", "self"]')
    agent.edit("app.py", "x = 1\n")
    finding = {"rule": "wrong", "file": "app.py", "code": "x = 1", "message": "It is 2."}
    verdict = json.loads(verdict_for(agent.stop())) | {"verdict": "fail", "findings": [finding]}
    assert blocked(agent.stop(json.dumps(verdict)))
    agent.hook("end", reason="exit")
    assert gated.json("check")["reason"] == "passed"
    (change,) = gated.json("gate", "show")
    assert [each["rule"] for each in change["findings"]] == ["wrong"]


def test_soft_mode_falls_back_to_self_review(gated, agent):
    gated.configure('[policy]\nmode = "soft"')
    agent.edit("app.py", "CRASH\n")
    assert agent.stop(verdict_for(agent.stop())) == {}
    assert gated.reasons()[-1] == "self-reviewed"
