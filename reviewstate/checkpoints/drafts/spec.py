"""Editing the `status` line of a module's specification, a YAML file in any Unicode encoding."""

import json
import re

from reviewstate.util.errors import InputError

_STATUS = r"""(?m)^status:[ \t]*+(["']?)(?P<value>[^\s#"']*+)\1(?=[ \t]*+(?:#|\r?$))"""


def approve_spec(spec: bytes, where: str) -> bytes:
    """Set the top-level status to approved, and keep every other byte.

    `where` names the file in an error.
    """
    encoding = json.detect_encoding(spec)

    def byte_offset(index: int) -> int:
        return len(text[:index].encode(encoding, "surrogateescape"))

    try:
        text = spec.decode(encoding, "surrogateescape")
        line = _status_line(text, where)
        colon_index = line.start() + len("status")
        colon = spec[byte_offset(colon_index) : byte_offset(colon_index + 1)]
        before = spec[: byte_offset(line.start("value"))]
        after = spec[byte_offset(line.end("value")) :]
    except UnicodeError:
        raise InputError(f"{where} is not text") from None
    # Encoding the new value would give this machine's byte order, which may not be the file's.
    # So each letter is written the way that the file writes its colon.
    value = b"".join(colon.replace(b":", letter.encode()) for letter in _approved_value(line))
    return before + value + after


def _status_line(text: str, where: str) -> re.Match[str]:
    found = list(re.finditer(_STATUS, text))
    if len(found) != 1:
        raise InputError(f"{where} needs exactly one top-level line like `status: draft`")
    return found[0]


def _approved_value(line: re.Match[str]) -> str:
    """Return the new value, with the spaces that YAML needs after a colon and before a comment."""
    value = "approved"
    if line.string.endswith(":", 0, line.start("value")):
        value = " " + value
    if line.string.startswith("#", line.end("value")):
        value += " "
    return value
