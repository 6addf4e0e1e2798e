"""Turning a host's transcript records into entries."""

import json
from collections.abc import Sequence
from typing import Any

from reviewstate.core.records import TOOL_CALL, TOOL_RESULT, Entry
from reviewstate.core.text.jsontext import Object, as_object, as_text
from reviewstate.core.times import parse_time

_LABEL = 200


def time_of(record: Object) -> int:
    return parse_time(record.get("timestamp")) or 0


def said(kind: str, text: str, at: int) -> Entry:
    return Entry(kind, text, "assistant" if kind == "agent" else "user", at)


def notice(event_type: str, text: str, at: int, kind: str = "system") -> Entry:
    return Entry(kind, text, None, at, {"type": event_type})


def tool_call(call_id: str, name: str, arguments: Any, at: int, edits: Sequence[str] = ()) -> Entry:
    event: Object = {"type": TOOL_CALL, "id": call_id[:_LABEL], "name": name[:_LABEL]}
    if paths := [path for path in edits[:200] if 0 < len(path) < 1024]:
        event["files"] = paths
    if isinstance(arguments, dict):
        # Not JSON, whose escapes would glue `\n` to the next word and hide it from search.
        arguments = "\n".join(f"{key}: {_plain(value)}" for key, value in arguments.items())
    return Entry("event", f"{name} {_plain(arguments)}".strip(), "tool", at, event)


def tool_result(call_id: str, output: Any, at: int, failed: bool = False) -> Entry:
    event: Object = {"type": TOOL_RESULT, "id": call_id[:_LABEL]}
    return Entry("event", text_of(output), "tool", at, event | ({"error": True} if failed else {}))


def text_of(content: Any) -> str:
    """The text of a string or a list of parts. Images and the like leave only their type."""
    if not isinstance(content, list):
        return _plain(content)
    return "\n".join(_part(part) for part in content)


def _part(part: Any) -> str:
    if isinstance(part, str):
        return part
    text, kind = as_object(part).get("text"), as_text(as_object(part).get("type"))
    return text if isinstance(text, str) else f"[{kind or 'data'}]"


def _plain(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def between(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def without_blocks(text: str, *tags: str) -> str:
    """`text` less the tagged blocks that a host glued to its start or end."""
    start, end = 0, len(text)
    for _ in range(100):
        before = start, end
        for tag in tags:
            opening, closing = f"<{tag}>", f"</{tag}>"
            inner = text[start:end]
            if inner.lstrip().startswith(opening) and closing in inner:
                start += inner.index(closing) + len(closing)
            elif inner.rstrip().endswith(closing) and f"\n{opening}" in inner:
                end = start + inner.rindex(f"\n{opening}")
        if (start, end) == before:
            break
    return text if (start, end) == (0, len(text)) else text[start:end].strip()
