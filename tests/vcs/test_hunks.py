"""Taking a file's hunks back gives its old bytes."""

import os
import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st

from reviewstate.vcs.diff import follow, split_lines
from reviewstate.vcs.hunks import edits_in, hunks_between, read_hunks, write_hunk

from support import take_back

PIECES = [b"a\n", b"b\n", b"\n", b"c\r\n", b"\r", b"@@ -1 +1 @@\n", b"\\ No\n", b"-", b"z\n" * 8]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map(b"".join)


@settings(max_examples=10)
@given(st.lists(st.tuples(texts, texts), min_size=30, max_size=30))
def test_edits_can_be_taken_back_and_followed(pairs):
    for old, new in pairs:
        hunks = hunks_between(old, new)
        assert b"".join(map(write_hunk, read_hunks(hunks))) == hunks
        edits = edits_in(hunks)
        assert take_back(new, edits) == old
        removed = {e.old_start + k for e in edits for k in range(len(e.removed))}
        for number, line in enumerate(split_lines(old), 1):
            if number not in removed:
                assert split_lines(new)[follow(number, edits).start - 1] == line


@settings(max_examples=3, deadline=None)
@given(st.lists(st.tuples(texts, texts), min_size=100, max_size=100))
def test_git_applies_the_hunks(tmp_path_factory, pairs):
    folder = tmp_path_factory.mktemp("patch")
    patch = b""
    for n, (old, new) in enumerate(pairs):
        (folder / str(n)).write_bytes(old)
        if old != new:
            patch += b"--- a/%d\n+++ b/%d\n" % (n, n) + hunks_between(old, new)
    env = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    apply = ["git", "apply", "--allow-empty", "--whitespace=nowarn"]
    subprocess.run(apply, input=patch, cwd=folder, env=env, check=True)
    assert [(folder / str(n)).read_bytes() for n in range(100)] == [new for _, new in pairs]
