"""The limit on how many values JSON input may hold."""

import json

import pytest

from reviewstate import InputError
from reviewstate.core.text import jsontext


@pytest.mark.parametrize("item", ["{}", "[]", '"ab"', "1.5"])
def test_a_flood_of_tiny_values_is_refused_before_it_is_parsed(item):
    with pytest.raises(InputError, match="1,000,000 values"):
        jsontext.parse("[" + f"{item}," * 1_000_001, "the input")


def test_marks_inside_strings_are_no_values():
    text = '\\",{[' * 400_000
    assert jsontext.parse(json.dumps([text]), "the input") == [text]
