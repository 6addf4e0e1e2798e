"""Restores and patches of trees that are drawn at random."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from checkpoint_support import context_of, restore_checkpoint, take_checkpoint
from hypothesis import given, settings
from hypothesis import strategies as st

from reviewstate.checkpoints.drafts.modules import create_with_modules, diff
from reviewstate.vcs.patch import render

from support import tree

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
    restored = restore_checkpoint(store, session, checkpoint.sequence, force=False)
    assert tree(root) == first
    restore_checkpoint(store, session, restored.undo, force=False)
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
    patch = render(diff(context_of(store), source.name, module.id), with_binary=True)
    subprocess.run(
        ["git", "apply", "--allow-empty"], input=patch, cwd=source, env=box.env, check=True
    )
    assert tree(source, 0o170100) == tree(draft, 0o170100)
