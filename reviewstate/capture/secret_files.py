"""Keeping the contents of `.env` and its like out of a transcript.

The scanner knows a secret by its look. In such a file any value may be one, so what a tool read
from it or wrote to it is masked whole, and only the names of the settings stay.
"""

import functools
import os
import re
from collections.abc import Iterable, Iterator
from enum import StrEnum

from reviewstate.core.records import TOOL_CALL, TOOL_RESULT, Entry
from reviewstate.core.secrets.paths import may_hold_secrets
from reviewstate.core.text.jsontext import as_text

_MARKER = "[redacted value]"
_MOST_PENDING = 100
# The arguments in which hosts' tools name their file.
_FILE_ARGUMENT = r"(?m)(?:\A\S+ |^)(?:file_path|filePath|absolute_path|path|glob|include): (.+)$"
_PATCHED_FILE = r"(?m)^\*\*\* (?:Add|Update) File: (.+)$"
_COMMAND_ARGUMENT = r"""\b(?:command|cmd)["']?: """
_PRINTERS = {"cat", "head", "tail", "less", "more", "bat", "nl", "tac", "cut", "sort", "diff"}
_PRINTERS |= {"xxd", "od", "strings", "base64", "show", "Get-Content"}
# These print too, but their first argument is a pattern or a script.
_FILTERS = {"grep", "egrep", "rg", "sed", "awk", "jq", "yq"}
# What a tool may put before a line: its number, a diff's sign, the file that grep found it in.
_MARGIN = r"(?:[ \t]*+[0-9]++[\t→:|-] ?|[+<>-])?[ \t]*+"
_NAME = r"""(?:export[ \t]++)?["']?[A-Za-z_][\w.-]{0,80}+["']?[ \t]*+(?:=|:(?=[ \t"]))"""
_SETTING = rf"(?m)^({_MARGIN}{_NAME}[ \t]*+)[^\s=].*"
_ASSIGNMENT = r"""\b([A-Z][A-Z0-9_]++=)(?!\[redacted)(?:"[^"\n]*+"|'[^'\n]*+'|[^\s"']++)"""
_ANY_LINE = rf"(?m)^(?!\[cut at )((?>{_MARGIN}(?:{_NAME}[ \t]*+(?=[^\s=]))?))\S.*"


class Exposure(StrEnum):
    """How much of a call's output may be the contents of a secret-bearing file."""

    # It prints the file.
    WHOLE = "whole"
    # It loads or writes the file, and may echo settings from it.
    SETTINGS = "settings"


class SecretFileMask:
    """Masks one transcript's entries, which must come in order.

    `pending` has the calls whose results are still to come, and may be kept for a later reading.
    """

    def __init__(self, pending: dict[str, Exposure] | None = None) -> None:
        self.pending = pending or {}

    def masked(self, entry: Entry) -> Entry:
        """Return the entry without what it shows of secret-bearing files."""
        if entry.event is None:
            return entry
        call_id = as_text(entry.event.get("id"))
        if entry.event_type == TOOL_CALL:
            return entry._replace(text=self._call(call_id, entry.text))
        if entry.event_type == TOOL_RESULT:
            return entry._replace(text=_output(entry.text, self.pending.pop(call_id, None)))
        return entry

    def _call(self, call_id: str, text: str) -> str:
        if _names_secret_file(text):
            self._expect(call_id, Exposure.WHOLE)
            return _without_written_text(text)
        exposure = _exposure_by_command(text)
        if exposure is None:
            return text
        self._expect(call_id, exposure)
        if _writes_secret_file(text):
            return _mask(_SETTING, _mask(_ASSIGNMENT, text))
        return text

    def _expect(self, call_id: str, exposure: Exposure) -> None:
        self.pending[call_id] = exposure
        if len(self.pending) > _MOST_PENDING:  # an interrupted call never gets its result
            del self.pending[next(iter(self.pending))]


