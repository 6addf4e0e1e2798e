"""Reading the settings of other tools.

Settings that cannot be read count as none here. The tool then says what is wrong with them.
"""

import configparser
import json
import posixpath
import re
import tomllib
from collections.abc import Callable, Iterator
from typing import Any

from reviewstate.core.text.jsontext import Object, as_object

_WILDCARDS = {"**/": "(.*/)?", "*": "[^/]*", "?": "[^/]"}


def ini_sections(text: str) -> dict[str, Object]:
    """Parse an INI file."""
    parser = configparser.RawConfigParser()
    try:
        parser.read_string(text)
    except configparser.Error:
        return {}
    return {name: dict(parser[name]) for name in parser.sections()}


def tool_table(pyproject: str, tool: str) -> Object:
    """Return one tool's table from the text of a pyproject.toml."""
    try:
        document = tomllib.loads(pyproject)
    except tomllib.TOMLDecodeError:
        return {}
    return as_object(as_object(document.get("tool")).get(tool))


def json_with_comments(text: str) -> Object:
    """Parse an object that may have comments and trailing commas."""
    plain = re.sub(r'(?s)("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', r"\1", text.lstrip("\ufeff"))
    try:
        return as_object(json.loads(re.sub(r",(\s*[]}])", r"\1", plain)))
    except ValueError:
        return {}


def with_extended(read: Callable[[str], str], first: Object) -> Iterator[tuple[str, Object]]:
    """Yield settings and then the JSON files that they extend, each after its directory."""
    pending = [("", first)]
    seen = set()
    while pending:
        directory, settings = pending.pop()
        yield directory, settings
        for name in strings(settings.get("extends")):
            path = posixpath.normpath(posixpath.join(directory, name))
            if path not in seen:
                seen.add(path)
                text = read(path) or read(f"{path}.json")
                pending.append((posixpath.dirname(path), json_with_comments(text)))


def strings(value: Any) -> list[str]:
    """Read a setting that is one string or a list of them."""
    if not isinstance(value, list):
        value = [value]
    return [item for item in value if isinstance(item, str)]


def is_under(path: str, globs: list[str]) -> bool:
    """Tell whether a glob names this file or a directory above it. Only `**` crosses a slash."""
    for glob in map(posixpath.normpath, globs):
        parts = re.findall(r"\*\*/|.", f"{glob}/".removeprefix("./"))
        if re.match("".join(_WILDCARDS.get(each, re.escape(each)) for each in parts), f"{path}/"):
            return True
    return False
