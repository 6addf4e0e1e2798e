"""An agent's work is reviewed, or stays open and is shown."""

import json
import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from support.gating import added, blocked, files, hand_over, result_of, seen, working
from support.harness import context


def shown(box):
    """The files of the open changes, which `status` must know of too."""
    changes = box.json("gate", "show")
    assert {c["session"] for c in changes} <= {b["session"] for b in box.json("status")["blocked"]}
    return [name for change in changes for name in change["files"]]


@pytest.fixture
def rejected(gated, agent):
    """A session that was blocked, and then ended."""
    agent.write("new.py", "fine = 1\nBUG = 2\n")
    assert blocked(agent.stop())
    agent.hook("end", reason="clear")
    return agent


@pytest.mark.parametrize("after", ["true", "git worktree remove ../w"])
def test_a_commit_in_a_worktree_that_it_has_left(gated, agent, after):
    agent.sh("git worktree add ../w && cd ../w && echo BUG > w.py && git add . && git commit -m w")
    agent.sh(after)
    assert "w.py" in agent.stop()["systemMessage"]
    assert shown(gated) == ["w.py"]
    agent.prompt()
    agent.sh("git merge w")
    assert blocked(agent.stop())


def test_the_work_of_a_killed_agent_is_open_for_the_next(gated, agent):
    agent.write("new.py", "BUG\n")
    agent.kill()
    successor = gated.agent(session="next")
    assert "new.py" in context(successor.hook("start"))
    assert shown(gated) == ["new.py"]
    successor.prompt()
    successor.write("other.py", "fine = 1\n")
    assert not blocked(successor.stop())


def test_an_edit_in_a_checkout_that_it_never_enters(gated, agent):
    gated.git("worktree", "add", "-q", gated.root / "w")
    agent.write(gated.root / "w/new.py", "BUG\n")
    assert blocked(agent.stop())


def test_its_work_is_its_own_when_it_comes_back_squashed(gated, upstream, agent):
    agent.sh("git switch -c fix && echo mine > fix.py && git add . && git commit -m fix")
    agent.sh("git push origin fix")
    agent.sh("cd ../theirs && git fetch && git merge --squash origin/fix && git commit -m squashed")
    agent.sh("cd ../theirs && git push origin main :fix")
    assert agent.sh("git switch main && git branch -D fix && git pull --prune")
    assert added(seen(agent)) == ["mine"]


def test_the_next_agent_is_told_and_not_blocked_though_it_commits_the_line(gated, rejected):
    next_agent = gated.agent()
    assert "new.py no-bugs" in context(next_agent.hook("start", source="clear"))
    assert next_agent.prompt() == {}
    next_agent.sh("git add -A && git commit -m all")
    assert next_agent.stop() == {}
    assert shown(gated) == ["new.py"]


def test_switching_branch_does_not_close_it(gated, rejected):
    gated.git("switch", "-qc", "side")
    gated.commit()
    gated.git("switch", "-q", "main")
    working(gated).stop()
    assert [change["files"] for change in gated.json("gate", "show")] == [["new.py"]]


@pytest.mark.parametrize("how", ["fixed", "gone", "dismissed", "waived"])
def test_how_it_closes(gated, rejected, how):
    (finding,) = gated.json("gate", "show")[0]["findings"]
    if how == "fixed":
        gated.write("new.py", "fine = 1\n")
    elif how == "gone":
        (gated.repo / "new.py").unlink()
    elif how == "dismissed":
        gated.run("ledger", "dismiss", finding["fingerprint"], "--reason", "intended")
    else:
        gated.run("gate", "waive", "--session", rejected.id)
    assert gated.json("gate", "show") == gated.json("status")["blocked"] == []


def test_work_that_was_interrupted_is_open_until_a_check_passes_it(gated, agent):
    agent.write("new.py", "fine\n")
    agent.hook("end", reason="exit")
    assert shown(gated) == ["new.py"]
    gated.run("check")
    assert shown(gated) == []


@pytest.mark.parametrize("rejected_first", [False, True])
def test_a_staged_version_that_only_the_working_file_improves_on(gated, agent, rejected_first):
    agent.write("app.py", "BUG\n")
    agent.sh("git add app.py")
    if rejected_first:
        assert blocked(agent.stop())
    agent.write("app.py", "fixed\n")
    assert "staged or committed" in context(agent.stop())
    agent.sh("git add app.py")
    assert agent.stop() == {}


