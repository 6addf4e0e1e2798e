"""Reading TOML. `tomllib` is slow to load for a hook, so plain files are read without it.

Plain means bare names and one-line values on which TOML and JSON agree: a text without escapes, a
list of those, a whole number or a flag. Everything else, and every mistake, is left to `tomllib`.
"""

import json

from reviewstate.core.hints import Any
from reviewstate.core.jsontext import Object


def parse(text: str) -> Object:
    try:
        return _parse_plain(text)
    except ValueError:
        import tomllib

        return tomllib.loads(text)


def _parse_plain(text: str) -> Object:
    document: Object = {}
    table = document
    for padded in text.replace("\r\n", "\n").split("\n"):
        line = padded.strip(" \t")
        _require(line.isprintable() and "\\" not in line)
        if line.startswith("["):
            header, bracket, rest = line[1:].partition("]")
            _require(bool(bracket) and _is_blank(rest))
            table = _add_table(document, header.split("."))
        elif not _is_blank(line):
            name, _, value = line.partition("=")
            _add(table, name.rstrip(), _value(value.lstrip()))
    return document


def _add_table(table: Object, names: list[str]) -> Object:
    for name in names[:-1]:
        table = table[name] if isinstance(table.get(name), dict) else _add_table(table, [name])
    added: Object = {}
    _add(table, names[-1], added)
    return added


def _add(table: Object, name: str, value: Any) -> None:
    is_bare = name.isascii() and name.replace("_", "a").replace("-", "a").isalnum()
    _require(is_bare and name not in table)
    table[name] = value


def _value(text: str) -> Any:
    value, end = json.JSONDecoder().raw_decode(text)
    is_texts = isinstance(value, list) and all(isinstance(item, str) for item in value)
    _require((is_texts or isinstance(value, str | int)) and _is_blank(text[end:]))
    return value


def _is_blank(text: str) -> bool:
    return text.lstrip()[:1] in ("", "#")


def _require(is_plain: bool) -> None:
    if not is_plain:
        raise ValueError
