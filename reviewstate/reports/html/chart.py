"""Laying out the overview's bar chart of the tokens used each day."""

import math
from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

from reviewstate.reports.usage import Total, combined

_MOST_BARS = 92
_MOST_LABELS = 10


class Bar(NamedTuple):
    """The usage of a day, or of several from that day on."""

    total: Total
    # Only some bars have one, so that the labels do not overlap.
    label: str


class Chart(NamedTuple):
    """Bars without gaps in time, and the round number of tokens at the top of the axis."""

    bars: list[Bar]
    days_per_bar: int
    top: int


def chart_of(days: Sequence[Total], since: date, today: date) -> Chart | None:
    """Lay out days' totals. A long period starts at its first usage, and has bars of weeks."""
    if not days:
        return None
    by_date = {date.fromisoformat(total.key): total for total in days}
    first = since
    if (today - since).days >= _MOST_BARS:
        first = min(by_date)
    length = (max(today, *by_date) - first).days + 1
    days_per_bar = 1
    if length > _MOST_BARS:
        days_per_bar = 7 * math.ceil(length / 7 / _MOST_BARS)
    groups: list[list[Total]] = [[] for _ in range(0, length, days_per_bar)]
    for day, total in by_date.items():
        groups[(day - first).days // days_per_bar].append(total)
    labelled_every = math.ceil(len(groups) / _MOST_LABELS)
    bars = []
    for position, group in enumerate(groups):
        start = first + timedelta(position * days_per_bar)
        label = ""
        if position % labelled_every == 0:
            label = f"{start:%b} {start.day}"
        bars.append(Bar(combined(group, start.isoformat()), label))
    return Chart(bars, days_per_bar, _round_up(max(bar.total.tokens.total for bar in bars)))


def _round_up(count: int) -> int:
    """Round a count up to a number that suits the top of an axis, such as 300 or 8,000."""
    unit: int = 10 ** (len(str(count)) - 1)
    return next(step * unit for step in (1, 2, 3, 4, 5, 6, 8, 10) if step * unit >= count)
