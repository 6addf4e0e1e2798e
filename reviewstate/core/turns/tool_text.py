"""What an editing tool wrote, read from its call as the transcript has it."""

import json
import re
from typing import NamedTuple

from reviewstate.core.text.jsontext import as_objects, as_text

_ARGUMENT = re.compile(
    r"(?m)^(file_path|content|old_string|new_string|edits|replace_all|instruction"
    r"|allow_multiple|expected_replacements): "
)
_PATCHED_FILE = re.compile(
    r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)\n(?:\*\*\* Move to: (.+)\n)?"
)
# Text that was cut or redacted is not what the tool wrote.
_ALTERED = re.compile(r"\n\[cut at [^]]*\]$|\[redacted", re.IGNORECASE)


class Written(NamedTuple):
    """The lines that a call put in and took out. The first and the last may be parts of lines."""

    added: list[str]
    removed: list[str]
    # `added` is the whole file.
    whole: bool = False


def written_by(call: str, path: str) -> Written | None:
    """Return what a call wrote to one of its files, or None if its text does not tell."""
    if _ALTERED.search(call):
        return None
    if "*** Begin Patch" in call and _PATCHED_FILE.search(call):
        return _in_patch(call, path)
    arguments = _arguments(call.partition(" ")[2])
    if "content" in arguments:
        return Written(arguments["content"].split("\n"), [], whole=True)
    edits = [arguments] if "new_string" in arguments else _listed_edits(arguments)
    if not edits:
        return None
    added, removed = (
        [line for edit in edits for line in as_text(edit.get(key)).split("\n")]
        for key in ("new_string", "old_string")
    )
    return Written(added, removed)


def _arguments(text: str) -> dict[str, str]:
    """A name that comes a second time is a line of the text that was written."""
    starts: dict[str, re.Match[str]] = {}
    for found in _ARGUMENT.finditer(text):
        starts.setdefault(found[1], found)
    ends = [*(found.start() - 1 for found in starts.values()), len(text)][1:]
    return {
        name: text[found.end() : end]
        for (name, found), end in zip(starts.items(), ends, strict=False)
    }


def _listed_edits(arguments: dict[str, str]) -> list[dict[str, str]]:
    try:
        return as_objects(json.loads(arguments.get("edits", "[]")))
    except ValueError:
        return []


def _in_patch(patch: str, path: str) -> Written | None:
    headers = list(_PATCHED_FILE.finditer(patch))
    ends = [header.start() for header in headers[1:]] + [len(patch)]
    added: list[str] = []
    removed: list[str] = []
    for header, end in zip(headers, ends, strict=True):
        if path not in (header[2].strip(), (header[3] or "").strip()):
            continue
        if header[1] == "Delete" or header[3]:
            return None
        lines = patch[header.end() : end].split("\n")
        added += [line[1:] for line in lines if line.startswith("+")]
        removed += [line[1:] for line in lines if line.startswith("-")]
        if header[1] == "Add":
            return Written(added, [], whole=True)
    return Written(added, removed)