def test_its_own_stash_is_open_and_is_reviewed_when_it_is_popped(gated, agent):
    agent.sh("echo BUG >> app.py && git stash")
    assert "a stash" in agent.stop()["systemMessage"]
    agent.prompt()
    agent.sh("git stash pop")
    assert blocked(agent.stop())


def test_a_turn_whose_hooks_failed_even_after_doctor_has_moved_the_log(gated, agent):
    agent.stop()
    agent.transcript = gated.root / "unseen.jsonl"
    with closing(sqlite3.connect(gated.db, isolation_level=None)) as shell:
        shell.execute("BEGIN IMMEDIATE")
        gated.write("app.py", "BUG\n")
        agent.hook("stop", stop_hook_active=True)
    gated.run("doctor", "--fix", code=None)
    agent.prompt()
    assert "no-bugs" in context(agent.stop())


def test_a_left_branch_in_a_repository_with_no_reflog_files(gated):
    gated.git("config", "core.logAllRefUpdates", "false")
    shutil.rmtree(gated.repo / ".git/logs")
    agent = working(gated)
    agent.sh("git switch -c side && echo BUG > s.py && git add . && git commit -m s")
    agent.sh("git switch main")
    assert "s.py" in agent.stop()["systemMessage"]


def test_a_huge_log_is_named_once_and_the_rest_is_reviewed(gated, agent):
    log = gated.write("server.out", "")
    for size, content in ((70, "BUG\n"), (71, "fixed\n")):
        os.truncate(log, size * 2**20)
        agent.write("app.py", content)
        output = agent.stop()
        assert blocked(output) == (size == 70)
        assert ("server.out" in output.get("systemMessage", "")) == (size == 70)


def test_a_pull_outside_the_cone_of_a_sparse_partial_clone(gated):
    gated.commit({"inside/a.py": "a\n", "outside/b.py": "b\n"})
    gated.git("config", "uploadpack.allowFilter", "true")
    clone = gated.root / "clone"
    gated.git("clone", "-q", "--filter=blob:none", "--sparse", f"file://{gated.repo}", clone)
    gated.git("sparse-checkout", "set", "inside", cwd=clone)
    agent = working(gated, cwd=clone)
    gated.commit({"outside/b.py": "BUG\n"})
    assert agent.sh("git pull")
    agent.write("inside/a.py", "mine\n")
    assert files(seen(agent)) == ["inside/a.py"]


def test_check_against_a_base_in_a_blobless_clone(gated):
    gated.commit({"app.py": "BUG\n"})
    gated.git("config", "uploadpack.allowFilter", "true")
    gated.git("clone", "-q", "--filter=blob:none", f"file://{gated.repo}", gated.root / "clone")
    assert gated.json("check", "--base", "HEAD~1", cwd=gated.root / "clone", code=1)["findings"]


def test_a_start_directory_with_too_many_files(gated):
    folder = gated.root / "many"
    first = gated.write(folder / "first", "text\n")
    for number in range(20_000):  # a link is quicker to make than a file
        os.link(first, f"{folder}/{number}")
    agent = working(gated, cwd=folder)
    agent.sh("echo BUG > new.py")
    assert "new.py" in context(agent.stop())


def test_a_repository_below_a_plain_directory_is_a_repository(gated):
    gated.write(gated.root / "projects/shop/old.py", "BUG\n")
    gated.commit(cwd=gated.root / "projects/shop")
    agent = working(gated, cwd=gated.root / "projects")
    agent.sh("echo mine >> shop/old.py")
    assert added(seen(agent)) == ["mine"]


def test_jujutsu_and_the_finder_make_no_change(gated, agent):
    gated.write(".jj/repo/op_heads", "BUG\n")
    gated.write("sub/.DS_Store", "BUG\n")
    assert seen(agent) == ""


def fail_a_check(box, *command):
    """Leave an open change behind, which an exit-code check has rejected."""
    words = json.dumps(["sh", "-c", *command])
    box.configure(f'[reviewers.it]\ncommand = {words}\nformat = "exit-code"', reviewers='["it"]')
    agent = working(box)
    agent.write("app.py", "BUG\nmore\n")
    assert blocked(agent.stop())
    agent.hook("end", reason="exit")


