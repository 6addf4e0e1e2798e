import hashlib
import json
import os
import random
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import PYTHON
from hypothesis import given, settings
from hypothesis import strategies as st
from support import tree

from reviewstate.core.files.patch import render
from reviewstate.workspace.checkpoints import take_checkpoint
from reviewstate.workspace.modules import create_with_modules, module_changes
from reviewstate.workspace.restore import restore

S = ("--session", "s")
SPEC = "id: sales.orders\r\nstatus: draft  # for now\r\n"
PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)


@pytest.fixture
def repo(box):
    box.commit({"app.py": "one\n", ".gitignore": "*.log\n"})
    box.run("session", "create", "--id", "s")
    return box


@pytest.fixture
def draft(box):
    for name in (
        "spec/module.yaml",
        "node_modules/x.js",
        "dist/x.js",
        "env/pyvenv.cfg",
        ".git/HEAD",
    ):
        box.write(f"dist/orders/{name}", SPEC)
    made = box.json("session", "create", "--id", "s", "--module", "sales.orders=dist/orders")
    return Path(made["modules"][0]["path"])


names = st.sampled_from(
    ["a", "b", "d", "with space", "-x", 'q"\n', "é", "[*]", os.fsdecode(b"\xff")]
)
contents = st.binary(max_size=40) | st.sampled_from([b"", b"a\nb\n", b"a\r\nb", b"a\nc"])
edits = st.lists(
    st.tuples(
        st.lists(names, min_size=1, max_size=3),
        st.sampled_from([0o644, 0o755, 0o600, "link", "delete"]),
        contents,
    ),
    max_size=8,
)


