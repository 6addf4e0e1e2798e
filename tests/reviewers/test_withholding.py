"""Secrets keep a change from external reviewers."""

import json

import pytest

from support.gating import TOKEN


@pytest.mark.parametrize(
    ("privacy", "reason", "sent"),
    [
        ("", "self-review", 0),
        ('secret_scan = "block-all"', "secrets", 0),
        ('secret_scan = "warn"', "passed", 1),
        ('allow_paths = ["app.py"]', "passed", 1),
    ],
)
def test_secrets(gated, agent, privacy, reason, sent):
    gated.configure(f"[privacy]\n{privacy}")
    agent.edit("app.py", f"one = 1\nuse('{TOKEN}')\n")
    output = json.dumps(agent.stop())
    assert (gated.reasons(), len(gated.reviewed())) == ([reason], sent)
    assert TOKEN not in output + gated.run("export").stdout
    assert ("app.py:2" in output) == ("allow_paths" not in privacy)


def test_a_removed_secret_does_not_leave_either(gated):
    gated.commit({"app.py": f"use('{TOKEN}')\n"})
    gated.write("app.py", "use(token)\n")
    assert gated.json("check", code=1)["reason"] == "secrets"
    assert gated.reviewed() == []


def test_block_all_covers_documentation(gated):
    gated.configure('[privacy]\nsecret_scan = "block-all"')
    gated.write("README.md", TOKEN)
    assert gated.json("check", code=1)["reason"] == "secrets"
