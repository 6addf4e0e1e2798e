"""The page's addresses, and reading what a request has in them."""

import zlib
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlencode

from markupsafe import Markup, escape

from reviewstate.util.errors import InputError
from reviewstate.util.strings import one_line

Parameters = Mapping[str, str]


def address(path: str, fragment: str = "", **parameters: object) -> str:
    """Write an address. Ids go in the query, since one may have any character."""
    given = {name: value for name, value in parameters.items() if value not in (None, "")}
    query = f"?{urlencode(given, errors='replace')}" if given else ""
    return path + query + (f"#{fragment}" if fragment else "")


def link(path: str, fragment: str = "", **parameters: object) -> Markup:
    """Write an address for a template, which must not redact it as it does text."""
    return escape(address(path, fragment, **parameters))


def anchor(name: str) -> str:
    """Make an element's id of a path or any other text."""
    return f"at-{zlib.crc32(name.encode(errors='replace')):x}"


class SessionLinks(NamedTuple):
    """The links that a session's timeline has."""

    id: str

    def entry(self, sequence: int) -> Markup:
        """Link to one entry, shown whole."""
        return link("/session", f"e{sequence}", id=self.id, at=sequence)

    def change(self, turn: int) -> Markup:
        """Link to what a turn changed."""
        return link("/change", id=self.id, turn=turn)

    def session(self, other: str) -> Markup:
        """Link to another session."""
        return link("/session", id=other)


def required(parameters: Parameters, name: str) -> str:
    """Return a parameter that must be given."""
    if not parameters.get(name):
        raise InputError(f"this address lacks its `{name}`")
    return parameters[name]


def number(parameters: Parameters, name: str) -> int | None:
    """Return a parameter that is a positive number, or None if it is not given."""
    text = parameters.get(name)
    if not text:
        return None
    if not (text.isascii() and text.isdecimal() and len(text) < 10 and int(text) > 0):
        raise InputError(f"`{name}` must be a number from 1, not {one_line(text, 40)!r}")
    return int(text)
