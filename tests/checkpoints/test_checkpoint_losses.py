"""Checkpoints beside automatic ones, on a Mac's disk, in sparse clones and with large files."""

import os
import shutil

import pytest
from checkpoint_support import restore_checkpoint, take_checkpoint

from reviewstate.checkpoints.take import take_automatically
from reviewstate.util import limits
from reviewstate.util.errors import InputError

from support import tree

SESSION = ("--session", "s")


def checkpoint(box):
    if not box.json("session", "list"):
        box.run("session", "create", "--id", "s")
    return box.json("checkpoint", "create", *SESSION)["sequence"]


def restore(box, number):
    return box.json("checkpoint", "restore", number, *SESSION)


@pytest.mark.parametrize("asked_for", [1, 24])
def test_automatic_checkpoints_never_displace_one_that_was_asked_for(box, store, asked_for):
    box.commit()
    checkpoint(box)
    for n in range(asked_for):
        take_checkpoint(store, "s", f"mine {n}", None)
    before = box.json("checkpoint", "list", *SESSION)
    for n in range(26):
        box.write("app.py", str(n))
        take_automatically(store, "s", first_only=False)
    after = box.json("checkpoint", "list", *SESSION)
    assert after[: len(before)] == before
    assert len(after) == 24 + asked_for


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize(("old", "new"), [("src/till.py", "src/Till.py"), ("src", "Src")])
def test_restore_after_a_rename_of_only_the_letter_case(mac, old, new, committed):
    mac.commit({"src/till.py": "open\n"})
    before, number = tree(mac.repo), checkpoint(mac)
    mac.git("mv", old, "between")
    mac.git("mv", "between", new)
    if committed:
        mac.commit()
    renamed = tree(mac.repo)
    undo = restore(mac, number)["undo"]
    assert tree(mac.repo) == before
    restore(mac, undo)
    assert tree(mac.repo) == renamed


@pytest.fixture(params=["whole", "partial"])
def sparse(box, request):
    origin = box.root / "origin"
    origin.mkdir()
    names = ("near/a.py", "far/b.py", "far/.gitattributes")
    box.commit({name: f"# {name}\n" for name in names}, cwd=origin)
    box.git("config", "uploadpack.allowFilter", "true", cwd=origin)
    options = ["--filter=blob:none"] if request.param == "partial" else []
    box.git("clone", "-q", "--sparse", *options, f"file://{origin}", box.repo)
    box.git("sparse-checkout", "set", "near")
    return box


def test_restore_keeps_what_a_wider_sparse_checkout_brought(sparse):
    number = checkpoint(sparse)
    sparse.git("sparse-checkout", "add", "far")
    before = tree(sparse.repo)
    sparse.write("near/a.py", "changed\n")
    restore(sparse, number)
    assert tree(sparse.repo) == before


def test_restore_brings_nothing_from_outside_a_sparse_checkout(sparse):
    before, number = tree(sparse.repo), checkpoint(sparse)
    sparse.commit({"far/b.py": "new\n", "near/a.py": "new\n"}, cwd=sparse.root / "origin")
    sparse.git("pull", "-q")
    restore(sparse, number)
    assert tree(sparse.repo) == before


@pytest.mark.parametrize("touched", [False, True])
@pytest.mark.parametrize("attribute", ["filter=lfs -text", "text eol=crlf"])
def test_a_large_committed_file_is_left_to_git(box, store, monkeypatch, attribute, touched):
    monkeypatch.setattr(limits, "SNAPSHOT_FILE", 32 * 1024)
    box.commit({".gitattributes": f"large {attribute}\n"})
    if "lfs" in attribute:
        if not shutil.which("git-lfs"):
            pytest.skip("needs git-lfs")
        box.git("lfs", "install", "--local", "--skip-repo")
    content = (b"x" * 1022 + b"\r\n") * 33
    path = box.write("large", content)
    os.utime(path, (1, 1))  # long settled, so that git trusts its index
    box.commit()
    if touched:
        os.utime(path, (2, 2))
    box.run("session", "create", "--id", "s")
    number = take_checkpoint(store, "s", "", None).sequence
    assert box.sql("SELECT count(*) FROM blobs") == [(1,)]  # .gitattributes
    path.unlink()
    restore_checkpoint(store, "s", number, force=False)
    assert path.read_bytes() == content
    path.write_bytes(content + b"edited")
    with pytest.raises(InputError, match="over the limit"):
        take_checkpoint(store, "s", "", None)


def discard_history(box):
    box.git("reflog", "expire", "--expire=now", "--all")
    box.git("gc", "-q", "--prune=now")


@pytest.mark.parametrize("published", [False, True])
@pytest.mark.parametrize("rewrite", ["amend", "reset", "branch deleted"])
def test_a_checkpoint_outlives_the_commit_that_it_was_taken_on(box, published, rewrite):
    box.commit({"old.py": "old\n", "gone.py": "gone\n"})
    if published:
        for _ in range(10):
            box.git("commit", "-q", "--allow-empty", "-m", "more")
        box.git("update-ref", "refs/remotes/origin/main", "HEAD")
    box.git("switch", "-qc", "work")
    box.git("rm", "-q", "gone.py")
    box.commit({"app.py": "first\n"})
    box.write("notes.txt", "uncommitted\n")
    wanted, refs = tree(box.repo), box.git("for-each-ref")
    box.run("session", "create", "--id", "s")
    number = box.json("checkpoint", "create", *SESSION)["sequence"]
    assert box.git("for-each-ref") == refs
    assert box.sql("SELECT count(*) FROM blobs") == [(2 if published else 3,)]
    if rewrite == "amend":
        box.write("app.py", "second\n")
        box.git("commit", "-qa", "--amend", "-m", "again")
    elif rewrite == "reset":
        box.git("reset", "-q", "--hard", "main")
    else:
        box.git("switch", "-q", "main")
        box.git("branch", "-qD", "work")
    discard_history(box)
    box.run("checkpoint", "restore", number, *SESSION)
    assert tree(box.repo) == wanted


def test_a_large_history_without_a_remote_is_copied_only_from_a_recent_commit(
    box, monkeypatch, store
):
    monkeypatch.setattr(limits, "UNPUBLISHED_FILES", 5)
    box.commit({f"{n}.py": f"{n}\n" for n in range(10)})
    box.commit({"app.py": "first\n"})
    wanted = tree(box.repo)
    box.run("session", "create", "--id", "s")
    number = take_checkpoint(store, "s", "kept", None).sequence
    assert box.sql("SELECT count(*) FROM blobs") == [(1,)]
    box.git("reset", "-q", "--hard", "HEAD~")
    discard_history(box)
    restore_checkpoint(store, "s", number, force=False)
    assert tree(box.repo) == wanted
