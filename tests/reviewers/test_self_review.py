"""The agent as its own reviewer."""

from gating import verdict_for
from harness import context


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


def test_soft_mode_falls_back_to_self_review(gated, agent):
    gated.configure('[policy]\nmode = "soft"')
    agent.edit("app.py", "CRASH\n")
    assert agent.stop(verdict_for(agent.stop())) == {}
    assert gated.reasons()[-1] == "self-reviewed"
