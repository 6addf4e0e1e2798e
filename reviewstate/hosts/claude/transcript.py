"""Claude Code's transcripts."""

import zlib
from collections.abc import Iterator
from typing import Any

from reviewstate.core.records import COMMAND, Entry
from reviewstate.core.text.jsontext import Object, as_object, as_objects, as_text
from reviewstate.hosts import entries
from reviewstate.hosts.claude import HOST, INJECTED
from reviewstate.hosts.claude.usage import usage_in
from reviewstate.hosts.jsonl import JsonlTranscripts, Reader
from reviewstate.hosts.transcript import Sourced, Transcripts

_EDITORS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_GLUED = ("system-reminder", "ide_opened_file", "ide_selection")


class _ClaudeReader(Reader):
    def feed(self, record: Object, line: int) -> Iterator[Sourced]:
        self.note_usage(usage_in(record))
        self.note_session(record.get("sessionId"))
        if record.get("isSidechain"):
            if not self.first_directory:
                self.is_subagent = True
            return
        self.note_directory(record.get("cwd"))
        if record.get("isMeta") or record.get("isCompactSummary"):
            return
        for index, entry in enumerate(self._entries(record)):
            key = as_text(record.get("uuid"))
            if not key:
                key = f"@{line}:{zlib.crc32(entry.text.encode(errors='replace'))}"
            if index:
                key += f":{index}"
            yield key, entry

    def _entries(self, record: Object) -> Iterator[Entry]:
        at = entries.time_of(record)
        kind = record.get("type")
        message = as_object(record.get("message"))
        attachment = as_object(record.get("attachment"))
        if kind == "user":
            yield from _from_user(message.get("content"), record, at)
        elif kind == "assistant":
            yield from self._from_assistant(message, record, at)
        elif _was_typed_in_mid_turn(attachment):
            yield from _from_user(attachment.get("prompt"), attachment, at)

    def _from_assistant(self, message: Object, record: Object, at: int) -> Iterator[Entry]:
        if record.get("isApiErrorMessage"):
            yield entries.failure(entries.text_of(message.get("content")), at)
        elif message.get("model") != "<synthetic>":
            self.note_model(message.get("model"))
            yield from _from_model(message.get("content"), at)


def _was_typed_in_mid_turn(attachment: Object) -> bool:
    if attachment.get("type") != "queued_command" or attachment.get("isMeta"):
        return False
    return bool(attachment.get("commandMode", "prompt") == "prompt")


def _blocks(content: Any) -> list[Object]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return as_objects(content)


def _from_model(content: Any, at: int) -> Iterator[Entry]:
    for block in _blocks(content):
        if block.get("type") == "tool_use":
            yield _tool_call(block, at)
        elif block.get("type") == "text" and as_text(block.get("text")).strip():
            yield entries.answer(block["text"], at)


def _tool_call(block: Object, at: int) -> Entry:
    name = as_text(block.get("name"))
    arguments = as_object(block.get("input"))
    edits = []
    if name in _EDITORS:
        edits.append(as_text(arguments.get("file_path") or arguments.get("notebook_path")))
    return entries.tool_call(as_text(block.get("id")), name, arguments, at, edits)


def _from_user(content: Any, record: Object, at: int) -> Iterator[Entry]:
    parts = []
    for block in _blocks(content):
        if block.get("type") == "tool_result":
            call_id = as_text(block.get("tool_use_id"))
            failed = bool(block.get("is_error"))
            yield entries.tool_result(call_id, block.get("content"), at, failed)
        else:
            parts.append(entries.without_blocks(entries.text_of([block]), *_GLUED))
    text = "\n".join(filter(None, parts))
    if text.startswith("[Request interrupted by user") and text.rstrip().endswith("]"):
        yield entries.interruption(at)
    elif text.startswith(("<command-name>", "<command-message>")):
        name = entries.between(text, "command-name")
        arguments = entries.between(text, "command-args")
        yield entries.notice(COMMAND, f"{name} {arguments}".strip(), at, kind="event")
    elif text.startswith("<bash-input>"):
        yield entries.notice(COMMAND, "!" + entries.between(text, "bash-input"), at, kind="event")
    elif _is_typed(text, record):
        yield entries.prompt(text, at)


def _is_typed(text: str, record: Object) -> bool:
    if not text.strip():
        return False
    origin = as_object(record.get("origin")).get("kind")
    if origin:
        return bool(origin == "human")
    return not text.startswith(INJECTED)


TRANSCRIPTS: Transcripts = JsonlTranscripts(HOST, _ClaudeReader, folders=["projects"])
