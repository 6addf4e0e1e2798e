"""Where a session's change is measured from."""

import pytest

from support.gating import added, files, seen, working


def test_the_persons_edits_are_not_charged(gated):
    gated.write("app.py", "BUG before the session\n")
    agent = working(gated)
    agent.edit("app.py", "BUG before the session\nmine\n")
    assert added(seen(agent)) == ["mine"]
    gated.write("between.py", "BUG between turns\n")
    agent.prompt()
    gated.commit()
    assert seen(agent) == ""


@pytest.mark.parametrize("event", ["prompt", "start", "StopFailure"])
def test_the_baseline_stays_while_a_review_is_owed(gated, event):
    agent = working(gated)
    agent.stop()
    agent.prompt()
    gated.write("app.py", "BUG\n")
    agent.hook(event)
    agent.prompt()
    assert added(seen(agent)) == ["BUG"]


def test_work_after_a_clean_stop_is_still_the_agents(gated):
    agent = working(gated)
    agent.stop()
    agent.edit("app.py", "sent back by another hook\n")
    agent.prompt()
    assert added(seen(agent)) == ["sent back by another hook"]
    agent.stop(background_tasks=[{"id": "1"}])
    gated.write("app.py", "written in the background\n")
    agent.prompt()
    assert added(seen(agent)) == ["written in the background"]


def test_a_baseline_keeps_only_the_hash_of_secret_and_huge_files(gated):
    for name, content in ((".env", "A=1\n"), ("huge.dat", "x" * 2_000_000), ("small.py", "s\n")):
        gated.write(name, content)
    working(gated)
    kept = gated.sql("SELECT path FROM snapshot_files JOIN blobs USING (digest)")
    assert kept == [(b"small.py",)]


def test_the_gate_follows_into_a_worktree_and_out_of_a_removed_one(gated):
    agent = working(gated)
    agent.edit("first.py", "in the main checkout\n")
    agent.cwd = gated.repo / ".worktrees/w"
    gated.git("worktree", "add", "-q", agent.cwd)
    gated.commit({"second.py": "in the worktree\n"}, cwd=agent.cwd)
    assert added(seen(agent)) == ["in the main checkout", "in the worktree"]
    agent.prompt()
    gated.git("merge", "-q", "w")
    gated.git("worktree", "remove", agent.cwd)
    agent.cwd = gated.repo
    agent.edit("third.py", "back again\n")
    assert "third.py" in files(seen(agent))


def test_another_repository_counts_once_the_agent_edits_there(gated):
    agent = working(gated)
    agent.cwd = gated.write(gated.root / "other/theirs.py", "x\n").parent
    gated.commit(cwd=agent.cwd)
    agent.edit("mine.py", "mine\n")
    assert added(seen(agent)) == ["mine"]
