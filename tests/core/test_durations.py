"""Durations as people write them."""

import pytest

from reviewstate import InputError
from reviewstate.core import times


@pytest.mark.parametrize(
    ("given", "milliseconds"),
    [("90s", 90_000), ("1.5h", 5_400_000), ("30D", 2_592_000_000), ("0", 0), ("never", None)],
)
def test_a_duration_is_read_in_milliseconds(given, milliseconds):
    assert times.parse_duration(given) == milliseconds


@pytest.mark.parametrize("given", ["", "30", "-1d", "1e9s", "d", "²s"])
def test_anything_else_is_not_a_duration(given):
    with pytest.raises(InputError, match="not a duration"):
        times.parse_duration(given)
