"""Comments survive any edit of a JSON document, and never change what it says."""

import json
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from reviewstate.util.jsonc import with_comments_of, without_comments

words = st.sampled_from(["a", "b", "http://x", '/* "', "*/ \\"])
values = st.recursive(
    st.none() | st.integers(-2, 2) | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=8,
)
documents = st.dictionaries(words, values)
GAPS = ("", "\n", ' // note{} "\n', "/* note{} */", "\n/* note{}\n// */\n", "\n// note{} /*\r\n")


@settings(derandomize=True, max_examples=150, deadline=None)
@given(documents, documents, st.randoms(use_true_random=False))
def test_comments_are_kept_whatever_changes(before, after, random):
    lines = json.dumps(before, indent=0).split("\n")
    old = "".join(random.choice(GAPS).format(n) + line for n, line in enumerate([*lines, ""]))
    assert json.loads(without_comments(old)) == before
    new = with_comments_of(old, json.dumps(after, indent=2))
    assert json.loads(without_comments(new)) == after
    assert sorted(re.findall(r"note\d+", new)) == sorted(re.findall(r"note\d+", old))


def test_a_file_of_only_comments_gains_a_document():
    new = with_comments_of("// mine", '{\n  "a": 1\n}\n')
    assert json.loads(without_comments(new)) == {"a": 1}
    assert "// mine" in new
