"""Pi's tool calls. Its edits get the argument names by which the record of turns reads them."""

import json
import os
from typing import Any

from reviewstate.core.records import Entry
from reviewstate.core.text.jsontext import Object, as_object, as_objects, as_text
from reviewstate.hosts import entries


def tool_call(block: Object, at: int) -> Entry:
    """Make the entry for a `toolCall` block."""
    call_id = as_text(block.get("id"))
    name = as_text(block.get("name"))
    arguments = as_object(block.get("arguments"))
    if name not in ("write", "edit"):
        return entries.tool_call(call_id, name, arguments, at)
    path = as_text(arguments.get("path")).removeprefix("@")
    if path.startswith("~/"):
        path = os.path.expanduser(path)
    # The path goes first, so that a line of the text cannot be taken for it.
    shown = {"file_path": path} | _texts(name, arguments)
    return entries.tool_call(call_id, name, shown, at, [path])


def _texts(name: str, arguments: Object) -> Object:
    if name == "write":
        return {"content": arguments.get("content")}
    edits = [
        {"old_string": edit["oldText"], "new_string": edit.get("newText")}
        for edit in [*_listed(arguments.get("edits")), arguments]
        if "oldText" in edit
    ]
    if len(edits) == 1:
        return edits[0]
    return {"edits": edits}


def _listed(edits: Any) -> list[Object]:
    """Pi also accepts the list as JSON text, and one edit in place of a list."""
    if isinstance(edits, str):
        try:
            edits = json.loads(edits)
        except (ValueError, RecursionError):
            return []
    if isinstance(edits, dict):
        return [edits]
    return as_objects(edits)
