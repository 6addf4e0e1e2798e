"""The agent is never charged for what someone else wrote."""

import pytest

from support.gating import added, blocked, seen, working
from support.harness import context

LINES = "".join(f"line {n}\n" for n in range(30))


@pytest.fixture
def feature(gated):
    """A colleague's branch of two commits, and a later commit on main."""
    gated.commit({"shared.py": LINES})
    gated.git("switch", "-qc", "feature")
    gated.commit({"shared.py": "BUG one\n" + LINES, "theirs.py": "BUG\n"})
    gated.commit({"shared.py": "BUG two\n" + LINES, "app.py": "one = 1\n"})
    gated.git("switch", "-q", "main")
    gated.commit({"shared.py": LINES.replace("line 15", "BUG on main")})


def test_the_persons_edits_before_the_first_prompt(gated):
    agent = gated.agent().start()
    gated.write("app.py", "BUG\n")
    agent.prompt()
    agent.sh("echo mine >> app.py")
    assert added(seen(agent)) == ["mine"]


def test_the_persons_edits_in_a_turn_that_only_read(gated):
    agent = gated.agent().start()
    agent.prompt()
    agent.use("Read", {"file_path": "app.py"})
    gated.write("app.py", "BUG\n")
    assert seen(agent) == ""
    agent.prompt()
    agent.sh("true")
    assert seen(agent) == ""


@pytest.mark.parametrize(
    "command",
    [
        "git cherry-pick feature~1",
        "git cherry-pick main..feature",
        "git cherry-pick -n feature~1",
        "git merge --squash feature",
        "git merge --squash feature && git commit -m squashed",
        "git merge --no-edit feature",
        "git switch feature && git rebase main",
        "git checkout feature -- theirs.py",
    ],
)
def test_what_git_only_brought(gated, feature, command):
    agent = working(gated)
    assert agent.sh(command)
    agent.sh("echo mine >> shared.py")
    assert added(seen(agent)) == ["mine"]


@pytest.mark.parametrize("how", ["--rebase", "--no-rebase"])
def test_a_conflict_that_it_stops_to_ask_about(gated, upstream, how):
    gated.commit({"shared.py": "BUG of the person's\n" + upstream})
    agent = working(gated)
    assert not agent.sh(f"git pull {how}")
    assert seen(agent) == ""
    agent.prompt("Keep both.")
    lines = (gated.repo / "shared.py").read_text().splitlines(keepends=True)
    agent.write("shared.py", "mine\n" + "".join(line for line in lines if line[0] not in "<=>"))
    assert added(seen(agent)) == ["mine"]


@pytest.mark.parametrize("untracked", ["", "-u"])
def test_the_persons_work_stashed_in_one_turn_and_popped_in_a_later(gated, untracked):
    gated.write("app.py", "one = 1\nBUG\ntwo = 2\n")
    gated.write("new.py", "BUG\n")
    agent = working(gated)
    agent.sh(f"git stash {untracked}")
    assert agent.stop() == {}
    agent.prompt()
    agent.sh("git stash pop")
    assert agent.stop() == {}
    assert gated.reviewed() == []


def test_a_rename_in_letter_case_alone(gated):
    gated.commit({"old.py": "BUG\n"})
    agent = working(gated)
    agent.sh("git mv old.py Old.py")
    assert seen(agent) == ""


@pytest.mark.parametrize("other_stops", [False, True])
@pytest.mark.parametrize("tool", ["Edit", "Write"])
def test_another_agents_line_in_a_shared_file(gated, other_stops, tool):
    one, other = working(gated), working(gated)
    other.replace("app.py", "one = 1", "one = 1\nBUG = 'theirs'")
    if other_stops:
        other.stop()
    if tool == "Edit":
        one.replace("app.py", "two = 2", "mine = 3\ntwo = 2")
    else:
        one.write("app.py", "one = 1\nBUG = 'theirs'\nmine = 3\ntwo = 2\n")
    assert added(seen(one)) == ["mine = 3"]


@pytest.mark.parametrize("removed", [False, True])
def test_commits_in_the_new_worktree_of_another_agent(gated, agent, removed):
    agent.sh("git worktree list")
    gated.git("worktree", "add", "-q", gated.root / "w")
    other = working(gated, cwd=gated.root / "w")
    other.sh("echo theirs > new.py && git add . && git commit -m theirs")
    if removed:
        other.stop()
        gated.git("worktree", "remove", other.cwd)
    assert agent.stop() == {}


@pytest.mark.parametrize("command", ["git revert --no-edit HEAD", "git checkout HEAD~1 -- app.py"])
def test_reviving_an_old_version_is_the_agents_change(gated, command):
    gated.commit({"app.py": "BUG\n"})
    gated.commit({"app.py": "fixed\n"})
    agent = working(gated)
    agent.sh(command)
    assert blocked(agent.stop())


def test_two_agents_in_one_file_are_each_told_once(gated):
    first, second = working(gated), working(gated, host="claude")
    first.replace("app.py", "one = 1", "one = 11")
    assert first.stop() == {}
    second.replace("app.py", "two = 2", "two = 22")
    assert "claude-repo-1, another agent" in context(second.stop())
    assert second.stop() == {}
    assert "claude-repo-2, another agent" in context(first.prompt())
    first.replace("app.py", "one = 11", "one = 111")
    assert first.stop() == {}
    assert second.prompt() == {}
