"""Reading JSON that anyone may have written, and writing JSON that anyone can read."""

import json
import re
from typing import Any

from reviewstate.core import limits
from reviewstate.core.errors import InputError
from reviewstate.core.text.strings import clean, decode

Object = dict[str, Any]

# A string, or a mark that a value follows.
_STRING_OR_MARK = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?|([\[{,])'


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON value")


def _finite(text: str) -> float:
    if abs(number := float(text)) == float("inf"):
        raise ValueError(f"{text[:40]} is too large a number")
    return number


_DECODER = json.JSONDecoder(parse_constant=_refuse_constant, parse_float=_finite)
_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"))


def parse(source: str | bytes, what: str) -> Any:
    text = decode(source) if isinstance(source, bytes) else source.removeprefix("\ufeff")
    _check_count(text, what)
    try:
        value = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        cause = f"{error.msg} ({place})" if text.strip() else "it is empty"
        raise InputError(f"{what} is not valid JSON: {cause}") from None
    except ValueError as error:
        raise InputError(f"{what} is not valid JSON: {error}") from None
    except RecursionError:
        raise _too_deep(what) from None
    _check_depth(value, text, what)
    return value


def parse_object(source: str | bytes, what: str) -> Object:
    value = parse(source, what)
    if not isinstance(value, dict):
        raise InputError(f"{what} must be a JSON object")
    return value


def dump(value: Any, what: str = "the value", limit: int = limits.VALUE) -> str:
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
    """`dump` without its limits."""
    text = _ENCODER.encode(value)
    if "\\u0000" in text:
        # Splitting at escaped backslashes first spares the literal text `\u0000`.
        text = "\\\\".join(part.replace("\\u0000", "\ufffd") for part in text.split("\\\\"))
    return clean(text)


def dump_optional(value: Any, what: str = "the value") -> str | None:
    return None if value is None else dump(value, what)


def load_optional(text: str | None) -> Any:
    return None if text is None else json.loads(text)


def _too_deep(what: str) -> InputError:
    return InputError(f"{what} is nested deeper than the limit of {limits.JSON_DEPTH} levels")


def _check_count(text: str, what: str) -> None:
    """Before parsing: a tiny value takes thirty times its text's room in memory."""
    if len(text) <= limits.JSON_VALUES or sum(map(text.count, "[{,")) <= limits.JSON_VALUES:
        return
    count = 0
    for token in re.finditer(_STRING_OR_MARK, text):
        count += token[1] is not None
        if count > limits.JSON_VALUES:
            raise InputError(f"{what} holds more than the limit of {limits.JSON_VALUES:,} values")


def _check_depth(value: Any, text: str, what: str) -> None:
    if text.count("{") + text.count("[") <= limits.JSON_DEPTH:
        return
    level = [value] if isinstance(value, dict | list | tuple) else []
    for _ in range(limits.JSON_DEPTH):
        children = (
            c for item in level for c in (item.values() if isinstance(item, dict) else item)
        )
        level = [child for child in children if isinstance(child, dict | list | tuple)]
        if not level:
            return
    raise _too_deep(what)


# Forgiving accessors, for other programs' records whose shape may change under us.


def as_object(value: Any) -> Object:
    return value if isinstance(value, dict) else {}


def as_objects(value: Any) -> list[Object]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def as_count(value: Any) -> int | None:
    """Also from `3.0` and `"3"`, as models and spreadsheets write numbers."""
    is_digits = isinstance(value, str) and value.isdecimal() and len(value) < 20
    if is_digits or (isinstance(value, float) and value.is_integer()):
        value = int(value)
    return value if type(value) is int and 0 <= value < limits.INTEGER else None
