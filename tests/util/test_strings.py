"""Keeping text as text."""

import pytest

from reviewstate.util import strings


def test_text_is_cut_between_characters():
    assert strings.cut("é" * 10, 9, "…") == "ééé…"


def test_surrogates_are_paired_or_replaced_and_so_are_nuls():
    assert strings.clean("\ud83d\ude00 \ud83d \0") == "😀 \ufffd \ufffd"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_a_file_is_read_as_editors_save_it(encoding, mark):
    assert strings.decode(f"{mark}naïve 😀".encode(encoding)) == "naïve 😀"
