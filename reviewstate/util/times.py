"""Reading and writing times and durations.

A time is integer UTC milliseconds. A duration is milliseconds, or None for never.
"""

import re
from datetime import UTC, date, datetime, time, timedelta

from reviewstate.util.errors import InputError

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

Duration = str | timedelta

_UNITS = {
    **dict.fromkeys(("ms", "millisecond", "milliseconds"), 1),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), SECOND),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), MINUTE),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), HOUR),
    **dict.fromkeys(("d", "day", "days"), DAY),
    **dict.fromkeys(("w", "wk", "wks", "week", "weeks"), 7 * DAY),
    **dict.fromkeys(("mo", "mos", "month", "months"), 30 * DAY),
    **dict.fromkeys(("y", "yr", "yrs", "year", "years"), 365 * DAY),
}
_NUMBER = r"[0-9]++\.?[0-9]*+|\.[0-9]++"
# One number with its unit, and what may stand between it and the next.
_AMOUNT = rf"({_NUMBER}|an?\s)\s*+([a-z]++)(?:,?\s*+(?:and\s++)?)"
_CAPITAL_M = rf"({_NUMBER})\s*+(M)(?![A-Za-z])"
_DAYS_BACK = {"today": 0, "yesterday": 1}
# None of these can mistake the day for the month.
_DATE_FORMATS = ("%Y/%m/%d", "%Y-%m-%d", "%Y.%m.%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_CLOCK_FORMATS = ("", " %H:%M", " %H:%M:%S")
_LONGEST = 36_500 * DAY
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_LATEST = 253_370_764_800_000  # the year 9999, where `datetime` ends


def parse_duration(duration: Duration) -> int | None:
    """Turn a duration such as `1h30m` or `2 weeks` into milliseconds, or `never` into None."""
    if isinstance(duration, timedelta):
        return min(max(duration // _MILLISECOND, 0), _LONGEST)
    typed = str(duration).strip()
    _refuse_ambiguous(_CAPITAL_M, typed)
    text = typed.lower()
    if text == "never":
        return None
    if text == "0":
        return 0
    length = 0.0
    amounts = re.findall(_AMOUNT, text)
    if not amounts or re.sub(_AMOUNT, "", text):
        raise _not_a_duration(typed)
    for number, unit in amounts:
        if unit not in _UNITS:
            raise _not_a_duration(typed)
        count = 1.0 if number.startswith("a") else float(number)
        length += count * _UNITS[unit]
    return round(min(length, _LONGEST))


def refuse_bare_minutes(text: str) -> None:
    """Refuse `6m` where history is at stake: whoever writes that there means months."""
    _refuse_ambiguous(rf"(?i)\A\s*+({_NUMBER})\s*+(m)\W*+(?:ago|and)?\W*+\Z", text)
    _refuse_ambiguous(rf"(?i)(?:y|yrs?|years?)\W*+({_NUMBER})\s*+(m)\b", text)


def _refuse_ambiguous(pattern: str, text: str) -> None:
    """Refuse the number and the unit that `pattern` finds, as being months or minutes."""
    found = re.search(pattern, text[:200])
    if found:
        number, unit = found.groups()
        raise InputError(
            f"{number}{unit} could be months or minutes: write {number}mo or {number}min"
        )


def _not_a_duration(typed: str) -> InputError:
    return InputError(f"{typed[:40]!r} is not a duration: write it like 90s, 12h, 30d, 6mo or 1y")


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
    """Read a time as a person types it: a date, which is local, or a duration back from `now`.

    With `day_end`, a day without a time of day stands for its last moment.
    """
    text = " ".join(text.split())
    moment = _parse_date(text, now)
    if moment is not None:
        if day_end and not re.search(r":|[0-9][Tt][0-9]", text):
            moment += timedelta(days=1) - _MILLISECOND
        return (moment.astimezone(UTC) - _EPOCH) // _MILLISECOND

    duration = re.sub(r"(?i) ago$", "", text)
    duration = re.sub(r"(?i)^last (?=[a-z])", "1 ", duration)
    if duration.lower() == "now":
        return now
    _refuse_ambiguous(_CAPITAL_M, duration)
    try:
        return max(0, now - round(parse_seconds(duration) * SECOND))
    except InputError:
        raise InputError(
            f"{text[:40]!r} is not a time: write it like 2026-03-31, yesterday or 7d"
        ) from None


def _parse_date(text: str, now: int) -> datetime | None:
    if text.lower() in _DAYS_BACK:
        midnight = datetime.combine(date.fromtimestamp(now // SECOND), time())
        return midnight - timedelta(days=_DAYS_BACK[text.lower()])
    if parse_time(text) is not None:
        return datetime.fromisoformat(text)
    # `strptime` is slow to load, and a duration has no year.
    if not re.search(r"(?:19[7-9]|2[0-9][0-9])[0-9]", text):
        return None
    for day in _DATE_FORMATS:
        for time_of_day in _CLOCK_FORMATS:
            try:
                return datetime.strptime(text.replace(",", ""), day + time_of_day)
            except ValueError:
                continue
    return None


def ago(at: int, now: int) -> str:
    """Say how long before `now` a time was, in its largest unit."""
    for unit in ("d", "h", "m"):
        if now - at >= _UNITS[unit]:
            return f"{(now - at) // _UNITS[unit]}{unit} ago"
    return "just now"
