"""Editing other programs' JSON and TOML settings, and leaving the rest of them as they were."""

import contextlib
import json
import os
import re
import tomllib
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from reviewstate.util import files, jsonc, jsontext, limits
from reviewstate.util.errors import InputError


class Document:
    """A settings file, changed in memory until it is saved. A missing file is empty."""

    def __init__(self, path: str, comments: bool = False) -> None:
        """Read the file. With `comments`, a JSON file may have comments, and keeps them."""
        self.path = path
        self._is_toml = path.endswith(".toml")
        self._text = self._read()
        self._json = jsonc.without_comments(self._text) if comments else self._text
        self.data: Any = self._parse()
        self._original = self._render()

    @property
    def changed(self) -> bool:
        """Whether saving would make a difference."""
        return self._render() != self._original

    def table(self, name: str) -> Any:
        """Return the top-level table `name`, or an empty stand-in if there is none."""
        found = self.data.get(name, {})
        if not isinstance(found, dict):
            raise self.refusal(f"its {name} is not a table of settings")
        return found

    def put(self, table: str, key: str, value: Any) -> None:
        """Set a key. None removes it, and the table if that empties it."""
        if self.table(table).get(key) == value:
            return
        before = self._render()
        _put(self.data, table, key, value)
        if not self._is_toml:
            return
        # After dotted keys, tomlkit puts a new table where it swallows the keys that follow.
        expected = tomllib.loads(before)
        _put(expected, table, key, value)
        appended = tomlkit.dumps({table: {key: value or {}}})
        for text in (self._render(), f"{before}\n{appended}"):
            with contextlib.suppress(tomllib.TOMLDecodeError):
                if _without_empty(tomllib.loads(text)) == _without_empty(expected):
                    self.data = tomlkit.parse(text)
                    return
        raise self.refusal(f"{table}.{key} cannot be changed without changing something else")

    def save(self) -> None:
        """Write the file, and the directories above it."""
        files.make_private_directory(os.path.dirname(os.path.realpath(self.path)))
        text = self._render()
        if self._json != self._text:
            text = jsonc.with_comments_of(self._text, text)
        if "\r\n" in self._text:
            text = re.sub(r"\r?\n", "\r\n", text)
        files.write_bytes(self.path, text.encode(errors="backslashreplace"))

    def refusal(self, cause: object) -> InputError:
        """Return the error that says why the file is not changed."""
        return InputError(f"{self.path} was left as it is, because {cause}. Fix it and try again.")

    def _read(self) -> str:
        try:
            data = files.read_bytes(self.path, 4 * limits.DOCUMENT)
        except FileNotFoundError:
            return ""
        try:
            return data.decode(json.detect_encoding(data))
        except UnicodeDecodeError as error:
            raise self.refusal(f"it is not text ({error})") from None

    def _parse(self) -> Any:
        try:
            if self._is_toml:
                tomllib.loads(self._text)
                return tomlkit.parse(self._text)
            if not self._json.strip():
                return {}
            return jsontext.parse_object(self._json, "it")
        except (TOMLKitError, tomllib.TOMLDecodeError) as error:
            raise self.refusal(f"it is not valid TOML: {error}") from None
        except InputError as error:
            raise self.refusal(error) from None

    def _render(self) -> str:
        if self._is_toml:
            return tomlkit.dumps(self.data)
        indented = re.search(r'\n([ \t]+)"', self._json)
        indent = indented[1] if indented else 2
        return json.dumps(self.data, indent=indent, ensure_ascii=False) + "\n"


def _put(data: Any, table: str, key: str, value: Any) -> None:
    if value is not None:
        data.setdefault(table, {})[key] = value
        return
    del data[table][key]
    if table in data and not data[table]:
        del data[table]


def _without_empty(data: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in data.items() if value != {}}
