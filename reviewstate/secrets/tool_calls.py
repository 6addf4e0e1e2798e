"""Keeping the contents of `.env` and its like out of a transcript.

The scanner knows a secret by its form. In such a file any value may be one, so what a tool read
from it or wrote to it is masked whole, and only the names of the settings stay.
"""

import functools
import os
import re
from collections.abc import Collection, Iterable, Iterator
from enum import StrEnum

from reviewstate.model.records import TOOL_CALL, TOOL_RESULT, Entry
from reviewstate.secrets import shell
from reviewstate.secrets.paths import may_hold_secrets, name_fragments
from reviewstate.util.jsontext import as_text

_MARKER = "[redacted value]"
_MOST_PENDING = 100

# The arguments in which hosts' tools name their files, or take a command.
_FILE_ARGUMENT = r"(?:file_path|filePath|absolute_path|paths?|glob|include): (.+)$"
_PATCHED_FILE = r"(?m)^\*\*\* (?:Add|Update) File: (.+)$"
_COMMAND_ARGUMENT = r"""(?m)(?:\A\S+ |^|[{,] ?["']?)(?:command|cmd)["']?: ?"""

# In each of the patterns that mask, the first group is what stays.
# What a tool may put before a line: its number, or a diff's sign.
_MARGIN = r"(?:[ \t]*+[0-9]++[\t→:|-] ?|[+<>-])?[ \t]*+"
_NAME = r"""(?:export[ \t]++)?["']?[A-Za-z_][\w.-]{0,80}+["']?[ \t]*+(?:=|:(?=[ \t"]))"""
_SETTING = rf"(?m)^({_MARGIN}{_NAME}[ \t]*+)[^\s=].*"
_ANY_LINE = rf"(?m)^(?!\[cut at )((?>{_MARGIN}(?:{_NAME}[ \t]*+(?=[^\s=]))?))\S.*"
_ASSIGNMENT = r"""\b([A-Z][A-Z0-9_]++=)(?!\[redacted)(?:"[^"\n]*+"|'[^'\n]*+'|[^\s"']++)"""

_FRAGMENTS = name_fragments()
_has_secret_name = functools.lru_cache(maxsize=4096)(may_hold_secrets)


class Exposure(StrEnum):
    """How much of a call's output may be the contents of a secret-bearing file."""

    # It prints the file.
    WHOLE = "whole"
    # It loads or writes the file, and may echo settings from it.
    SETTINGS = "settings"


class SecretFileMask:
    """Masks one transcript's entries, which must come in order.

    `pending` has the calls whose results are still to come, and may be kept for a later reading.
    `also_secret` are further files to treat so, by their paths in the project.
    """

    def __init__(
        self, pending: dict[str, Exposure] | None = None, also_secret: Collection[str] = ()
    ) -> None:
        self.pending = pending or {}
        self._also_secret = {os.path.basename(path) for path in also_secret}
        self._fragments = _FRAGMENTS | {name.lower() for name in self._also_secret}

    def masked(self, entry: Entry) -> Entry:
        """Return the entry without what it shows of secret-bearing files."""
        if entry.event is None:
            return entry
        call_id = as_text(entry.event.get("id"))
        if entry.event_type == TOOL_CALL:
            return entry._replace(text=self._mask_call(call_id, entry.text))
        if entry.event_type == TOOL_RESULT:
            return entry._replace(text=self._mask_output(call_id, entry.text))
        return entry

    def _mask_call(self, call_id: str, text: str) -> str:
        """Mask what a call writes to a secret-bearing file, and note how to mask its result."""
        if not self._may_name_secret_file(text):
            return text
        if self._any_is_secret(_named_files(text)):
            self._expect(call_id, Exposure.WHOLE)
            return _without_written_text(text)
        argument = re.search(_COMMAND_ARGUMENT, text)
        if argument is None:
            return text
        command = text[argument.end() :]
        is_written = self._any_is_secret(shell.written_files(command))
        if self._any_is_secret(shell.printed_files(command)):
            self._expect(call_id, Exposure.WHOLE)
        elif is_written or self._any_is_secret(shell.loaded_files(command)):
            self._expect(call_id, Exposure.SETTINGS)
        if is_written:
            return _mask(_SETTING, _mask(_ASSIGNMENT, text))
        return text

    def _expect(self, call_id: str, exposure: Exposure) -> None:
        self.pending[call_id] = exposure
        if len(self.pending) > _MOST_PENDING:  # an interrupted call never gets its result
            oldest = next(iter(self.pending))
            del self.pending[oldest]

    def _mask_output(self, call_id: str, text: str) -> str:
        exposure = self.pending.pop(call_id, None)
        if exposure == Exposure.WHOLE:
            return _mask(_ANY_LINE, text)
        if exposure == Exposure.SETTINGS:
            text = _mask(_SETTING, text)
        return self._without_hunks(self._without_search_hits(text))

    def _without_search_hits(self, text: str) -> str:
        """Mask the lines that a search of many files found in the secret-bearing ones."""
        for path in set(re.findall(r"(?m)^([\w./~@+-][\w ./~@+-]{0,300}+):(?=[^\s/])", text)):
            if "." in path and self._any_is_secret([path]):
                hit = rf"(?m)^({re.escape(path)}[:-])(.+)"
                text = re.sub(hit, lambda line: line[1] + _mask(_ANY_LINE, line[2]), text)
        return text

    def _without_hunks(self, text: str) -> str:
        """Mask what a diff of many files shows of the secret-bearing ones."""
        if "\n+++ " not in text:
            return text
        parts = re.split(r"(?m)^(?=diff )", text)
        for number, part in enumerate(parts):
            header, hunk_start, hunks = part.partition("\n@@")
            if self._any_is_secret(re.findall(r"(?m)^(?:\+\+\+|---) ([^\t\n]+)", header)):
                parts[number] = header + hunk_start + _mask(_ANY_LINE, hunks)
        return "".join(parts)

    def _may_name_secret_file(self, text: str) -> bool:
        """Tell whether a call may name a secret-bearing file, far faster than parsing it would."""
        lower = text.lower()
        return any(fragment in lower for fragment in self._fragments)

    def _any_is_secret(self, paths: Iterable[str]) -> bool:
        for path in paths:
            if _has_secret_name(path) or os.path.basename(path) in self._also_secret:
                return True
        return False


def without_secret_files(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Mask stored entries, which an earlier release or the user's config may have left whole."""
    return map(SecretFileMask().masked, entries)


def _named_files(call: str) -> list[str]:
    """List the files that a call's arguments name.

    Only the first such argument counts, since later lines like it may be text that the call writes.
    """
    argument = re.search(rf"(?m)(?:\A\S+ |^){_FILE_ARGUMENT}", call)
    names = []
    if argument:
        names = re.findall(r'"([^"]+)"', argument[1]) or [argument[1]]
    if "*** Begin Patch" in call:
        names += re.findall(_PATCHED_FILE, call)
    return [name.strip() for name in names]


def _without_written_text(call: str) -> str:
    """Mask a call's text, except for the tool's name, its files and the names of settings."""
    tool, _, arguments = call.partition(" ")
    lines = []
    for line in arguments.split("\n"):
        if not re.match(rf"{_FILE_ARGUMENT}|\*\*\* |(?:offset|limit): [0-9]+$", line):
            line = _mask(_ANY_LINE, line)
        lines.append(line)
    return f"{tool} " + "\n".join(lines)


def _mask(pattern: str, text: str) -> str:
    return re.sub(pattern, rf"\1{_MARKER}", text)
