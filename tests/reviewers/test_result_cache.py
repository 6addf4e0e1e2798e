"""Which results the cache keeps, and whom it serves."""

from concurrent.futures import ThreadPoolExecutor

from support.gating import blocked
from support.harness import context


def test_block_fix_pass_and_a_cached_pass_in_a_second_worktree(gated, agent):
    agent.edit("app.py", "BUG\nNIT\n")
    assert "app.py no-bugs: Remove it." in context(agent.stop())
    agent.edit("app.py", "NIT\n")
    assert agent.stop(stop_hook_active=True) == agent.stop() == {}
    gated.git("worktree", "add", "-q", gated.root / "second")
    other = gated.agent("codex", cwd=gated.root / "second").start()
    other.edit("app.py", "NIT\n")
    assert other.stop() == {}
    assert gated.json("check")["cached"]
    assert len(gated.reviewed()) == 2
    assert gated.reasons() == ["findings", "passed", "unchanged", "passed", "passed"]


def test_another_project_or_reviewer_version_is_not_served(gated):
    gated.git("clone", "-q", gated.repo, gated.root / "clone")
    for where in (gated.repo, gated.root / "clone"):
        gated.write(where / "app.py", "fine\n")
        assert not gated.json("check", cwd=where)["cached"]
    gated.configure(own='version = "2"')
    assert not gated.json("check")["cached"]


def test_waivers_are_never_cached(gated, agent):
    gated.configure('[policy]\non_block_cap = "allow"', review="escalate_after_turns = 1")
    agent.edit("app.py", "BUG\n")
    assert "waived" in agent.stop()["systemMessage"]
    agent.edit("app.py", "BUG\nBUG 2\n")
    assert agent.shell("gate", "waive", "--session", agent.id).returncode == 1
    gated.run("gate", "waive", "--session", agent.id)
    assert agent.stop() == {}
    assert (gated.reasons(), gated.json("cache", "list")) == (["waived", "waived", "unchanged"], [])


def test_two_processes_run_one_review(gated):
    gated.write("app.py", "SLOW\n")
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: gated.json("check")["cached"], range(3)))
    assert (sorted(results), len(gated.reviewed())) == ([False, True, True], 1)


def test_an_edit_during_the_review_is_neither_cached_nor_forgiven(gated, agent):
    agent.edit("app.py", "MEDDLE\n")
    assert agent.stop() == {}
    assert gated.json("cache", "list") == []
    agent.prompt()
    assert blocked(agent.stop())
