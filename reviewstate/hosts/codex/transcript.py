"""Codex CLI."""

import re
import zlib
from collections.abc import Iterator
from typing import Any

from reviewstate.core.errors import InputError
from reviewstate.core.mail.framing import NUDGE
from reviewstate.core.records import RUN_FAILED, RUN_STOPPED, Entry
from reviewstate.core.text import jsontext
from reviewstate.core.text.jsontext import Object, as_object, as_objects, as_text
from reviewstate.hosts import entries as reader
from reviewstate.hosts.codex import HOST
from reviewstate.hosts.jsonl import JsonlTranscripts, Reader
from reviewstate.hosts.transcript import Sourced, Transcripts

# For files from versions that do not say which parts the person typed.
_INJECTED = (
    *("<environment_context>", "<user_instructions>", "<hook_prompt", "<turn_aborted>", "<skill>"),
    *("<user_shell_command>", "<subagent_notification>", "# AGENTS.md instructions"),
)
_PATCHED = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$"
# Codex retries other failures, and compacts after an overlong request.
_FINAL_FAILURE = r"invalid_request_error|usage_limit|insufficient_quota"


class CodexReader(Reader):
    def feed(self, record: Object, position: int) -> Iterator[Sourced]:
        payload, at = as_object(record.get("payload")), reader.time_of(record)
        entry = None
        if record.get("type") == "session_meta" and not self.session:
            self.session = as_text(payload.get("id"))
            self.note_directory(payload.get("cwd"))
            self.is_subagent = "subagent" in as_object(payload.get("source"))
        elif record.get("type") == "turn_context":
            self.model = as_text(payload.get("model")) or self.model
            self.note_directory(payload.get("cwd"))
        elif record.get("type") == "response_item":
            entry = _item(payload, at)
        elif record.get("type") == "event_msg":
            entry = _ending(payload, at)
        if entry:
            name = as_text(payload.get("id")) or jsontext.as_count(record.get("ordinal"))
            checksum = zlib.crc32(entry.text.encode(errors="replace"))
            yield f"{name or f'@{position}'}:{checksum:x}", entry


def _item(item: Object, at: int) -> Entry | None:
    kind, call = as_text(item.get("type")), as_text(item.get("call_id"))
    if kind == "message":
        return _message(item, at)
    if kind.endswith("_call"):
        given = _arguments(item)
        entry = reader.tool_call(call, as_text(item.get("name")) or kind, given, at)
        if "*** Begin Patch" not in entry.text:
            return entry
        edits = [path.strip() for path in re.findall(_PATCHED, entry.text)]
        return reader.tool_call(call, as_text(item.get("name")) or kind, given, at, edits)
    return reader.tool_result(call, item.get("output"), at) if kind.endswith("_output") else None


def _arguments(item: Object) -> Any:
    given = item.get("arguments")
    if not isinstance(given, str):
        return given or item.get("input") or item.get("action")
    try:
        return jsontext.parse(given, "arguments")
    except InputError:
        return given


def _message(item: Object, at: int) -> Entry | None:
    parts = [reader.text_of([part]) for part in as_objects(item.get("content"))]
    if item.get("role") == "user":
        metadata = as_object(item.get("internal_chat_message_metadata_passthrough"))
        kinds = metadata.get("content_item_kinds")
        if isinstance(kinds, list):
            labels = kinds if len(kinds) == len(parts) else kinds[:1] * len(parts)
            parts = [
                p for p, k in zip(parts, labels, strict=False) if as_text(k).startswith("user.")
            ]
        parts = [part for part in parts if not part.lstrip().startswith((*_INJECTED, NUDGE))]
    elif item.get("role") != "assistant":
        return None
    text = "\n".join(parts)
    return (
        reader.said("user" if item["role"] == "user" else "agent", text, at)
        if text.strip()
        else None
    )


def _ending(event: Object, at: int) -> Entry | None:
    if event.get("type") == "turn_aborted":
        return reader.notice(RUN_STOPPED, "Interrupted.", at)
    if event.get("type") == "task_complete" and (error := event.get("error")):
        return reader.notice(RUN_FAILED, reader.text_of(as_object(error).get("message", error)), at)
    return None


TRANSCRIPTS: Transcripts = JsonlTranscripts(HOST, CodexReader, ["sessions", "archived_sessions"])
