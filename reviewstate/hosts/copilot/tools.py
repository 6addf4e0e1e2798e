"""Copilot's tool calls and their results."""

import re
from typing import Any

from reviewstate.hosts import edit_calls, entries
from reviewstate.model.records import Entry
from reviewstate.util.jsontext import Object, as_object, as_text

_EDITORS = ("create", "edit", "str_replace")
# The names that `edit_calls` reads.
_USUAL_NAMES = {
    "path": "file_path",
    "file_text": "content",
    "old_str": "old_string",
    "new_str": "new_string",
}
_HOOK_CONTEXT = r'(?:\A|\n\n)Tool "[^"\n]+" \w+\. Additional guidance from postToolUse\w* hooks:\n'


def call(request: Object, at: int) -> Entry:
    """Make the entry for one of an answer's tool requests."""
    name = as_text(request.get("name"))
    arguments = request.get("arguments")
    edits = []
    if request.get("mcpServerName"):
        name = f"mcp__{as_text(request['mcpServerName'])}__{as_text(request.get('mcpToolName'))}"
    elif name == "apply_patch":
        edits = edit_calls.from_patch(_patch_in(arguments))
    elif _edits_one_file(name, as_object(arguments)):
        arguments = _with_usual_names(as_object(arguments))
        edits = [edit_calls.from_arguments(arguments)]
    return entries.tool_call(as_text(request.get("toolCallId")), name, arguments, at, edits)


def result(data: Object, at: int) -> Entry:
    """Make the entry for a tool's own output, without what hooks added to it."""
    output = as_text(as_object(data.get("result")).get("content"))
    error = as_text(as_object(data.get("error")).get("message"))
    text = re.split(_HOOK_CONTEXT, output or error, maxsplit=1)[0]
    failed = data.get("success") is False
    return entries.tool_result(as_text(data.get("toolCallId")), text, at, failed)


def _edits_one_file(name: str, arguments: Object) -> bool:
    if name == "str_replace_editor":
        return arguments.get("command") in _EDITORS
    return name in _EDITORS


def _with_usual_names(arguments: Object) -> Object:
    """Rename an editing tool's arguments to those that the other hosts use.

    Any further arguments come first, so that they cannot be mistaken for part of the written text.
    """
    others = {key: value for key, value in arguments.items() if key not in _USUAL_NAMES}
    return others | {new: arguments[old] for old, new in _USUAL_NAMES.items() if old in arguments}


def _patch_in(arguments: Any) -> str:
    if isinstance(arguments, dict):
        return "\n".join(map(as_text, arguments.values()))
    return as_text(arguments)
