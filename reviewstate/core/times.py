"""Times are integer UTC milliseconds; durations are milliseconds, or None for never."""

import re
from datetime import UTC, datetime, timedelta

from reviewstate.core.errors import InputError

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

Duration = str | timedelta

_UNITS = {"w": 7 * DAY, "d": DAY, "h": HOUR, "m": MINUTE, "s": SECOND, "ms": 1}
_DURATION = r"([0-9]++\.?[0-9]*+|\.[0-9]++)\s*+(ms|[wdhms])"
_LONGEST = 36_500 * DAY
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_LATEST = 253_370_764_800_000  # the year 9999, where `datetime` ends


def parse_duration(duration: Duration) -> int | None:
    """Turn a duration such as `30m` into milliseconds, or `never` into None."""
    if isinstance(duration, timedelta):
        return min(max(duration // _MILLISECOND, 0), _LONGEST)
    text = str(duration).strip().lower()
    if text == "never":
        return None
    if text == "0":
        return 0
    match = re.fullmatch(_DURATION, text)
    if match is None:
        raise InputError(
            f"{str(duration)[:40]!r} is not a duration: write it like 90s, 30m, 12h or 30d"
        )
    number, unit = match.groups()
    return round(min(float(number) * _UNITS[unit], _LONGEST))


def parse_seconds(duration: Duration) -> float:
    """Turn a duration into seconds for a timeout, where `never` is a century."""
    length = parse_duration(duration)
    if length is None:
        length = _LONGEST
    return length / SECOND


def iso(at: int) -> str:
    """Write a time in ISO 8601, in UTC."""
    moment = _EPOCH + at * _MILLISECOND
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def parse_time(value: object) -> int | None:
    """Read an ISO 8601 time (UTC unless it says otherwise) or a count of milliseconds."""
    if isinstance(value, str):
        try:
            moment = datetime.fromisoformat(value)
            if moment.tzinfo is None:
                moment = moment.replace(tzinfo=UTC)
            value = (moment - _EPOCH) // _MILLISECOND
        except (ValueError, OverflowError):
            return None
    if type(value) is int and 0 <= value < _LATEST:
        return value
    return None


def parse_moment(text: str, now: int, day_end: bool = False) -> int:
    """Read a date or a time, local unless it says otherwise, or a duration back from `now`."""
    if parse_time(text) is not None:
        moment = datetime.fromisoformat(text)
        if day_end and len(text) <= len("2026-03-31"):
            moment += timedelta(days=1) - _MILLISECOND
        return (moment.astimezone(UTC) - _EPOCH) // _MILLISECOND
    try:
        return max(0, now - round(parse_seconds(text) * SECOND))
    except InputError:
        raise InputError(f"{text!r} is not a time: write it like 2026-03-31 or 7d") from None


def ago(at: int, now: int) -> str:
    """Say how long before `now` a time was, in its largest unit."""
    for unit in ("d", "h", "m"):
        if now - at >= _UNITS[unit]:
            return f"{(now - at) // _UNITS[unit]}{unit} ago"
    return "just now"
