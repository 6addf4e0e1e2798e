"""Making entries and token counts from the pieces that hosts' transcripts have in common."""

import json
from collections.abc import Sequence
from typing import Any

from reviewstate.hosts import edit_calls
from reviewstate.model.calls import FileWrite, ToolCall
from reviewstate.model.records import RUN_FAILED, RUN_STOPPED, TOOL_CALL, TOOL_RESULT, Entry
from reviewstate.model.transcripts import Tokens, Usage
from reviewstate.util.jsontext import Object, as_count, as_object, as_text
from reviewstate.util.strings import clean
from reviewstate.util.times import parse_time

_LONGEST_LABEL = 200
_LONGEST_PATH = 1023
_MOST_EDITS = 200
_MOST_BLOCKS = 100

# Far above any real count, and low enough that SQLite's sums cannot overflow.
_MOST_TOKENS = 10**12
_SHORTEST_RANDOM_ID = 20
_LONGEST_NAME = 200


def time_of(record: Object) -> int:
    """Return the record's time, or 0 if it has none."""
    return parse_time(record.get("timestamp")) or 0


def prompt(text: str, at: int) -> Entry:
    """Make the entry for what the person typed."""
    return Entry(kind="user", text=text, role="user", at=at)


def answer(text: str, at: int) -> Entry:
    """Make the entry for what the agent said."""
    return Entry(kind="agent", text=text, role="assistant", at=at)


def notice(event_type: str, text: str, at: int, kind: str = "system") -> Entry:
    """Make the entry for an event that is no message and no tool call, such as an interruption."""
    return Entry(kind=kind, text=text, role=None, at=at, event={"type": event_type})


def interruption(at: int) -> Entry:
    """Make the entry for a run that the person stopped."""
    return notice(RUN_STOPPED, "Interrupted.", at)


def failure(text: str, at: int) -> Entry:
    """Make the entry for a run that ended in an error."""
    return notice(RUN_FAILED, text, at)


def tool_call(
    call_id: str, name: str, arguments: Any, at: int, writes: Sequence[FileWrite] = ()
) -> Entry:
    """Make the entry for a tool call. `writes` are given for an editing tool."""
    event: Object = {
        "type": TOOL_CALL,
        "id": call_id[:_LONGEST_LABEL],
        "name": name[:_LONGEST_LABEL],
    }
    kept = [write for write in writes[:_MOST_EDITS] if 0 < len(write.path) <= _LONGEST_PATH]
    call = None
    if kept:
        event["files"] = [write.path for write in kept]
        call = ToolCall(tuple(kept), is_confined=len(kept) == len(writes))
    if isinstance(arguments, dict):
        # Not JSON, whose escapes would glue `\n` to the next word and hide it from search.
        arguments = "\n".join(f"{key}: {_plain(value)}" for key, value in arguments.items())
    text = f"{name} {_plain(arguments)}".strip()
    return Entry(kind="event", text=text, role="tool", at=at, event=event, call=call)


def undated(entry: Entry) -> Entry:
    """Note that a call may have run before its entry's time."""
    return entry._replace(call=(entry.call or ToolCall())._replace(is_dated=False))


def tool_call_in(call: Object, at: int, *, arguments_key: str, editors: Sequence[str]) -> Entry:
    """Make the entry for a call with an `id` and a `name`. Each of `editors` writes one file."""
    name = as_text(call.get("name"))
    arguments = as_object(call.get(arguments_key))
    writes = [edit_calls.from_arguments(arguments)] if name in editors else []
    return tool_call(as_text(call.get("id")), name, arguments, at, writes)


def tool_result(call_id: str, output: Any, at: int, failed: bool = False) -> Entry:
    """Make the entry for a tool's output."""
    event: Object = {"type": TOOL_RESULT, "id": call_id[:_LONGEST_LABEL]}
    if failed:
        event["error"] = True
    return Entry(kind="event", text=text_of(output), role="tool", at=at, event=event)


def text_of(content: Any) -> str:
    """Return the text of a string or a list of parts. Images and the like leave only their type."""
    if not isinstance(content, list):
        return _plain(content)
    return "\n".join(_text_of_part(part) for part in content)


def between(text: str, tag: str) -> str:
    """Return what the first element with this tag holds."""
    after_opening = text.partition(f"<{tag}>")[2]
    return after_opening.partition(f"</{tag}>")[0].strip()


def without_blocks(text: str, *tags: str) -> str:
    """Return `text` without the `<tag>...</tag>` blocks that a host added at its start or end."""
    rest = text
    for _ in range(_MOST_BLOCKS):
        length = len(rest)
        for tag in tags:
            rest = _without_block(rest, tag)
        if len(rest) == length:
            break
    if len(rest) == len(text):
        return text
    return rest.strip()


def count(counts: Object, name: str) -> int:
    """Return a number of tokens, or 0 if it is missing or damaged."""
    value = as_count(counts.get(name))
    if value is None or value > _MOST_TOKENS:
        return 0
    return value


def unique_id(response_id: str, scope: str) -> str:
    """Make a response's id unique, by adding `scope` if it is too short to be random.

    Some model servers number their responses from 1.
    """
    if len(response_id) >= _SHORTEST_RANDOM_ID:
        return response_id
    return f"{scope}:{response_id}"


def name_of(text: str) -> str:
    """Shorten and clean an id or a model's name, so that it can be stored."""
    return clean(text[:_LONGEST_NAME])


def response(key: str, at: int, model: str, tokens: Tokens, replaces: bool = False) -> Usage | None:
    """Make the usage record of one model response, or return None if it used no tokens."""
    if not tokens.total:
        return None
    return Usage(name_of(key), at, name_of(model) or None, tokens, replaces)


def _without_block(text: str, tag: str) -> str:
    opening = f"<{tag}>"
    closing = f"</{tag}>"
    if text.lstrip().startswith(opening) and closing in text:
        return text.partition(closing)[2]
    if text.rstrip().endswith(closing) and f"\n{opening}" in text:
        return text.rpartition(f"\n{opening}")[0]
    return text


def _text_of_part(part: Any) -> str:
    if isinstance(part, str):
        return part
    text = as_object(part).get("text")
    if isinstance(text, str):
        return text
    kind = as_text(as_object(part).get("type")) or "data"
    return f"[{kind}]"


def _plain(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False)
