"""The agent's commits count; what git only brought in does not."""

import shutil

import pytest

from support.gating import added, files, on_side, seen, working


@pytest.mark.parametrize("how", ["--rebase", "--no-rebase"])
@pytest.mark.parametrize("earlier", [False, True])
def test_a_pull_is_left_out_but_own_commits_count_even_when_pushed(gated, upstream, how, earlier):
    if earlier:
        upstream = upstream.replace("line 15", "the person's unpushed work")
        gated.commit({"shared.py": upstream, "earlier.py": "x\n"})
    agent = working(gated)
    gated.commit({"shared.py": upstream + "mine\n"})
    gated.git("pull", "-q", "--no-edit", how)
    gated.git("push", "-q")
    diff = seen(agent)
    assert (files(diff), added(diff)) == (["shared.py"], ["mine"])


def test_a_fast_forward_alone_is_no_change(gated, upstream):
    agent = working(gated)
    gated.git("pull", "-q")
    assert seen(agent) == ""


def test_a_branch_switch_is_left_out(gated):
    gated.git("switch", "-qc", "other")
    gated.commit({"other.py": "BUG\n"})
    gated.git("switch", "-q", "main")
    gated.commit({"main.py": "m\n"})
    agent = working(gated)
    gated.git("switch", "-q", "other")
    gated.commit({"other.py": "BUG\nmine\n"})
    diff = seen(agent)
    assert (files(diff), added(diff)) == (["other.py"], ["mine"])


@pytest.mark.parametrize("how", ["amend", "side branch", "no reflog", "plumbing"])
def test_own_work_cannot_pass_for_a_pull(gated, upstream, how):
    if how == "no reflog":
        gated.git("config", "core.logAllRefUpdates", "false")
        shutil.rmtree(gated.repo / ".git/logs")
    agent = working(gated)
    gated.git("switch", "-qc", "side")
    gated.write("app.py", "mine\n")
    gated.git("add", "-A")
    if how == "plumbing":
        gated.git(
            "reset",
            "-q",
            gated.git("commit-tree", "-p", "HEAD", "-m", "x", gated.git("write-tree")),
        )
    else:
        gated.git("commit", "-qm", "x", *(["--amend"] if how == "amend" else []))
    gated.git("push", "-q", "origin", "side")
    gated.git("fetch", "-q")
    gated.git("switch", "-q", "--detach", "origin/side")
    assert added(seen(agent)) == ["mine"]


@pytest.mark.parametrize("then", ["kept", "pushed", "dropped", "squashed", "rewritten"])
def test_the_person_is_told_of_commits_on_a_branch_that_was_left(gated, upstream, then):
    agent = working(gated)
    on_side(gated, {"side.py": "mine\n"}, "-c")
    if then == "pushed":
        gated.git("push", "-q", "origin", "side")
    if then in ("pushed", "dropped"):
        gated.git("branch", "-qD", "side")
    if then == "squashed":
        gated.git("merge", "-q", "--squash", "side")
        gated.commit({"side.py": "mine\nimproved\n"})
    if then == "rewritten":  # the branch still has a line that no reviewer saw
        gated.commit({"side.py": "another\n"})
    output = agent.stop()
    assert list(output) == ([] if then in ("dropped", "squashed") else ["systemMessage"])
    assert all("side were not reviewed" in notice for notice in output.values())


def test_a_commit_left_on_a_side_branch_counts_when_it_comes_back(gated):
    agent = working(gated)
    on_side(gated, {"side.py": "mine\n"}, "-c")
    assert seen(agent) == ""
    agent.prompt()
    gated.git("merge", "-q", "side")
    assert added(seen(agent)) == ["mine"]


def test_undoing_a_commit_or_stopping_in_a_conflict_is_no_change(gated):
    on_side(gated, {"app.py": "\0\1"}, "-c")
    gated.commit({"app.py": "BUG\n"})
    gated.commit({"app.py": "fixed\n"})
    agent = working(gated)
    with pytest.raises(AssertionError):
        gated.git("cherry-pick", "side")
    agent.stop()
    gated.git("reset", "-q", "HEAD~1")
    agent.stop()
    assert gated.reasons() == ["unchanged", "unchanged"]


def test_the_persons_branches_and_work_that_has_passed_are_not_charged_again(gated):
    gated.commit({"app.py": "BUG on main\n"})
    on_side(gated, {"earlier.py": "BUG\n"}, "-c")
    agent = working(gated)
    gated.git("switch", "-qc", "fix")
    agent.edit("app.py", "fixed\n")
    agent.edit("new.py", "new\n")
    agent.stop()
    agent.prompt()
    gated.commit()
    gated.git("switch", "-q", "main")
    assert agent.stop() == {}
    on_side(gated, {"between.py": "BUG\n"})
    agent.prompt()
    assert agent.stop() == {}
    assert gated.reasons() == ["passed", "unchanged", "unchanged"]


@pytest.mark.parametrize("how", [["add", "-A"], ["commit", "-qam", "x"]])
def test_what_is_staged_or_committed_counts_when_the_disk_is_as_it_was(gated, how):
    agent, before = working(gated), (gated.repo / "app.py").read_text()
    gated.write("app.py", before + "BUG\n")
    gated.git(*how)
    gated.write("app.py", before)
    assert "staged or committed" in agent.stop()["reason"]
    gated.git("add", "-A")
    assert agent.stop() == {}


def test_a_pull_that_stopped_before_its_commit(gated, upstream):
    agent = working(gated)
    gated.commit({"app.py": "mine\n"})
    gated.git("pull", "-q", "--no-rebase", "--no-commit")
    assert files(seen(agent)) == ["app.py"]