def apply(root, changes):
    """Make each edit, replacing whatever file, link or directory is in its way."""
    for parts, how, data in changes:
        path = root.joinpath(*parts)
        for place in (*reversed(path.parents[: len(parts) - 1]), path):
            if place.is_symlink() or place.is_file():
                place.unlink()
        shutil.rmtree(path, ignore_errors=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        if how == "link":
            path.symlink_to(["../outside", "a", "/"][len(data) % 3])
        elif how != "delete":
            path.write_bytes(data)
            path.chmod(how)


@settings(max_examples=30)
@given(in_git=st.booleans(), base=edits, before=edits, after=edits)
def test_restore_and_its_undo_give_identical_bytes(box, store, in_git, base, before, after):
    root = Path(tempfile.mkdtemp(dir=box.root))
    session = root.name
    apply(root, base)
    if in_git:
        box.commit(cwd=root)
        with store.transaction() as tx:
            tx.sessions.create(session, cwd=str(root))
    else:
        root = Path(create_with_modules(store, session, {}, [("m", str(root))]).cwd, "modules/m")
    apply(root, before)
    first, checkpoint = tree(root), take_checkpoint(store, session, "", None)
    apply(root, after)
    second = tree(root)
    restored = restore(store, session, checkpoint.sequence, force=False)
    assert tree(root) == first
    restore(store, session, restored.undo, force=False)
    assert tree(root) == second
    assert not (box.root / "outside").exists()


@settings(max_examples=30)
@given(base=edits, after=edits)
def test_git_applies_a_module_diff(box, store, base, after):
    source = Path(tempfile.mkdtemp(dir=box.root))
    apply(source, [edit for edit in base if edit[1] != "delete"])  # git knows no empty directory
    draft = Path(create_with_modules(store, source.name, {}, [("m", str(source))]).cwd, "modules/m")
    apply(draft, after)
    with store.read() as tx:
        module = tx.workspaces.module(source.name, None)
    patch = render(module_changes(store, source.name, module), with_binary=True)
    subprocess.run(
        ["git", "apply", "--allow-empty"], input=patch, cwd=source, env=box.env, check=True
    )
    assert tree(source, 0o170100) == tree(draft, 0o170100)


def test_restore_leaves_ignored_files_the_index_and_head(repo):
    repo.write("old.log", "ignored then")
    number = repo.json("checkpoint", "create", *S, "--label", "good")["sequence"]
    repo.commit({"app.py": "two\n", "later.py": "x\n"})
    repo.write(".gitignore", "app.py\nbuild/\n")
    for name in ("build/out", "node_modules/m.js"):
        repo.write(name, "kept")
    git_state = tree(repo.repo / ".git")
    assert "-two\n+one\n" in repo.run("checkpoint", "diff", number, *S).stdout
    undo = repo.json("checkpoint", "restore", number, *S)["undo"]
    assert sorted(tree(repo.repo)) == [
        ".gitignore",
        "app.py",
        "build/out",
        "node_modules/m.js",
        "old.log",
    ]
    assert tree(repo.repo / ".git") == git_state
    assert repo.json("session", "show", "s")["state"] == "editing"
    assert [e["sequence"] for e in repo.json("chat", "show", *S)] == [number, undo, undo + 1]
    repo.run("checkpoint", "restore", undo, *S)
    assert (repo.repo / "build/out").exists() and (repo.repo / "app.py").read_text() == "two\n"


def test_converted_line_endings_come_back_as_they_were(repo):
    repo.commit({".gitattributes": "* text eol=crlf\n", "app.py": "one\r\n"})
    repo.run("checkpoint", "create", *S)
    repo.write("app.py", "two")
    repo.run("checkpoint", "restore", 1, *S)
    assert (repo.repo / "app.py").read_bytes() == b"one\r\n"


@pytest.mark.parametrize(
    "obstacle", ["commit gone", "ignored file", "ignored symlink", "busy agent"]
)
def test_a_restore_that_cannot_finish_touches_nothing(repo, obstacle):
    repo.write("dir/file", "x")
    repo.run("checkpoint", "create", *S)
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
    assert (tree(repo.repo), tree(repo.bin), len(repo.json("checkpoint", "list", *S))) == (
        before,
        {},
        1,
    )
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


def test_the_limit_spares_the_first_and_the_one_being_restored_and_content_is_shared(box, store):
    generator = random.Random(1)
    for n in range(600):
        box.write(f"m/{n}", generator.randbytes(1500).hex())
    draft = Path(create_with_modules(store, "s", {}, [("m", str(box.repo / "m"))]).cwd, "modules/m")
    one = box.sql("PRAGMA page_count")[0][0]
    for n in range(25):
        (draft / str(n)).write_text(generator.randbytes(1500).hex())
        take_checkpoint(store, "s", str(n), None)
    assert box.sql("PRAGMA page_count")[0][0] < 1.2 * one
    restore(store, "s", 3, force=False)
    assert [c["sequence"] for c in box.json("checkpoint", "list", *S)] == [0, *range(3, 27)]


def test_a_file_past_the_limit_is_refused_and_leaves_nothing(box):
    with box.write("m/huge", "").open("wb") as file:
        file.truncate(33 * 2**20)
    error = box.run("session", "create", "--module", "ok", "--module", "m=m", code=64).stderr
    assert "huge is over the limit of 32 MiB" in error
    assert box.sql("SELECT id FROM sessions UNION SELECT id FROM snapshots") == []
    assert list(box.db.parent.glob("workspaces/*")) == []


def test_automatic_checkpoints(box):
    box.commit()
    box.config.write_text("[checkpoints]\nauto = true")
    agent = box.agent(session="s").start()
    agent.stop()
    agent.edit("new.py", "x")
    agent.stop()
    agent.stop()
    assert [c["sequence"] for c in box.json("checkpoint", "list", *S)] == [0, 5]


def test_modules(box, draft):
    assert list(tree(draft)) == ["spec/module.yaml"]
    newer = Path(box.json("module", "add", "crm.core", *S)["path"])
    assert (newer.name, draft.name) == ("crm", "sales-orders")
    for bad in ("crm", "sales.orders", "Sales", "../x", "new=missing"):
        box.run("module", "add", bad, *S, code=64)
    assert "it has sales.orders, crm.core" in box.run("module", "diff", "sales", *S, code=64).stderr
    box.run("chat", "append", *S, "--module", "sales", "x", code=64)
    box.write(newer / "new.py", "x")
    box.write(draft / "new.py", "x")
    box.run("checkpoint", "restore", 0, *S)
    assert (list(tree(draft)), list(tree(newer))) == (["spec/module.yaml"], ["new.py"])


def test_approval_is_of_one_exact_text(box, draft):
    def approved():
        return box.json("session", "show", "s")["modules"][0]["approved"]

    spec = draft / "spec/module.yaml"
    box.run("module", "approve", *S, env={"CLAUDECODE": "1"}, code=1)
    module = box.json("module", "approve", *S)
    assert spec.read_bytes() == SPEC.replace("draft", "approved").encode() and approved()
    assert module["spec_hash"] == hashlib.sha256(spec.read_bytes()).hexdigest()
    assert box.json("session", "show", "s")["state"] == "planned"
    spec.write_bytes(spec.read_bytes() + b"more: 1\n")
    assert not approved()
    box.run("module", "approve", *S)
    box.run("module", "request-changes", *S, "--comment", "Not so")
    assert not approved()
    assert [e["decision"] for e in box.json("chat", "show", *S)] == [
        "approved",
        "approved",
        "changes-requested",
    ]
    spec.write_text("id: x\n")
    assert "status" in box.run("module", "approve", *S, code=64).stderr
    spec.unlink()
    spec.symlink_to(box.repo / "dist/orders/spec/module.yaml")
    assert "symlink" in box.run("module", "approve", *S, code=64).stderr


def test_set_up_runs_when_manifests_change(box, draft):
    box.write(".reviewstate.toml", '[modules]\nsetup = ["touch", "hostile"]')
    box.config.write_text(
        '[modules]\nsetup = ["sh", "-c", "echo x >> runs; ! grep -r broken modules"]'
    )
    for manifest in (None, "{}", "{}", "broken"):
        if manifest:
            box.write(draft / "package.json", manifest)
        box.run("checkpoint", "create", *S)
    assert (draft.parents[1] / "runs").read_text() == "x\nx\n"
    assert "set-up command sh failed" in box.json("chat", "show", *S)[-1]["text"]


def test_prune_keeps_unaccepted_work_and_removes_nothing_outside(box, draft):
    (draft / "link").symlink_to(box.repo)
    before = tree(box.repo)
    assert box.json("prune", "--older-than", "0s")["sessions"] == 0
    assert box.json("session", "accept", "s")["accepted_at"]
    assert box.json("prune", "--older-than", "0s")["sessions"] == 1
    assert not draft.parents[1].exists() and tree(box.repo) == before
    assert box.sql("SELECT digest FROM blobs UNION SELECT id FROM snapshots") == []


@pytest.mark.parametrize("how", ["archive", "delete"])
def test_closed_sessions_refuse_changes(box, draft, how):
    box.run("session", how, "s")
    assert draft.exists() == (how == "archive")
    for command in (
        "checkpoint create",
        "checkpoint restore 0",
        "module add m",
        "module approve",
        "attachment add -",
    ):
        assert how in box.run(*command.split(), *S, stdin="x", code=64).stderr


def test_attachments(box, draft):
    first = box.json("attachment", "add", box.write("shot.txt", PNG), *S)
    second = box.json("attachment", "add", box.write("shot.txt", "text"), *S)
    assert [(a["name"], a["kind"]) for a in (first, second)] == [
        ("shot.txt", "image"),
        ("shot-2.txt", "file"),
    ]
    assert (
        Path(first["path"]).read_bytes()
        == box.run("attachment", "get", "shot.txt", *S, text=False).stdout
        == PNG
    )
    assert box.json("chat", "append", *S, "--attach", "shot.txt", "Look")["attachments"] == [
        "shot.txt"
    ]
    box.run("chat", "append", *S, "--attach", "other.txt", "Look", code=64)
    for data, cause in ((b"", "empty"), (bytes(5 * 2**20 + 1), "5 MiB")):
        assert cause in box.run("attachment", "add", box.write("bad", data), *S, code=64).stderr
    codes = [box.run("attachment", "add", "shot.txt", *S, code=None).returncode for _ in range(9)]
    assert codes == [0] * 8 + [64]
    box.run("attachment", "remove", "shot.txt", *S)
    assert not Path(first["path"]).exists()


def test_handoffs(box):
    def hand(kind):
        handoff = json.dumps({"kind": kind, "role": "backend", "reason": "next"})
        box.run("chat", "append", *S, "--kind", "agent", "--handoff", handoff, "Done")
        return box.json("session", "show", "s")["next"]["unattended"]

    assert [hand("continue") for _ in range(4)] == [True, True, True, False]
    box.run("chat", "append", *S, "Go on")
    assert box.json("session", "show", "s")["next"] is None
    assert not hand("approval")
    assert "backend (approval; waits for a person): next" in box.run("session", "show", "s").stdout
    box.run("session", "update", "s", "--no-auto-continue")
    assert not hand("continue")
    box.run("chat", "append", *S, "--kind", "agent", "--handoff", '{"kind": "x"}', "Done", code=64)


def test_restoring_twice_spares_what_was_ignored_and_a_directorys_mode(repo):
    repo.write("private/key", "k").parent.chmod(0o700)
    repo.run("checkpoint", "create", *S)
    repo.write(".gitignore", ".env\n")
    repo.write(".env", "precious")
    (repo.repo / "private/key").rename(repo.repo / "private/moved")
    for _ in range(2):
        repo.run("checkpoint", "restore", 1, *S)
    assert (repo.repo / ".env").exists() and (repo.repo / "private").stat().st_mode & 0o777 == 0o700


def test_a_database_inside_the_checkout_is_in_no_checkpoint(repo):
    db = ("--db", repo.repo / "state/s.db")
    for command in (
        "session create --id s",
        "checkpoint create --session s",
        "checkpoint restore 1 --session s",
    ):
        repo.run(*db, *command.split())
    assert len(repo.json(*db, "chat", "show", *S)) == 3


def test_work_is_not_let_go_in_silence(box, draft):
    box.write(draft.parents[1] / "PLAN.md", "notes")
    assert box.json("prune", "--older-than", "0s")["sessions"] == 0
    with box.write(draft / "huge", "").open("wb") as file:
        file.truncate(65 * 2**20)
    assert "too large" in box.run("module", "diff", *S, code=74).stderr
    assert "differs from the draft" in box.run("session", "accept", "s").stderr
    shutil.rmtree(draft)
    assert "missing" in box.run("module", "diff", *S, code=74).stderr


@pytest.mark.parametrize("name", ["NOTES.md", "modules/other/x.py", "attachments/mine.txt"])
def test_prune_keeps_what_is_written_beside_the_drafts_until_it_is_accepted(box, draft, name):
    box.run("session", "accept", "s")
    box.write(draft.parents[1] / name, "work")
    assert box.json("prune", "--older-than", "0s")["sessions"] == 0
    box.run("session", "accept", "s")
    assert box.json("prune", "--older-than", "0s")["sessions"] == 1


def test_an_agent_in_a_draft_works_for_its_session_and_project(box):
    box.commit({"m/a.py": "a\n"})
    box.config.write_text("[checkpoints]\nauto = true")
    draft = box.json("session", "create", "--id", "s", "--module", "m=m")["modules"][0]["path"]
    agent = box.agent(cwd=Path(draft)).start()
    agent.edit("a.py", "narwhal\n")
    agent.stop("narwhal work")
    assert [c["label"] for c in box.json("checkpoint", "list", *S)][1:] == ["after a turn"]
    assert [hit["session"] for hit in box.json("search", "narwhal", "--project", ".")] == [agent.id]
    assert "draft of session s" in agent.shell("checkpoint", "create").stderr
    box.run("session", "create", "--id", "t", "--module", "m")
    box.write(Path(draft).parents[1] / ".session", "t")
    assert "has no modules" in agent.shell("checkpoint", "create").stderr


def test_new_work_in_a_directory_that_was_once_ignored_is_rolled_back(repo):
    repo.run("checkpoint", "create", *S)
    repo.write(".gitignore", "gen/\n")
    repo.write("gen/out", "ignored then")
    repo.run("checkpoint", "restore", 1, *S)
    repo.write("gen/new.py", "later")
    repo.run("checkpoint", "restore", 1, *S)
    assert list(tree(repo.repo / "gen")) == ["out"]


def test_a_refused_update_adds_no_module(box, draft):
    box.run("session", "update", "s", "--module", "z", "--state", "bogus", code=64)
    assert len(box.json("session", "show", "s")["modules"]) == 1


def test_an_export_leaves_out_a_huge_draft_file_and_no_gap_passes_for_a_deletion(box, draft, other):
    box.write(draft / "new.py", "x")
    with box.write(draft / "huge", "").open("wb") as file:
        file.truncate(33 * 2**20)
    done = box.run("export")
    assert "huge, which is over 32 MiB" in done.stderr
    assert box.json("export") == [json.loads(line) for line in done.stdout.splitlines()]
    damaged = done.stdout.replace('"draft_file"', "x", 1)
    assert "lacks files" in box.run(*other, "import", "--from", "export", stdin=damaged).stderr
    box.run(*other, "import", "--from", "export", stdin=done.stdout)
    patch = box.run(*other, "module", "diff", *S).stdout
    assert "new.py" in patch and "deleted" not in patch
