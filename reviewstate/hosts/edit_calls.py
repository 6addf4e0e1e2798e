"""Reading what an editing tool writes from its arguments, or from a patch."""

import re
from typing import Any

from reviewstate.model.calls import FileWrite, Replacement
from reviewstate.util.jsontext import Object, as_count, as_object, as_objects, as_text

# `re` compiles these on first use, since most turns have no patch.
_FILE_HEADER = r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)\n?(?:\*\*\* Move to: (.+)\n?)?"
_NUMBERED_HUNK = r"@@ -\d+\S* \+(\d{1,9})\S* @@"


def from_arguments(arguments: Object) -> FileWrite:
    """Read a call that edits one file. Its arguments must have Claude Code's names."""
    path = as_text(arguments.get("file_path") or arguments.get("notebook_path"))
    content = arguments.get("content")
    if isinstance(content, str):
        return FileWrite(path, content)
    replacements = []
    for edit in as_objects(arguments.get("edits")) or [arguments]:
        old, new = edit.get("old_string"), edit.get("new_string")
        if not isinstance(old, str) or not isinstance(new, str):
            return FileWrite(path)
        replacements.append(Replacement(old, new, _replaces_all(edit)))
    if len(replacements) == 1 and not replacements[0].old:  # the way to create a file
        return FileWrite(path, replacements[0].new)
    return FileWrite(path, replacements=tuple(replacements))


def from_patch(patch: str) -> list[FileWrite]:
    """Read a patch for `apply_patch`."""
    _, *parts = re.split(_FILE_HEADER, patch.partition("\n*** End Patch")[0] + "\n")
    writes = []
    for start in range(0, len(parts), 4):
        action, path, moved_to, body = parts[start : start + 4]
        path = path.strip()
        if action == "Delete":
            writes.append(FileWrite(path, deletes=True))
        elif action == "Add":
            added = [line[1:] + "\n" for line in body.split("\n") if line.startswith("+")]
            writes.append(FileWrite(path, "".join(added)))
        else:
            writes += _updated(path, body, as_text(moved_to).strip())
    return writes


def from_file_changes(changes: Any) -> list[FileWrite]:
    """Read Codex's report of a patch that it has applied."""
    writes = []
    for path, given in as_object(changes).items():
        change = as_object(given)
        if change.get("type") == "delete":
            writes.append(FileWrite(path, deletes=True))
        elif change.get("type") == "add":
            writes.append(FileWrite(path, as_text(change.get("content"))))
        else:
            hunks, moved_to = as_text(change.get("unified_diff")), as_text(change.get("move_path"))
            writes += _updated(path, hunks, moved_to)
    return writes


def _replaces_all(edit: Object) -> bool:
    expected = as_count(edit.get("expected_replacements")) or 1
    return edit.get("replace_all") is True or edit.get("allow_multiple") is True or expected > 1


def _updated(path: str, hunks: str, moved_to: str) -> list[FileWrite]:
    write = FileWrite(path, replacements=_replacements_in(hunks), is_patch=True)
    if not moved_to:
        return [write]
    return [write._replace(path=moved_to, moved_from=path), FileWrite(path, deletes=True)]


def _replacements_in(hunks: str) -> tuple[Replacement, ...]:
    """Turn each hunk into a replacement. Its header has line numbers, a nearby line, or nothing."""
    replacements = []
    for hunk in re.split(r"(?m)^(?=@@)", hunks):
        lines = hunk.removesuffix("\n").split("\n")
        header = lines.pop(0) if hunk.startswith("@@") else ""
        # Models leave the space off an empty line of context.
        lines = [line or " " for line in lines]
        if not any(line[0] in "+-" for line in lines):
            continue
        old = "".join(line[1:] + "\n" for line in lines if line[0] in " -")
        new = "".join(line[1:] + "\n" for line in lines if line[0] in " +")
        if numbered := re.match(_NUMBERED_HUNK, header):
            replacements.append(Replacement(old, new, line=int(numbered[1])))
        else:
            replacements.append(Replacement(old, new, below=header[2:].strip()))
    return tuple(replacements)
