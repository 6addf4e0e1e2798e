"""What a setting accepts, and which of two values is the stricter."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, get_args

from reviewstate.core.errors import InputError, require_choice
from reviewstate.core.times import parse_duration, refuse_bare_minutes


class Rule(NamedTuple):
    """Without `stricter`, only the user's own config may set the key."""

    check: Callable[[Any], object]
    stricter: Callable[[Any, Any], Any] | None = None
    # What the key counts as when its value cannot be read.
    strictest: Any = None


def choice(literal: object) -> Rule:
    """Accept the values of a `Literal` type."""
    return Rule(lambda value: require_choice("it", value, get_args(literal)))


def ladder(literal: object) -> Rule:
    """Accept the values of a `Literal` type, each stricter than the one before."""
    steps = get_args(literal)
    return Rule(
        check=choice(literal).check,
        stricter=lambda one, other: max(one, other, key=steps.index),
        strictest=steps[-1],
    )


def flag(value: Any) -> None:
    """Accept true or false."""
    if not isinstance(value, bool):
        raise InputError("it must be true or false" + _hint_about_quotes(value))


def count(value: Any) -> None:
    """Accept a positive whole number."""
    if type(value) is not int or not 1 <= value < 2**31:
        raise InputError("it must be a whole number, 1 or more" + _hint_about_quotes(value))


def text(value: Any) -> None:
    """Accept text that is not empty."""
    if value == "" or not _is_text(value):
        raise InputError("it must be text")


def texts(value: Any) -> None:
    """Accept a list of text."""
    if not isinstance(value, list) or not all(map(_is_text, value)):
        raise InputError('it must be a list of text, like ["a", "b"]')


def directories(value: Any) -> None:
    """Accept a list of paths that do not depend on the working directory."""
    texts(value)
    if not all(item.startswith(("/", "~")) for item in value):
        raise InputError("each directory must start with / or ~")


def inner_path(value: Any) -> None:
    """Accept a relative path that does not lead upward."""
    text(value)
    if value.startswith("/") or ".." in value.split("/"):
        raise InputError("it must be a path inside the module")


def duration(value: Any) -> None:
    """Accept a duration such as `30m`."""
    parse_duration(str(value))


def history_duration(value: Any) -> None:
    """Accept a duration for which history is kept, where `6m` would be a costly slip."""
    refuse_bare_minutes(str(value))
    duration(value)


def union(one: Sequence[str], other: Sequence[str]) -> list[str]:
    """Join two lists, without repeats."""
    return list(dict.fromkeys([*one, *other]))


def _hint_about_quotes(value: Any) -> str:
    if isinstance(value, str):
        return ", without quotes"
    return ""


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and "\0" not in value
