"""Durations as people write them."""

from datetime import datetime

import pytest

from reviewstate import InputError
from reviewstate.util import times
from reviewstate.util.times import DAY


@pytest.mark.parametrize(
    ("given", "milliseconds"),
    [
        ("90s", 90_000),
        ("1.5h", 5_400_000),
        ("30D", 30 * DAY),
        ("0", 0),
        ("never", None),
        ("1h30m", 5_400_000),
        ("1 hour and 30 minutes", 5_400_000),
        ("1 week", 7 * DAY),
        ("a week", 7 * DAY),
        ("6mo", 180 * DAY),
        ("6 Months", 180 * DAY),
        ("1y", 365 * DAY),
        ("6m", 360_000),
        ("6min", 360_000),
    ],
)
def test_a_duration_is_read_in_milliseconds(given, milliseconds):
    assert times.parse_duration(given) == milliseconds


@pytest.mark.parametrize("given", ["", "30", "-1d", "1e9s", "d", "²s", "3 fortnights", "1h30"])
def test_anything_else_is_not_a_duration(given):
    with pytest.raises(InputError, match="not a duration"):
        times.parse_duration(given)


NOW = datetime(2026, 12, 31, 15, 30)


@pytest.mark.parametrize(
    ("typed", "moment"),
    [
        ("yesterday", datetime(2026, 12, 30)),
        ("Today", datetime(2026, 12, 31)),
        ("3 days ago", datetime(2026, 12, 28, 15, 30)),
        ("last week", datetime(2026, 12, 24, 15, 30)),
        ("2026/12/01", datetime(2026, 12, 1)),
        ("2026/12/01 08:15", datetime(2026, 12, 1, 8, 15)),
        ("2026-3-1", datetime(2026, 3, 1)),
        ("1 Dec 2026", datetime(2026, 12, 1)),
        ("December 1, 2026", datetime(2026, 12, 1)),
    ],
)
def test_a_time_is_read_as_people_type_it(typed, moment):
    assert times.parse_moment(typed, int(NOW.timestamp() * 1000)) == moment.timestamp() * 1000


def test_until_a_day_means_its_end():
    end = times.parse_moment("yesterday", int(NOW.timestamp() * 1000), day_end=True)
    assert end == datetime(2026, 12, 31).timestamp() * 1000 - 1


@pytest.mark.parametrize(
    ("typed", "advice"), [("6M", "6mo or 6min"), ("6M ago", "6mo"), ("01/02/2026", "2026-03-31")]
)
def test_an_ambiguous_time_is_refused(typed, advice):
    with pytest.raises(InputError, match=advice):
        times.parse_moment(typed, 10**12)
