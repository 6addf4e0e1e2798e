"""Restoring a repository's checkpoint."""

import os
import shutil
import time

import pytest
from checkpoint_support import take_checkpoint

import reviewstate
from reviewstate.util import limits

from support import tree
from support.harness import PYTHON

S = ("--session", "s")


@pytest.fixture
def moved_on(repo):
    """After checkpoint 1 came a commit, other ignore rules, and ignored files."""
    repo.write("old.log", "ignored then")
    repo.run("checkpoint", "create", *S, "--label", "good")
    repo.commit({"app.py": "two\n", "later.py": "x\n"})
    repo.write(".gitignore", "app.py\nbuild/\n")
    for name in ("build/out", "node_modules/m.js"):
        repo.write(name, "kept")
    return repo


def test_the_diff_of_a_checkpoint_is_what_restoring_would_do(moved_on):
    assert "-two\n+one\n" in moved_on.run("checkpoint", "diff", 1, *S).stdout


def test_restore_leaves_ignored_files(moved_on):
    moved_on.run("checkpoint", "restore", 1, *S)
    assert sorted(tree(moved_on.repo)) == [
        ".gitignore",
        "app.py",
        "build/out",
        "node_modules/m.js",
        "old.log",
    ]


def test_diff_and_restore_leave_the_index_and_head(moved_on):
    before = tree(moved_on.repo / ".git")
    moved_on.run("checkpoint", "diff", 1, *S)
    moved_on.run("checkpoint", "restore", 1, *S)
    assert tree(moved_on.repo / ".git") == before


def test_restore_is_recorded_in_the_session(moved_on):
    undo = moved_on.json("checkpoint", "restore", 1, *S)["undo"]
    assert moved_on.json("session", "show", "s")["state"] == "editing"
    assert [e["sequence"] for e in moved_on.json("chat", "show", *S)] == [1, undo, undo + 1]


def test_undo_brings_the_later_work_back(moved_on):
    undo = moved_on.json("checkpoint", "restore", 1, *S)["undo"]
    moved_on.run("checkpoint", "restore", undo, *S)
    assert (moved_on.repo / "build/out").exists()
    assert (moved_on.repo / "app.py").read_text() == "two\n"


def test_converted_line_endings_come_back_as_they_were(repo):
    repo.commit({".gitattributes": "* text eol=crlf\n", "app.py": "one\r\n"})
    repo.run("checkpoint", "create", *S)
    repo.write("app.py", "two")
    repo.run("checkpoint", "restore", 1, *S)
    assert (repo.repo / "app.py").read_bytes() == b"one\r\n"


@pytest.mark.parametrize(
    "obstacle", ["commit gone", "ignored file", "ignored symlink", "busy agent"]
)
def test_a_restore_that_cannot_finish_touches_nothing(repo, monkeypatch, obstacle):
    monkeypatch.setattr(limits, "UNPUBLISHED_FILES", 0)
    repo.write("dir/file", "x")
    with reviewstate.open(repo.db) as store:
        take_checkpoint(store, "s", "", None)
    repo.write("later.py", "x")
    shutil.rmtree(repo.repo / "dir")
    if obstacle == "commit gone":
        repo.git("commit", "-q", "--amend", "-m", "rewritten")
        repo.git("reflog", "expire", "--expire=now", "--all")
        repo.git("gc", "-q", "--prune=now")
    elif obstacle == "ignored file":
        repo.write("dir/file/precious.log", "x")
    elif obstacle == "ignored symlink":
        repo.write(".gitignore", "dir\n")
        (repo.repo / "dir").symlink_to(repo.bin)
    else:
        repo.agent().start().prompt()
    before = tree(repo.repo)
    repo.run("checkpoint", "restore", 1, *S, code=1 if obstacle == "busy agent" else 74)
    assert tree(repo.repo) == before
    assert tree(repo.bin) == {}
    assert len(repo.json("checkpoint", "list", *S)) == 1
    if obstacle == "busy agent":
        repo.run("checkpoint", "restore", 1, *S, "--force")


INTERRUPTED = """
import os, sys
left, replace = 5, os.replace
def dying(*names):
    global left
    left -= 1
    replace(*names) if left else os.kill(os.getpid(), 9)
os.replace = dying
from reviewstate.__main__ import main
main()
"""


@pytest.mark.parametrize("again", [True, False])
def test_an_interrupted_restore_can_be_run_again_or_undone(repo, again):
    trees = []
    for version in ("old", "new"):
        for n in range(10):
            repo.write(f"dir/{n}", version)
        repo.write(version, "only here")
        trees.append(tree(repo.repo))
        if version == "old":
            repo.run("checkpoint", "create", *S)
    assert (
        repo.spawn("checkpoint", "restore", 1, *S, program=[PYTHON, "-c", INTERRUPTED]).wait() == -9
    )
    assert tree(repo.repo) not in trees
    repo.run("checkpoint", "restore", 1 if again else 2, *S)
    assert tree(repo.repo) == trees[0 if again else 1]


def test_restoring_twice_spares_what_was_ignored_and_a_directorys_mode(repo):
    repo.write("private/key", "k").parent.chmod(0o700)
    repo.run("checkpoint", "create", *S)
    repo.write(".gitignore", ".env\n")
    repo.write(".env", "precious")
    (repo.repo / "private/key").rename(repo.repo / "private/moved")
    for _ in range(2):
        repo.run("checkpoint", "restore", 1, *S)
    assert (repo.repo / ".env").exists()
    assert (repo.repo / "private").stat().st_mode & 0o777 == 0o700


def test_new_work_in_a_directory_that_was_once_ignored_is_rolled_back(repo):
    repo.run("checkpoint", "create", *S)
    repo.write(".gitignore", "gen/\n")
    repo.write("gen/out", "ignored then")
    repo.run("checkpoint", "restore", 1, *S)
    later = time.time() + 1  # file times come from a coarser clock than ours
    os.utime(repo.write("gen/new.py", "later"), (later, later))
    repo.run("checkpoint", "restore", 1, *S)
    assert list(tree(repo.repo / "gen")) == ["out"]