@pytest.mark.parametrize("where", ["not staged", "stashed", "not given"])
def test_a_check_that_did_not_see_it_does_not_close_it(gated, where):
    if where == "not given":
        fail_a_check(gated, '! grep BUG "$@"', "sh", "{files}")
        gated.commit()
    else:
        fail_a_check(gated, "! grep BUG *.py")
    if where == "stashed":
        gated.git("stash")
    gated.write("other.py", "fine\n")
    gated.git("add", "other.py")
    options = ["--staged"] if where == "not staged" else []
    assert gated.json("check", *options)["reason"] == "passed"
    assert [change["files"] for change in gated.json("gate", "show")] == [["app.py"]]


def test_a_check_of_the_whole_project_closes_what_had_failed_it(gated):
    fail_a_check(gated, "! grep BUG app.py || test -f needed.py")
    gated.commit()
    gated.write("needed.py", "fine\n")
    gated.run("check")
    assert shown(gated) == []


def test_a_check_with_fewer_reviewers_does_not_close_it(gated, agent):
    agent.write("new.py", "BUG = 2\n")
    assert blocked(agent.stop())
    agent.hook("end", reason="exit")
    assert gated.json("check", "--reviewer", "ruff")["reason"] == "passed"
    assert shown(gated) == ["new.py"]


def talk(agent):
    agent.prompt("What now?")
    return agent.stop()


@pytest.mark.parametrize("times", [1, 2])
def test_rejected_work_that_comes_back_after_another_turn_is_open_again(gated, agent, times):
    agent.write("new.py", "BUG\n")
    hand_over(agent)
    for _ in range(times):
        gated.run("session", "undo", agent.id)
        assert talk(agent) == {}
        assert shown(gated) == []
        assert "open again" in gated.run("session", "undo", agent.id).stderr
        assert shown(gated) == ["new.py"]
    assert result_of(agent) == "handed-over"
    assert "stays open for you" in talk(agent)["systemMessage"]


def test_rejected_work_is_open_again_after_an_undo_of_several_turns(gated, agent):
    agent.write("new.py", "BUG\n")
    hand_over(agent)
    talk(agent)
    gated.run("session", "undo", agent.id)
    talk(agent)
    gated.run("session", "undo", agent.id, "--since-turn", 2)
    assert shown(gated) == ["new.py"]


def test_a_later_pass_of_other_work_does_not_excuse_rejected_work_that_comes_back(gated, agent):
    agent.write("new.py", "BUG\n")
    hand_over(agent)
    undo = gated.json("session", "undo", agent.id)["undo"]
    assert "Nothing was waived" in gated.run("gate", "waive", agent.id).stdout
    agent.prompt("Something else.")
    agent.write("other.py", "fine\n")
    assert agent.stop() == {}
    gated.run("session", "undo", agent.id, "--turn", undo)
    assert shown(gated) == ["new.py"]


@pytest.mark.parametrize("accepted", ["passed", "waived", "waived after a redo"])
def test_accepted_work_that_comes_back_is_not_open(gated, agent, accepted):
    if accepted == "passed":
        agent.write("new.py", "fine\n")
        agent.stop()
    else:
        agent.write("new.py", "BUG\n")
        hand_over(agent)
        for _ in range(2 if "redo" in accepted else 0):
            gated.run("session", "undo", agent.id)
        gated.run("gate", "waive", agent.id)
    gated.run("session", "undo", agent.id)
    talk(agent)
    assert gated.run("session", "undo", agent.id).stderr == ""
    assert shown(gated) == []


def test_a_waiver_of_a_session_with_nothing_open_leaves_its_pass_standing(gated, agent):
    agent.write("new.py", "fine\n")
    agent.stop()
    assert "Nothing was waived" in gated.run("gate", "waive", "last").stdout
    assert result_of(agent) == "passed"


def test_an_undo_ends_the_hand_over_and_undoing_that_opens_the_change_again(gated, agent):
    agent.write("new.py", "BUG\n")
    hand_over(agent)
    gated.run("session", "undo", agent.id)
    assert gated.json("session", "list", "--state", "blocked") == shown(gated) == []
    assert result_of(agent) == "unchanged"
    gated.run("session", "undo", agent.id)
    assert shown(gated) == ["new.py"]
