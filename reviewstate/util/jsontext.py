"""Reading JSON that anyone may have written, and writing JSON that anyone can read."""

import json
import math
import re
from typing import Any

from reviewstate.util import limits
from reviewstate.util.errors import InputError
from reviewstate.util.strings import clean, decode

Object = dict[str, Any]

# A string, or a bracket or comma after which a value starts.
_STRING_OR_OPENER = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?|([\[{,])'


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON value")


def _finite(text: str) -> float:
    number = float(text)
    if math.isinf(number):
        raise ValueError(f"{text[:40]} is too large a number")
    return number


_DECODER = json.JSONDecoder(parse_constant=_refuse_constant, parse_float=_finite)
_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"))


def parse(source: str | bytes, what: str) -> Any:
    """Parse strict JSON within the limits. `what` names it in an error."""
    if isinstance(source, bytes):
        source = decode(source)
    text = source.removeprefix("\ufeff")  # as `"$(cat FILE)"` or joined files leave it
    _check_count(text, what)
    try:
        value = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        cause = f"{error.msg} (line {error.lineno}, column {error.colno})"
        if not text.strip():
            cause = "it is empty"
        raise InputError(f"{what} is not valid JSON: {cause}") from None
    except ValueError as error:
        raise InputError(f"{what} is not valid JSON: {error}") from None
    except RecursionError:
        raise _too_deep(what) from None
    _check_depth(value, text, what)
    return value


def parse_object(source: str | bytes, what: str) -> Object:
    """Parse JSON that must be an object."""
    value = parse(source, what)
    if not isinstance(value, dict):
        raise InputError(f"{what} must be a JSON object")
    return value


def dump(value: Any, what: str = "the value", limit: int = limits.VALUE) -> str:
    """Write compact JSON within the limits. `what` names it in an error."""
    try:
        text = encode(value)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} cannot be stored as JSON: {error}") from None
    except RecursionError:
        raise _too_deep(what) from None
    limits.check_text(what, text, limit)
    _check_depth(value, text, what)
    return text


def encode(value: Any) -> str:
    """Write compact JSON that SQLite can hold, without `dump`'s limits."""
    text = _ENCODER.encode(value)
    if "\\u0000" in text:
        # Splitting at escaped backslashes first spares the literal text `\u0000`.
        text = "\\\\".join(part.replace("\\u0000", "\ufffd") for part in text.split("\\\\"))
    return clean(text)


def dump_optional(value: Any, what: str = "the value") -> str | None:
    """Write a nullable JSON column."""
    if value is None:
        return None
    return dump(value, what)


def load_optional(text: str | None) -> Any:
    """Read a nullable JSON column."""
    if text is None:
        return None
    return json.loads(text)


def _too_deep(what: str) -> InputError:
    return InputError(f"{what} is nested deeper than the limit of {limits.JSON_DEPTH} levels")


def _check_count(text: str, what: str) -> None:
    """Refuse text with too many values, before it is parsed.

    A tiny value takes thirty times as much memory as its text.
    """
    if len(text) <= limits.JSON_VALUES:
        return
    if text.count("[") + text.count("{") + text.count(",") <= limits.JSON_VALUES:
        return
    count = 0
    for token in re.finditer(_STRING_OR_OPENER, text):
        if token[1]:
            count += 1
        if count > limits.JSON_VALUES:
            raise InputError(f"{what} holds more than the limit of {limits.JSON_VALUES:,} values")


def _check_depth(value: Any, text: str, what: str) -> None:
    if text.count("{") + text.count("[") <= limits.JSON_DEPTH:
        return
    level = _containers_in([value])
    for _ in range(limits.JSON_DEPTH):
        deeper = []
        for parent in level:
            deeper += _containers_in(parent)
        if not deeper:
            return
        level = deeper
    raise _too_deep(what)


def _containers_in(parent: Any) -> list[Any]:
    if isinstance(parent, dict):
        parent = parent.values()
    return [child for child in parent if isinstance(child, dict | list | tuple)]


# Forgiving accessors, for other programs' records whose shape may change under us.


def as_object(value: Any) -> Object:
    """Return `value` if it is an object, or else an empty one."""
    return value if isinstance(value, dict) else {}


def as_objects(value: Any) -> list[Object]:
    """Return the objects in `value`, if it is a list."""
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, dict)]


def as_text(value: Any) -> str:
    """Return `value` if it is text, or else the empty text."""
    return value if isinstance(value, str) else ""


def as_count(value: Any) -> int | None:
    """Read a count, also from `3.0` and `"3"`, as models and spreadsheets write numbers."""
    match value:
        case str() if re.fullmatch(r"\d{1,19}", value):
            value = int(value)
        case float() if value.is_integer():
            value = int(value)
    if type(value) is int and 0 <= value < limits.INTEGER:
        return value
    return None
