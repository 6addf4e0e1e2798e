"""Two sessions in one checkout."""

import time

import pytest

from support.gating import added, files, seen, working
from support.harness import context


def test_files_that_only_a_neighbour_edited_are_left_out(gated):
    one, other = working(gated), working(gated)
    for name in ("theirs.py", "both.py", "by_shell.py"):
        other.edit(name, "theirs\n")
    one.edit("both.py", "mine\n")
    one.use("Bash", {"command": "sed -i s/a/b/ by_shell.py"})
    gated.write("unclaimed.py", "x\n")
    assert files(seen(one)) == ["both.py", "by_shell.py", "unclaimed.py"]
    one.prompt()
    one.sh("true")
    gated.write("theirs.py", "an old edit of theirs excuses nothing\n")
    assert files(seen(one)) == ["theirs.py"]


@pytest.mark.parametrize("stops", [False, True])
def test_a_neighbours_finished_edit_excuses_nothing_in_its_next_turn(gated, stops):
    one, other = working(gated), working(gated)
    for name in ("a.py", "b.py"):
        other.edit(name, "theirs\n")
    other.stop()
    time.sleep(0.02)  # past the tick of the file system's clock
    gated.write("b.py", "mine\n")
    other.prompt()
    if stops:
        other.stop()
    assert files(seen(one)) == ["b.py"]


def test_a_neighbours_committed_work_excuses_no_later_edit(gated):
    one, other = working(gated), working(gated)
    other.edit("app.py", "theirs\n")
    gated.commit()
    other.stop()
    gated.write("app.py", "theirs\nmine\n")
    assert "mine" in added(seen(one))


def test_a_neighbours_shell_edit_is_not_charged_to_an_agent_that_ran_no_shell(gated):
    one = gated.agent().start()
    one.prompt()
    other = working(gated)
    one.edit("mine.py", "mine\n")
    other.sh("sed -i s/one/BUG/ app.py")
    assert files(seen(one)) == ["mine.py"]
    assert "no-bugs" in context(other.stop())


def test_a_block_says_when_the_finding_may_be_someone_elses(gated):
    one, other = working(gated), working(gated)
    one.edit("mine.py", "mine\n")
    gated.write("unclaimed.py", "BUG\n")
    block = context(one.stop())
    assert "None of your tools named unclaimed.py." in block
    assert gated.json("session", "show", other.id)["name"] in block


def test_a_block_casts_no_doubt_on_the_agents_own_file(gated):
    one, _ = working(gated), working(gated)
    one.edit("mine.py", "BUG\n")
    gated.write("unclaimed.py", "fine\n")
    block = context(one.stop())
    assert "no-bugs" in block
    assert "not yours" not in block
