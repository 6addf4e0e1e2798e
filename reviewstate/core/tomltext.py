"""Reading TOML. `tomllib` is slow to load for a hook, so plain files are read without it.

Plain means bare names, and values on which TOML and JSON agree: a text without escapes, a whole
number, a flag, or a list of those. Everything else, and every mistake, is left to `tomllib`.
"""

import json
from collections.abc import Iterator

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
    stripped = [line.strip(" \t") for line in text.replace("\r\n", "\n").split("\n")]
    _require("\\" not in text and all(map(str.isprintable, stripped)))
    lines = iter(stripped)
    for line in lines:
        if line.startswith("["):
            header, bracket, rest = line[1:].partition("]")
            _require(bool(bracket) and _is_blank(rest))
            table = _add_table(document, header.split("."))
        elif not _is_blank(line):
            name, _, given = map(str.strip, line.partition("="))
            value, rest = _list(given[1:], lines) if given.startswith("[") else _scalar(given)
            _require(_is_blank(rest))
            _add(table, name, value)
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


def _scalar(text: str) -> tuple[Any, str]:
    """The value that `text` starts with, and the rest."""
    value, end = json.JSONDecoder().raw_decode(text)
    _require(isinstance(value, str | int))
    return value, text[end:]


def _list(rest: str, lines: Iterator[str]) -> tuple[list[Any], str]:
    items = []
    while not (rest := _next_word(rest, lines)).startswith("]"):
        item, rest = _scalar(rest)
        items.append(item)
        rest = _next_word(rest, lines)
        _require(rest.startswith((",", "]")))
        rest = rest.removeprefix(",")
    return items, rest[1:]


def _next_word(rest: str, lines: Iterator[str]) -> str:
    while _is_blank(rest):
        if (following := next(lines, None)) is None:
            raise ValueError
        rest = following
    return rest.lstrip()


def _is_blank(text: str) -> bool:
    return text.lstrip()[:1] in ("", "#")


def _require(is_plain: bool) -> None:
    if not is_plain:
        raise ValueError
