"""Comparing and merging versions of a file."""

import random
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewstate.vcs import diff as matching
from reviewstate.vcs.diff import diff
from reviewstate.vcs.merge import join, transplant

from support import take_back

versions = st.lists(st.integers(0, 12).map(lambda n: b"%d\n" % n), max_size=40)


@given(versions, versions)
def test_the_edits_lead_from_one_version_to_the_other(old, new):
    with mock.patch.object(matching, "_SMALL", 4):
        assert take_back(join(new), diff(old, new)) == join(old)


@pytest.mark.parametrize("values", [300, 10**9])
def test_scattered_changes_in_a_long_file_are_told_apart(values):
    chance = random.Random(0)
    old = [b"%d\n" % chance.randrange(values) for _ in range(10_000)]
    new = [line if n % 50 else b"changed\n" for n, line in enumerate(old)]
    assert [edit.added for edit in diff(old, new)] == [[b"changed\n"]] * 200
    assert transplant(new, old, [*new, b"later\n"]) == ([*old, b"later\n"], True)


@pytest.mark.parametrize(
    ("base", "tip", "onto", "merged"),
    [
        (b"a\nB", b"a\nb", b"a\nB\nc\n", b"a\nb\nc\n"),
        (b"a\nb\nc", b"a\nb", b"z\na\nb\nc", b"z\na\nb"),
        (b"a\nb\nc", b"a\nb", b"z\na\nb", b"z\na\nb"),
        (b"a\nB\n", b"a\nb\n", b"a\r\nB\r\n", b"a\r\nb\r\n"),
    ],
)
def test_a_line_is_the_same_with_another_ending(base, tip, onto, merged):
    lines, fitted = transplant(*(data.splitlines(keepends=True) for data in (base, tip, onto)))
    assert (join(lines), fitted) == (merged, True)
