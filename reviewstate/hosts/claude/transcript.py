"""Claude Code."""

import zlib
from collections.abc import Iterator
from typing import Any

from reviewstate.core.records import COMMAND, RUN_FAILED, RUN_STOPPED, Entry
from reviewstate.core.text.jsontext import Object, as_object, as_objects, as_text
from reviewstate.hosts import entries as reader
from reviewstate.hosts.claude import HOST, INJECTED
from reviewstate.hosts.jsonl import JsonlTranscripts, Reader
from reviewstate.hosts.transcript import Sourced, Transcripts

_EDITORS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_GLUED = ("system-reminder", "ide_opened_file", "ide_selection")
_WAITER_SECONDS = 7 * 24 * 3600


class ClaudeReader(Reader):
    def feed(self, record: Object, position: int) -> Iterator[Sourced]:
        self.session = self.session or as_text(record.get("sessionId"))
        if record.get("isSidechain"):
            self.is_subagent = self.is_subagent or not self.first_directory
            return
        self.note_directory(record.get("cwd"))
        if record.get("isMeta") or record.get("isCompactSummary"):
            return
        at = reader.time_of(record)
        for index, entry in enumerate(self._entries(record, at)):
            row = as_text(record.get("uuid"))
            row = row or f"@{position}:{zlib.crc32(entry.text.encode(errors='replace'))}"
            yield f"{row}:{index}" if index else row, entry

    def _entries(self, record: Object, at: int) -> Iterator[Entry]:
        message, attachment = as_object(record.get("message")), as_object(record.get("attachment"))
        if record.get("type") == "user":
            yield from _from_user(message.get("content"), record, at)
        elif record.get("type") == "assistant" and record.get("isApiErrorMessage"):
            yield reader.notice(RUN_FAILED, reader.text_of(message.get("content")), at)
        elif record.get("type") == "assistant" and message.get("model") != "<synthetic>":
            self.model = as_text(message.get("model")) or self.model
            yield from _from_agent(message.get("content"), at)
        elif _was_typed_in_mid_turn(attachment):
            yield from _from_user(attachment.get("prompt"), attachment, at)


def _was_typed_in_mid_turn(attachment: Object) -> bool:
    queued = attachment.get("type") == "queued_command" and not attachment.get("isMeta")
    return queued and attachment.get("commandMode", "prompt") == "prompt"


def _blocks(content: Any) -> list[Object]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else as_objects(content)


def _from_agent(content: Any, at: int) -> Iterator[Entry]:
    for block in _blocks(content):
        if block.get("type") == "text" and as_text(block.get("text")).strip():
            yield reader.said("agent", block["text"], at)
        elif block.get("type") == "tool_use":
            name, given = as_text(block.get("name")), as_object(block.get("input"))
            path = as_text(given.get("file_path") or given.get("notebook_path"))
            edits = [path] if name in _EDITORS else []
            yield reader.tool_call(as_text(block.get("id")), name, given, at, edits)


def _from_user(content: Any, record: Object, at: int) -> Iterator[Entry]:
    parts = []
    for block in _blocks(content):
        if block.get("type") == "tool_result":
            call, failed = as_text(block.get("tool_use_id")), bool(block.get("is_error"))
            yield reader.tool_result(call, block.get("content"), at, failed)
        else:
            parts.append(reader.without_blocks(reader.text_of([block]), *_GLUED))
    text = "\n".join(filter(None, parts))
    origin = as_object(record.get("origin")).get("kind")
    if text.startswith("[Request interrupted by user") and text.rstrip().endswith("]"):
        yield reader.notice(RUN_STOPPED, "Interrupted.", at)
    elif text.startswith(("<command-name>", "<command-message>")):
        typed = (reader.between(text, tag) for tag in ("command-name", "command-args"))
        yield reader.notice(COMMAND, " ".join(typed).strip(), at, "event")
    elif text.startswith("<bash-input>"):
        yield reader.notice(COMMAND, "!" + reader.between(text, "bash-input"), at, "event")
    elif text.strip() and (origin == "human" or not (origin or text.startswith(INJECTED))):
        yield reader.said("user", text, at)


TRANSCRIPTS: Transcripts = JsonlTranscripts(HOST, ClaudeReader, ["projects"])
