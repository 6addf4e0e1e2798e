"""Stops at which a reviewer, git or the store fails."""

import sqlite3
from contextlib import closing

from support.gating import blocked
from support.harness import context


def test_the_second_error_in_a_row_goes_to_the_person(gated, agent):
    agent.edit("app.py", "CRASH\n")
    assert "the reviewer crashed" in context(agent.stop())
    assert "twice in a row" in agent.stop()["systemMessage"]
    assert "crashed" in gated.run("check", code=74).stderr
    assert len(gated.reviewed()) == 3


def test_a_tolerated_error_leaves_the_change_owed(gated, agent):
    gated.configure('[policy]\non_reviewer_error = "allow"')
    agent.edit("app.py", "CRASH\n")
    assert "not reviewed" in agent.stop()["systemMessage"]
    agent.prompt()
    agent.stop()
    assert gated.reasons() == ["reviewer-error"] * 2


def test_a_failing_store_blocks_once_and_forgives_nothing(gated, agent):
    agent.stop()
    agent.transcript = gated.root / "unseen.jsonl"
    with closing(sqlite3.connect(gated.db, isolation_level=None)) as shell:
        shell.execute("BEGIN IMMEDIATE")
        gated.write("app.py", "BUG\n")
        assert blocked(agent.hook("stop"))
        assert not blocked(agent.hook("stop", stop_hook_active=True))
    agent.prompt()
    assert "no-bugs" in context(agent.stop())


def test_a_failed_diff_is_never_a_clean_tree(gated):
    agent = gated.agent().start()
    agent.prompt()
    gated.write(".git/index", "garbage")
    assert not blocked(agent.stop())  # the turn used no tool
    agent.prompt()
    agent.use("Bash", {"command": "true"})
    assert "git failed" in context(agent.stop())


def test_a_waiver_needs_no_working_repository(gated, agent):
    gated.write(".git/index", "garbage")
    gated.run("gate", "waive", "--session", agent.id)
