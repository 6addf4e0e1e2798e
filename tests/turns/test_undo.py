"""`session undo` takes back one turn and nothing else."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewstate.vcs.merge import transplant

from support import tree
from support.harness import context


def text(box, name="app.py"):
    return (box.repo / name).read_text()


def test_it_keeps_later_edits_head_and_the_index_and_tells_the_agent(repo, coder):
    coder.write("pkg/new.py", "new\n")
    coder.stop()
    repo.commit()
    repo.write("app.py", text(repo).replace("line 2", "the person's"))
    git = repo.git("rev-parse", "HEAD"), (repo.repo / ".git/index").read_bytes()
    assert repo.json("session", "undo", coder.id)["files"] == ["app.py", "pkg/new.py"]
    assert text(repo).startswith("line 0\nline 1\nthe person's\n")
    assert not (repo.repo / "pkg").exists()
    assert (repo.git("rev-parse", "HEAD"), (repo.repo / ".git/index").read_bytes()) == git
    assert "undid your turn 1" in context(coder.prompt())


def test_a_conflict_changes_nothing(repo, coder):
    coder.write("new.py", "new\n")
    coder.stop()
    repo.write("app.py", text(repo).replace("the agent's", "a later"))
    before = tree(repo.repo)
    assert repo.json("session", "undo", coder.id, code=1)["conflicts"] == ["app.py"]
    assert tree(repo.repo) == before


def test_a_link_in_a_directory_that_took_a_files_place_is_a_conflict(repo, coder):
    coder.sh("rm app.py")
    coder.stop()
    (repo.repo / "app.py").mkdir()
    (repo.repo / "app.py/link").symlink_to(repo.bin)
    assert repo.json("session", "undo", coder.id, "--all", code=1)["conflicts"] == ["app.py"]


def test_it_is_refused_while_the_agent_is_busy(repo, coder):
    assert "is working" in repo.run("session", "undo", coder.id, code=1).stderr


def test_an_interrupted_turn_can_be_undone(repo, coder):
    coder.log("user", "[Request interrupted by user]")
    assert repo.json("session", "undo", coder.id)["files"] == ["app.py"]


def test_uncertain_lines_go_only_with_all(repo, coder):
    repo.write("app.py", text(repo).replace("line 2", "saved in mid-turn"))
    coder.stop()
    assert repo.json("session", "undo", coder.id, "--dry-run")["uncertain"] == ["app.py"]
    repo.run("session", "undo", coder.id)
    assert text(repo).startswith("line 0\nline 1\nsaved in mid-turn\n")
    repo.run("session", "undo", coder.id, "--turn", "1", "--all")
    assert repo.git("status", "--short") == ""


def test_an_undo_of_an_undo_says_that_it_puts_the_work_back(repo, coder):
    coder.stop()
    assert "puts that work back" not in repo.run("session", "undo", coder.id).stdout
    said = repo.run("session", "undo", coder.id).stdout
    assert "Undid turn 2, the undo of turn 1, which puts that work back in:" in said


def test_blame_takes_a_range_of_lines(repo, coder):
    coder.stop()
    assert [each["line"] for each in repo.json("blame", "app.py:2-4")] == [2, 3, 4]
    assert repo.json("blame", "app.py:1-999") == repo.json("blame", "app.py")
    assert "end before they begin" in repo.run("blame", "app.py:4-2", code=64).stderr


def test_modes_links_binaries_and_deletions_come_back(repo):
    repo.commit({"gone.py": "gone\n", "image": bytes(range(256)), "dir/file": "x\n"})
    before = tree(repo.repo)
    agent = repo.agent().start()
    agent.prompt()
    agent.sh("rm -r gone.py dir; echo > dir; chmod +x app.py; ln -s app.py link; echo >> image")
    agent.stop()
    after = tree(repo.repo)
    repo.run("session", "undo", agent.id, "--all")
    assert tree(repo.repo) == before
    repo.run("session", "undo", agent.id)
    assert tree(repo.repo) == after


def test_the_agent_is_told_of_a_restored_checkpoint(repo, coder):
    coder.stop()
    number = repo.json("checkpoint", "create", "--session", coder.id)["sequence"]
    repo.run("checkpoint", "restore", number, "--session", coder.id)
    assert f"restored to checkpoint {number}" in context(coder.prompt())


@pytest.mark.parametrize("seed", range(3))
def test_undoing_any_turn_keeps_all_other_edits_and_can_be_undone(repo, seed):
    """Each step rewrites or adds to a slot of its own, so the file without any step is known."""
    chance = random.Random(seed)
    slots = [f"slot {n}\n" for n in range(12)]
    repo.commit({"app.py": "".join(slots)})
    agents = [repo.agent().start(), repo.agent().start()]
    steps, numbers = [], dict.fromkeys(agents, 0)
    for slot in chance.sample(slots, 7):
        new = chance.choice([f"new {slot}", f"{slot}after {slot}", ""])
        agent = chance.choice([*agents, None])
        if agent is None:
            repo.write("app.py", text(repo).replace(slot, new))
        else:
            agent.prompt()
            agent.replace("app.py", slot, new)
            while context(agent.stop()):
                pass
            numbers[agent] += 1
        steps.append((slot, new, agent, numbers.get(agent)))
    whole = text(repo)
    for undone in (step for step in steps if step[2]):
        kept = {slot: new for slot, new, *_ in steps if slot != undone[0]}
        repo.run("session", "undo", undone[2].id, "--turn", undone[3])
        assert sorted(text(repo).splitlines()) == sorted(
            "".join(kept.get(s, s) for s in slots).splitlines()
        )
        repo.run("session", "undo", undone[2].id)
        assert text(repo) == whole


@given(st.lists(st.tuples(st.sampled_from("ao-"), st.sampled_from(["drop", "change", "add"]))))
def test_an_edit_that_fits_takes_back_only_its_own_lines(plan):
    def version(authors):
        lines = []
        for number, (author, kind) in enumerate(plan):
            old, new = b"old %d\n" % number, b"new %d\n" % number
            made = {"drop": [], "change": [new], "add": [old, new]}[kind]
            lines += [*(made if author in authors else [old]), b"fixed %d\n" % number]
        return lines

    assert transplant(version("a"), version(""), version("ao")) == (version("o"), True)
