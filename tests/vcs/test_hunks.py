"""Taking a file's hunks back gives its old bytes."""

from hypothesis import given, settings
from hypothesis import strategies as st

from reviewstate.vcs import textdiff
from reviewstate.vcs.diff import follow, split_lines
from reviewstate.vcs.patch import edits_in, take_back

PIECES = [b"a\n", b"b\n", b"\n", b"c\r\n", b"\r", b"@@ -1 +1 @@\n", b"\\ No\n", b"-", b"z\n" * 8]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map(b"".join)


@settings(max_examples=10)
@given(st.lists(st.tuples(texts, texts), min_size=30, max_size=30))
def test_edits_can_be_taken_back_and_followed(pairs):
    hunks = textdiff.hunks((n, old, new) for n, (old, new) in enumerate(pairs))
    for n, (old, new) in enumerate(pairs):
        edits = edits_in(hunks.get(n, b""))
        assert take_back(new, edits) == old
        removed = {e.old_start + k for e in edits for k in range(len(e.removed))}
        for number, line in enumerate(split_lines(old), 1):
            if number not in removed:
                assert split_lines(new)[follow(number, edits).start - 1] == line
