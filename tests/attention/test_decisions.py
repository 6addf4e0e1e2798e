"""Mail, open changes, drafts, weakened checks and conflicts: each comes, and goes."""

import pytest

from support.gating import ask_permission, hand_over, needs
from support.harness import wait_until


def test_a_request_stays_until_it_is_answered(box, busy):
    box.run("mail", "send", "--from", busy.id, "--to", "user", "For your information")
    sent = box.json("mail", "send", "--from", busy.id, "--to", "user", "--kind=request", "May I?")
    ask_permission(busy)
    listed = box.json("mail", "list")
    assert [(each["body"], each["awaits_answer"], each["read_at"]) for each in listed] == [
        ("May I?", True, None),
        ("For your information", False, None),
    ]
    box.run("mail", "read")
    assert needs(box) == ["permission", "request"]
    box.run("mail", "reply", sent["id"], "No.")
    assert needs(box) == ["permission"]
    listed = box.json("mail", "list", "--session", busy.id)
    assert [(each["direction"], each["awaits_answer"]) for each in listed] == [
        ("received", False),
        ("sent", False),
        ("sent", False),
    ]


def test_an_agent_waits_for_the_persons_answer(box, busy):
    asking = box.spawn("mail", "ask", "--from", busy.id, "--to", "user", "Postgres or SQLite?")
    [item] = wait_until(lambda: box.json("status")["needs_you"])
    assert item["text"] == "Postgres or SQLite?"
    box.run(*item["command"].replace("ANSWER", "SQLite").split()[1:])
    assert asking.communicate(timeout=30)[0] == "SQLite\n"
    assert needs(box) == []


@pytest.mark.parametrize("ending", ["waive", "undo", "pass"])
def test_a_change_that_was_handed_over(gated, agent, ending):
    agent.write("new.py", "BUG\n")
    agent.stop()
    assert needs(gated) == []
    hand_over(agent)
    assert needs(gated) == ["open-change"]
    if ending == "waive":
        gated.run("gate", "waive", "--session", agent.id)
    elif ending == "undo":
        gated.run("session", "undo", agent.id)
    else:
        agent.prompt()
        agent.write("new.py", "fine = 1\n")
        agent.stop()
    assert needs(gated) == []


def test_a_draft_awaits_a_decision(box):
    box.run("session", "create", "--id", "s", "--module", "cart")
    for _ in range(2):
        box.run("session", "update", "s", "--state", "awaiting-approval")
        assert needs(box) == ["approval"]
        box.run("status", "--clear", "s")
        assert needs(box) == []
        box.run("module", "request-changes", "--session", "s", "--comment", "Shorter")
    box.run("session", "update", "s", "--state", "awaiting-approval")
    box.run("module", "request-changes", "--session", "s", "--comment", "Shorter")
    assert needs(box) == []


@pytest.mark.parametrize("ending", ["seen", "back"])
def test_a_weakened_check(box, busy, ending):
    box.config.write_text('[review]\nreviewers = ["ruff"]')
    busy.prompt()
    busy.write("new.py", "import os  # noqa: F401\n\nvalue = 1\n")
    busy.stop()
    busy.stop("It is imported for its effect.")
    assert needs(box) == ["silenced"]
    assert "It is imported for its effect." in box.run("status").stdout
    assert box.run("status", "--line").stdout == ""
    if ending == "seen":
        box.run("status", "--clear", busy.id)
    else:
        box.write("new.py", "value = 1\n")
    assert needs(box) == []


def turn(agent, old, new):
    agent.prompt()
    agent.replace("app.py", old, new)
    agent.stop()


@pytest.fixture
def neighbour(box, busy):
    """An agent in a second worktree. The first agent has changed line 5 in its own."""
    box.git("worktree", "add", "-qb", "feature", box.root / "feature")
    turn(busy, "line_5 = 5", "line_5 = 50")
    return box.agent(cwd=box.root / "feature").start()


@pytest.mark.parametrize(("old", "new"), [("line_15 = 15", "x = 1"), ("line_5 = 5", "line_5 = 50")])
def test_changes_that_merge_do_not_conflict(box, neighbour, old, new):
    turn(neighbour, old, new)
    assert needs(box) == []


def test_a_conflict_of_worktrees_outlasts_commits_and_goes_with_the_merge(box, busy, neighbour):
    turn(neighbour, "line_5 = 5", "line_5 = 55")
    [item] = box.json("status")["needs_you"]
    assert (item["kind"], item["session"]) == ("conflict", neighbour.id)
    box.commit()
    box.commit(cwd=neighbour.cwd)
    assert needs(box) == ["conflict"]
    box.git("merge", "-qX", "ours", "main", cwd=neighbour.cwd)
    assert needs(box) == []


def test_a_conflict_goes_with_an_undo(box, busy, neighbour):
    turn(neighbour, "line_5 = 5", "line_5 = 55")
    box.run("session", "undo", busy.id)
    assert needs(box) == []


@pytest.mark.parametrize("ending", ["commit", "exit"])
def test_overwriting_a_running_sessions_lines_is_a_conflict(box, busy, ending):
    turn(busy, "line_5 = 5", "line_5 = 50")
    other = box.agent().start()
    turn(other, "line_6 = 6", "line_6 = 60")
    assert needs(box) == []
    turn(other, "line_5 = 50", "line_5 = 55")
    assert needs(box) == ["conflict"]
    if ending == "commit":
        box.commit()
    else:
        busy.hook("end")
    assert needs(box) == []