def without_secret_files(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Mask stored entries, which an earlier release or the user's config may have left whole."""
    return map(SecretFileMask().masked, entries)


def _names_secret_file(call: str) -> bool:
    names = re.findall(_FILE_ARGUMENT, call)[:1]
    if "*** Begin Patch" in call:
        names += re.findall(_PATCHED_FILE, call)
    return any(_is_secret_file(name.strip()) for name in names)


def _without_written_text(call: str) -> str:
    """Keep the tool's name, the lines that name files, and the names of settings."""
    tool, _, arguments = call.partition(" ")
    lines = []
    for line in arguments.split("\n"):
        if not re.match(rf"{_FILE_ARGUMENT[4:]}|\*\*\* |(?:offset|limit): [0-9]+$", line):
            line = _mask(_ANY_LINE, line)
        lines.append(line)
    return f"{tool} " + "\n".join(lines)


def _exposure_by_command(call: str) -> Exposure | None:
    start = re.search(_COMMAND_ARGUMENT, call[:500])
    if start is None:
        return None
    found = None
    # A quoted pattern may hold the sign that parts one command from the next.
    line = re.sub(
        r"""(?<=\s)(?:'[^'\s]*\|[^'\n]*'|"[^"\s]*\|[^"\n]*")""", "PATTERN", call[start.end() :]
    )
    for command in re.split(r"[;|&\n]|\\n", line):
        words = re.findall(r"""[^\s"'`,:=<>()\[\]{}\\]++(?!\()""", command)
        if any(map(_is_secret_file, _printed_by(words))):
            return Exposure.WHOLE
        if any(_is_secret_file(word) and _is_dotfile(word) for word in words):
            found = Exposure.SETTINGS
    if found is None and _writes_secret_file(line):
        return Exposure.SETTINGS
    return found


def _writes_secret_file(command: str) -> bool:
    targets = re.findall(r"""(?:(?<![=-])>|\btee(?: -a)? ) ?["']?([\w./~$-]++)""", command)
    if "sed -i" in command:
        targets += command.split()
    return any(map(_is_secret_file, targets))


def _printed_by(words: list[str]) -> list[str]:
    """Pick the words of a command that may name files which it prints."""
    arguments = [word for word in words if not word.startswith("-")]
    # The program may follow `sudo`, `git` or `bash -c`.
    for position, word in enumerate(arguments[:3]):
        program = os.path.basename(word)
        if program in _PRINTERS:
            return arguments[position + 1 :]
        if program in _FILTERS:
            return arguments[position + 2 :]
    return []


def _is_dotfile(word: str) -> bool:
    """In a script, `process.env` and `item.key` are code, whereas `.env` is a file."""
    return os.path.basename(word).startswith(".")


def _mask(pattern: str, text: str) -> str:
    """Replace each match with its first group, which is harmless, and the marker."""
    return re.sub(pattern, rf"\1{_MARKER}", text)


def _output(text: str, exposure: Exposure | None) -> str:
    if exposure == Exposure.WHOLE:
        return _mask(_ANY_LINE, text)
    if exposure == Exposure.SETTINGS:
        text = _mask(_SETTING, text)
    return _without_quoted_lines(text)


def _without_quoted_lines(text: str) -> str:
    """Mask what a search or a diff of many files shows of the secret-bearing ones."""
    for path in set(re.findall(r"(?m)^([\w./~@+-]++):(?=[^\s/])", text)):
        if "." in path and _is_secret_file(path):
            found = rf"(?m)^({re.escape(path)}[:-])(.+)"
            text = re.sub(found, lambda line: line[1] + _output(line[2], Exposure.WHOLE), text)
    if "\n+++ " not in text:
        return text
    parts = re.split(r"(?m)^(?=diff )", text)
    for number, part in enumerate(parts):
        header, hunk_start, hunks = part.partition("\n@@")
        names = re.findall(r"(?m)^(?:\+\+\+|---) (\S+)", header)
        if any(map(_is_secret_file, names)):
            parts[number] = header + hunk_start + _output(hunks, Exposure.WHOLE)
    return "".join(parts)


@functools.lru_cache(maxsize=4096)
def _is_secret_file(path: str) -> bool:
    return may_hold_secrets(path)
