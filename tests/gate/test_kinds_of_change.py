"""What counts as a change."""

import os
import shutil

import pytest

from support.gating import added, files, seen, working


def test_every_kind_of_change_is_seen(gated):
    gated.commit({"gone.py": "x\n", "mode.sh": "x\n", "sub/keep.py": ""})
    agent = working(gated, cwd=gated.repo / "sub")
    gated.commit({"committed.py": "c\n"})
    gated.write("staged.py", "s\n")
    gated.git("add", "staged.py")
    (gated.repo / "gone.py").unlink()
    (gated.repo / "mode.sh").chmod(0o755)
    (gated.repo / "link").symlink_to("/etc/passwd")
    gated.write("image.bin", bytes(range(256)))
    gated.write('odd "*name\n.py', "o\n")
    gated.write(os.fsdecode(b"latin\xe9.py"), "l\n")
    gated.write("ignored.log", "i\n")
    gated.write(".claude/state.json", "{}")
    os.mkfifo(gated.repo / "pipe")
    index = (gated.repo / ".git/index").read_bytes()
    diff = seen(agent)
    assert files(diff) == [
        "committed.py",
        "gone.py",
        "image.bin",
        "latin\\351.py",
        "link",
        "mode.sh",
        "odd \\042*name\\012.py",
        "staged.py",
    ]
    assert "+/etc/passwd" in diff
    assert "root:" not in diff
    assert "new mode 100755" in diff
    assert (gated.repo / ".git/index").read_bytes() == index


def test_documentation_alone_needs_no_review(gated):
    agent = working(gated)
    agent.edit("README.md", "BUG\n")
    assert (seen(agent), gated.reasons()) == ("", ["not-needed"])


def test_a_submodule(gated):
    library = gated.write(gated.root / "library/lib.py", "old\n").parent
    gated.commit(cwd=library)
    gated.git("submodule", "add", "-q", library, "vendor")
    gated.commit()
    agent = working(gated)
    agent.edit("vendor/lib.py", "old\nedited\n")
    assert added(seen(agent)) == ["edited"]
    gated.commit({"new.py": "committed\n"}, cwd=gated.repo / "vendor")
    gated.commit()
    assert files(seen(agent)) == ["vendor", "vendor/new.py"]


@pytest.mark.parametrize("git", [True, False])
def test_no_commit_yet_or_no_git_at_all(gated, git):
    place = gated.write(gated.root / "new/old.py", "before\n").parent
    gated.write(place / "untouched.py", "BUG\n")
    if git:
        gated.git("init", "-q", cwd=place)
    agent = working(gated, cwd=place)
    agent.edit("old.py", "before\nafter\n")
    assert added(seen(agent)) == (["after"] if git else ["before", "after"])


def test_a_directory_replaced_by_a_symlink_is_not_followed(gated):
    gated.commit({"dir/file.py": "inside\n"})
    outside = gated.write(gated.root / "outside/file.py", "PRIVATE\n").parent
    agent = working(gated)
    shutil.rmtree(gated.repo / "dir")
    (gated.repo / "dir").symlink_to(outside)
    assert added(seen(agent)) == [str(outside)]


def test_a_file_that_becomes_ignored_is_not_sent(gated):
    gated.write("local.cfg", "the person's\n")
    agent = working(gated)
    agent.edit(".gitignore", "local.cfg\n")
    assert files(seen(agent)) == [".gitignore"]
