"""The limit on how many values JSON input may hold."""

import json

import pytest

from reviewstate import InputError
from reviewstate.util import jsontext, limits


def test_a_flood_of_tiny_values_is_refused_before_it_is_parsed():
    with pytest.raises(InputError, match="1,000,000 values"):
        jsontext.parse("[" + "0," * 1_000_001, "the input")


@pytest.mark.parametrize("item", ["{}", "[]", '"ab"', "1.5"])
def test_values_of_every_kind_count(monkeypatch, item):
    monkeypatch.setattr(limits, "JSON_VALUES", 1000)
    with pytest.raises(InputError, match="1,000 values"):
        jsontext.parse("[" + f"{item}," * 1001, "the input")


def test_marks_inside_strings_are_no_values():
    text = '\\",{[' * 400_000
    assert jsontext.parse(json.dumps([text]), "the input") == [text]
