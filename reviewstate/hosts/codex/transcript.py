"""Codex's transcripts."""

import re
import zlib
from collections.abc import Iterator
from typing import Any

from reviewstate.core.errors import InputError
from reviewstate.core.mail.framing import NUDGE
from reviewstate.core.records import Entry
from reviewstate.core.text import jsontext
from reviewstate.core.text.jsontext import Object, as_object, as_objects, as_text
from reviewstate.hosts import entries
from reviewstate.hosts.codex import HOST
from reviewstate.hosts.codex.usage import usage_in
from reviewstate.hosts.jsonl import JsonlTranscripts, Reader
from reviewstate.hosts.transcript import Sourced, Transcripts

# For files from versions that do not say which parts the person typed.
_INJECTED = (
    "<environment_context>",
    "<user_instructions>",
    "<hook_prompt",
    "<turn_aborted>",
    "<skill>",
    "<user_shell_command>",
    "<subagent_notification>",
    "# AGENTS.md instructions",
)
_PATCHED = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$"


class _CodexReader(Reader):
    def feed(self, record: Object, line: int) -> Iterator[Sourced]:
        self.note_usage(usage_in(record, self.memory))
        kind = record.get("type")
        payload = as_object(record.get("payload"))
        entry = None
        if kind == "session_meta" and not self.session:
            self.note_session(payload.get("id"))
            self.note_directory(payload.get("cwd"))
            self.is_subagent = "subagent" in as_object(payload.get("source"))
        elif kind == "turn_context":
            self.note_model(payload.get("model"))
            self.note_directory(payload.get("cwd"))
        elif kind == "response_item":
            entry = _item(payload, entries.time_of(record))
        elif kind == "event_msg":
            entry = _ending(payload, entries.time_of(record))
        if entry:
            ordinal = jsontext.as_count(record.get("ordinal"))
            name = as_text(payload.get("id")) or ordinal or f"@{line}"
            checksum = zlib.crc32(entry.text.encode(errors="replace"))
            yield f"{name}:{checksum:x}", entry


def _item(item: Object, at: int) -> Entry | None:
    kind = as_text(item.get("type"))
    if kind == "message":
        return _message(item, at)
    if kind.endswith("_call"):
        return _tool_call(item, at)
    if kind.endswith("_output"):
        return entries.tool_result(as_text(item.get("call_id")), item.get("output"), at)
    return None


def _tool_call(item: Object, at: int) -> Entry:
    call_id = as_text(item.get("call_id"))
    name = as_text(item.get("name")) or item["type"]
    arguments = _arguments(item)
    entry = entries.tool_call(call_id, name, arguments, at)
    if "*** Begin Patch" not in entry.text:
        return entry
    edits = [path.strip() for path in re.findall(_PATCHED, entry.text)]
    return entries.tool_call(call_id, name, arguments, at, edits)


def _arguments(item: Object) -> Any:
    given = item.get("arguments")
    if not isinstance(given, str):
        return given or item.get("input") or item.get("action")
    try:
        return jsontext.parse(given, "arguments")
    except InputError:
        return given


def _message(item: Object, at: int) -> Entry | None:
    parts = [entries.text_of([part]) for part in as_objects(item.get("content"))]
    if item.get("role") == "user":
        entry = entries.prompt("\n".join(_typed(parts, item)), at)
    elif item.get("role") == "assistant":
        entry = entries.answer("\n".join(parts), at)
    else:
        return None
    return entry if entry.text.strip() else None


def _typed(parts: list[str], item: Object) -> list[str]:
    """Keep the parts of a user message that the person typed."""
    metadata = as_object(item.get("internal_chat_message_metadata_passthrough"))
    kinds = metadata.get("content_item_kinds")
    if isinstance(kinds, list):
        if len(kinds) != len(parts):
            kinds = kinds[:1] * len(parts)
        labelled = zip(parts, kinds, strict=False)
        parts = [part for part, kind in labelled if as_text(kind).startswith("user.")]
    return [part for part in parts if not part.lstrip().startswith((*_INJECTED, NUDGE))]


def _ending(event: Object, at: int) -> Entry | None:
    if event.get("type") == "turn_aborted":
        return entries.interruption(at)
    error = event.get("error")
    if event.get("type") == "task_complete" and error:
        message = as_object(error).get("message", error)
        return entries.failure(entries.text_of(message), at)
    return None


TRANSCRIPTS: Transcripts = JsonlTranscripts(
    HOST, _CodexReader, folders=["sessions", "archived_sessions"]
)
