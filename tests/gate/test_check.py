"""`check`, for pre-commit and CI."""

import pytest


def test_check_staged_reviews_what_the_commit_will_hold(gated):
    gated.configure(reviewers='["ruff"]')
    hook = gated.write(
        ".git/hooks/pre-commit", f'#!/bin/sh\nexec "{gated.program[0]}" check --staged\n'
    )
    hook.chmod(0o755)
    gated.write("app.py", "import os\n")
    gated.run("check", "--staged")
    with pytest.raises(AssertionError, match="F401"):
        gated.git("commit", "-am", "through a temporary index")
    gated.git("add", "app.py")
    gated.write("app.py", "print(1)\n")
    gated.run("check", "--staged", code=1)
    gated.git("commit", "-am", "fixed")


def test_check_against_a_base(gated):
    gated.git("switch", "-qc", "topic")
    gated.commit({"new.py": "BUG\n"})
    gated.git("switch", "-q", "main")
    gated.commit({"later.py": "fine\n"})
    gated.git("switch", "-q", "topic")
    assert gated.json("check")["reason"] == "unchanged"
    gated.run("check", "--base", "main", code=1)
    assert "later.py" not in gated.reviewed()[0]
    gated.run("check", "--base=--output=x", code=64)


def test_pre_commit_with_nothing_staged_is_refused(gated):
    assert "--from-ref" in gated.run("check", "--staged", env={"PRE_COMMIT": "1"}, code=64).stderr


def test_pre_commit_from_a_ref_reviews_those_commits(gated):
    gated.commit({"app.py": "BUG\n"})
    asked = {"PRE_COMMIT": "1", "PRE_COMMIT_FROM_REF": "HEAD~1", "PRE_COMMIT_TO_REF": "HEAD"}
    gated.run("check", "--staged", env=asked, code=1)
    gated.run("check", "--staged", env=asked | {"PRE_COMMIT_TO_REF": "HEAD~1"}, code=64)
    gated.write("app.py", "fixed, but not in those commits\n")
    gated.git("add", "app.py")
    gated.run("check", "--staged", env=asked, code=64)
