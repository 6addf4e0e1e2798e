"""Gemini CLI."""

import zlib
from collections.abc import Iterator, Sequence
from typing import Any

from reviewstate.core.records import RUN_FAILED, RUN_STOPPED
from reviewstate.core.text.jsontext import Object, as_object, as_objects, as_text
from reviewstate.core.text.strings import MARK
from reviewstate.hosts import entries as reader
from reviewstate.hosts.gemini import HOST
from reviewstate.hosts.jsonl import JsonlTranscripts, Reader
from reviewstate.hosts.transcript import Sourced, Transcripts

_EDITORS = ("write_file", "replace")
_DELEGATE = "invoke_agent"
_GLUED = ("hook_context", "session_context")
_BLOCKED = "Agent execution blocked: "
_NO_ANSWER = "[no response text]"
_SUMMARY = ("<state_snapshot>", "<scratchpad>")
_INJECTED = (MARK, *_SUMMARY, "System: Please continue", "Here is the user's editor context")
_ACKNOWLEDGEMENTS = (
    "Got it. Thanks for the additional context!",
    "Got it. Thanks for the context!",
)
_MOST_HELD = 5000


class GeminiReader(Reader):
    """The file is a log of updates. As an archive, we ignore its removals and rewinds.

    Compression writes a summary and the kept messages again under new ids, and then a `$patch`
    that removes the old ones. Messages that may be such copies are held until that is known.
    """

    def __init__(self, memory: Object) -> None:
        super().__init__(memory)
        self._held: list[Object] | None = None

    @property
    def undecided(self) -> bool:
        return self._held is not None

    def feed(self, record: Object, position: int) -> Iterator[Sourced]:
        change = as_object(record.get("$set"))
        if "projectHash" in record or "startTime" in record:
            self.session = self.session or as_text(record.get("sessionId"))
            self.is_subagent = record.get("kind") == "subagent"
        messages = as_objects(record.get("messages") or change.get("messages"))
        if "id" in record:
            messages = [record]
        if "sessionId" in change or any(_text(m).startswith(_SUMMARY) for m in messages[:1]):
            self._held = self._held or []
        if self._held is not None:
            messages = self._hold(self._held, messages, record)
        for message in messages:
            yield from self._message(message)

    def _hold(self, held: list[Object], messages: list[Object], record: Object) -> list[Object]:
        held += messages
        # A new message, unlike a copy, is followed at once by a new time stamp.
        is_new = "lastUpdated" in as_object(record.get("$set")) or len(held) > _MOST_HELD
        if not is_new and "$patch" not in record:
            return []
        self._held = None
        return [] if as_object(record.get("$patch")).get("removeIds") else held

    def _message(self, message: Object) -> Iterator[Sourced]:
        source, kind, at = as_text(message.get("id")), message.get("type"), reader.time_of(message)
        text = _text(message)
        if kind == "user" and text.strip() and self._is_typed(message, text):
            yield source, reader.said("user", text, at)
        elif kind == "gemini" and text.strip() and text not in _ACKNOWLEDGEMENTS:
            yield source, reader.said("agent", text, at)
        elif kind == "error":
            yield source, reader.notice(RUN_FAILED, text, at)
        elif kind == "info" and text == "Request cancelled.":
            yield source, reader.notice(RUN_STOPPED, "Interrupted.", at)
        elif kind == "warning" and text.startswith(_BLOCKED):
            self.memory["block"] = _checksum(text.removeprefix(_BLOCKED))
        self.model = as_text(message.get("model")) or self.model
        for index, call in enumerate(as_objects(message.get("toolCalls"))):
            yield from _tool_use(call, as_text(call.get("id")) or f"{source}:{index}", at)
        yield from _results(message.get("content"), "", at)

    def _is_typed(self, message: Object, text: str) -> bool:
        """A hook's block reason is stored like a prompt; these are the traces it leaves."""
        if text.startswith(_INJECTED) or self.memory.get("block") == _checksum(text):
            return False
        if "displayContent" in message:
            self.memory["displays"] = True
            return True
        # A typed prompt that gained context keeps its plain form in `displayContent`.
        parts = as_objects(message.get("content"))[1:]
        gained = any(as_text(part.get("text")).startswith("<hook_context>") for part in parts)
        return not (gained and self.memory.get("displays"))


def _checksum(text: str) -> int:
    return zlib.crc32(text.strip().encode(errors="replace"))


def _text(message: Object) -> str:
    content = message.get("content")
    parts = [{"text": content}] if isinstance(content, str) else as_objects(content)
    texts = [as_text(part.get("text")) for part in parts if not part.get("thought")]
    if message.get("type") != "user":
        return "".join(texts)
    typed = "\n".join(filter(None, (reader.without_blocks(text, *_GLUED) for text in texts)))
    return typed.partition("\n\n--- Content from referenced files ---")[0]


def _tool_use(call: Object, call_id: str, at: int) -> Iterator[Sourced]:
    name, given = as_text(call.get("name")), as_object(call.get("args"))
    edits = [as_text(given.get("file_path"))] if name in _EDITORS else []
    yield f"call:{call_id}", reader.tool_call(call_id, name, given, at, edits)
    yield from _results(call.get("result"), call_id, reader.time_of(call) or at)


def _results(parts: Any, call_id: str, at: int) -> Iterator[Sourced]:
    for part in as_objects(parts):
        result = as_object(part.get("functionResponse"))
        response = as_object(result.get("response"))
        if found := result and (call_id or as_text(result.get("id"))):
            output = reader.text_of(response.get("output", response.get("error", response)))
            output = reader.without_blocks(output, "hook_context")
            yield f"result:{found}", reader.tool_result(found, output, at, "error" in response)


class _GeminiTranscripts(JsonlTranscripts):
    def is_transcript(self, file_name: str) -> bool:
        # Older versions wrote each session as one JSON document.
        if file_name.startswith("session-") and file_name.endswith(".json"):
            return True
        return super().is_transcript(file_name)

    def guess_directory(self, path: str, excluded: Sequence[str]) -> str:
        # Only an import needs this, and hooks are not to pay for it.
        from reviewstate.hosts.gemini.projects import directory_of

        return directory_of(path, excluded)


TRANSCRIPTS: Transcripts = _GeminiTranscripts(HOST, GeminiReader, ["tmp"])
