"""A verdict reviewer gets only what is worth reading, and nothing twice."""

import pytest

from support.gating import added, working

BODY = "".join(f"value_{n} = compute({n})\n" for n in range(100))


def three_turns(box):
    agent = working(box)
    for name, content in (("a.py", "a = 1\n"), ("b.py", "b = 1\n"), ("a.py", "a = 2\n")):
        agent.prompt()
        agent.write(name, content)
        assert agent.stop() == {}


@pytest.mark.parametrize("reviewer", ["mine", "ruff"])
def test_passes_chain(gated, reviewer):
    gated.configure(reviewers=f'["{reviewer}"]')
    three_turns(gated)
    gated.git("add", "-A")
    assert gated.json("check", "--staged")["cached"]


def test_a_gap_in_the_chain_is_reviewed(gated):
    gated.write("a.py", "BUG of the person's\n")
    agent = working(gated)
    agent.sh("echo fine >> a.py")
    assert agent.stop() == {}
    gated.run("check", code=1)


def test_a_chain_is_not_deeper_than_its_links(gated):
    gated.configure(review="deep_files = 2")
    three_turns(gated)
    assert not gated.json("check")["cached"]


def test_a_dropped_pass_breaks_its_chain(gated):
    three_turns(gated)
    gated.run("cache", "drop", gated.json("cache", "list")[-1]["key"])
    assert not gated.json("check")["cached"]


def test_a_rename_goes_as_a_rename(gated):
    gated.commit({"old/same.py": BODY, "old/edited.py": BODY.upper()})
    gated.git("mv", "old", "new")
    gated.write("new/edited.py", BODY.upper() + "BUG\n")
    assert gated.json("check", code=1)["findings"][0]["file"] == "new/edited.py"
    (diff,) = gated.reviewed()
    assert "rename from old/same.py\nrename to new/same.py\n" in diff
    assert added(diff) == ["BUG"]


@pytest.mark.parametrize(
    ("old", "new"), [("notes.md", "app.sh"), ("notes.md", "AGENTS.md"), ("a.min.js", "a.js")]
)
def test_a_rename_does_not_smuggle_in_what_was_never_read(gated, old, new):
    gated.commit({old: "BUG\n"})
    gated.git("mv", old, new)
    gated.run("check", code=1)


def test_lock_files_are_named_and_uncovered(gated):
    gated.write("web/package-lock.json", "BUG\n")
    assert gated.json("check")["reason"] == "not-covered"
    gated.write("app.py", "fine\n")
    assert gated.json("check")["uncovered"] == ["web/package-lock.json"]
    (diff,) = gated.reviewed()
    assert "web/package-lock.json" in diff


def test_only_the_user_can_add_to_what_is_not_sent(gated):
    gated.write(".gitattributes", "made.py linguist-generated -diff\n")
    gated.write(".reviewstate.toml", '[review]\nunsent_paths = ["made.py"]\n')
    gated.write("made.py", "# @generated\nBUG\n")
    gated.run("check", code=1)
    gated.configure(review='unsent_paths = ["made.py"]')
    assert gated.json("check")["uncovered"] == ["made.py"]


def test_a_large_change_goes_in_parts_that_lose_no_line(gated):
    gated.configure(own="max_bytes = 4000")
    lines = [f"line {n} {'x' * 40}" for n in range(300)]
    gated.write("big.py", "\n".join([*lines, "BUG"]))
    assert gated.json("check", code=1)["findings"][0]["file"] == "big.py"
    assert max(map(len, gated.reviewed())) <= 4000
    assert [line for diff in gated.reviewed() for line in added(diff)] == [*lines, "BUG"]
