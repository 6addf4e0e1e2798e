"""Gemini's transcripts."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

from reviewstate.hosts import entries
from reviewstate.hosts.entries import count, name_of, response, time_of, unique_id
from reviewstate.hosts.gemini import CONTEXT_TAGS, HOST
from reviewstate.hosts.jsonl import JsonlTranscripts, file_matches
from reviewstate.hosts.reader import Reader
from reviewstate.hosts.transcript import KeyedEntry, Transcripts, checksum
from reviewstate.model.records import MESSAGE_PREFIX, Entry
from reviewstate.model.transcripts import Rank, Tokens, Usage
from reviewstate.util.jsontext import Object, as_object, as_objects, as_text

_EDITORS = ("write_file", "replace")
_BLOCKED = "Agent execution blocked: "
_SUMMARY = ("<state_snapshot>", "<scratchpad>")
_INJECTED = (
    MESSAGE_PREFIX,
    *_SUMMARY,
    "System: Please continue",
    "Here is the user's editor context",
)
_ACKNOWLEDGEMENTS = (
    "Got it. Thanks for the additional context!",
    "Got it. Thanks for the context!",
)
_ATTACHED = "\n--- Content from referenced files ---"
_MOST_HELD = 5000


class _GeminiReader(Reader):
    """Reads a file that is a log of updates. What Gemini removes or rewinds stays in our history.

    Compression writes a summary and the kept messages again under new ids, and then a `$patch`
    that removes the old ones. Messages that may be such copies are held until that is known.
    """

    def __init__(self, memory: Object, path: str = "") -> None:
        super().__init__(memory, path)
        self._held: list[Object] | None = None

    @property
    def undecided(self) -> bool:
        return self._held is not None

    def feed(self, record: Object, line: int) -> Iterator[KeyedEntry]:
        if "projectHash" in record or "startTime" in record:
            self.note_session(record.get("sessionId"))
            note_header(record, self.memory)
            self.is_subagent = record.get("kind") == "subagent"
            self.memory["subagent"] = self.is_subagent
        # A subagent's summary is its result.
        if not self.memory.get("subagent"):
            summary = record.get("summary") or as_object(record.get("$set")).get("summary")
            self.note_title(summary, Rank.HOST)
        messages = _messages_in(record)
        if self._held is None and _may_begin_copies(record, messages):
            self._held = []
        if self._held is not None:
            self._held += messages
            messages = self._release(self._held, record)
        for message in messages:
            yield from self._entries(message)

    def _release(self, held: list[Object], record: Object) -> list[Object]:
        """Return the held messages, if this record shows that they are no copies."""
        # A new message, unlike a copy, is followed at once by a new time stamp.
        is_new = "lastUpdated" in as_object(record.get("$set"))
        if not is_new and "$patch" not in record and len(held) <= _MOST_HELD:
            return []
        self._held = None
        if as_object(record.get("$patch")).get("removeIds"):
            return []
        return held

    def _entries(self, message: Object) -> Iterator[KeyedEntry]:
        key = as_text(message.get("id"))
        at = entries.time_of(message)
        spoken = self._spoken(message, at)
        if spoken:
            yield key, spoken
        self.note_model(message.get("model"))
        self.note_usage(usage_in(message, self.memory))
        for index, call in enumerate(as_objects(message.get("toolCalls"))):
            call_id = as_text(call.get("id")) or f"{key}:{index}"
            yield from _tool_use(call, call_id, at)
        yield from _results(message.get("content"), "", at)

    def _spoken(self, message: Object, at: int) -> Entry | None:
        kind = message.get("type")
        text = _text(message)
        if kind == "error":
            return entries.failure(text, at)
        if not text.strip():
            return None
        if kind == "user" and self._is_typed(message, text):
            return entries.prompt(text, at)
        if kind == "gemini" and text not in _ACKNOWLEDGEMENTS:
            return entries.answer(text, at)
        if kind == "info" and text == "Request cancelled.":
            return entries.interruption(at)
        if kind == "warning" and text.startswith(_BLOCKED):
            self.memory["block"] = checksum(text.removeprefix(_BLOCKED).strip())
        return None

    def _is_typed(self, message: Object, text: str) -> bool:
        """Tell a prompt from a hook's block reason, which is stored like one but leaves traces."""
        if text.startswith(_INJECTED):
            return False
        # A warning with the same text came just before it.
        if self.memory.get("block") == checksum(text.strip()):
            return False
        if "displayContent" in message:
            self.memory["displays"] = True
            return True
        if not self.memory.get("displays"):
            return True
        # A typed prompt that gained context would have kept its plain form in `displayContent`.
        added = as_objects(message.get("content"))[1:]
        return not any(as_text(part.get("text")).startswith("<hook_context>") for part in added)


def _messages_in(record: Object) -> list[Object]:
    if "id" in record:
        return [record]
    change = as_object(record.get("$set"))
    return as_objects(record.get("messages") or change.get("messages"))


def _may_begin_copies(record: Object, messages: list[Object]) -> bool:
    if "sessionId" in as_object(record.get("$set")):
        return True
    if not messages:
        return False
    return _text(messages[0]).startswith(_SUMMARY)


def _text(message: Object) -> str:
    content = message.get("content")
    if isinstance(content, str):
        content = [{"text": content}]
    texts = [as_text(part.get("text")) for part in as_objects(content) if not part.get("thought")]
    if message.get("type") != "user":
        return "".join(texts)
    unglued = [entries.without_blocks(text, *CONTEXT_TAGS) for text in texts]
    typed = "\n".join(filter(None, unglued))
    prompt, attached, _ = typed.partition(_ATTACHED)
    if attached:
        return prompt.rstrip()
    return prompt


def _tool_use(call: Object, call_id: str, at: int) -> Iterator[KeyedEntry]:
    entry = entries.tool_call_in(call | {"id": call_id}, at, arguments_key="args", editors=_EDITORS)
    # A call is written once it has ended, and its message may be no older.
    yield f"call:{call_id}", entries.undated(entry)
    yield from _results(call.get("result"), call_id, entries.time_of(call) or at)


def _results(parts: Any, call_id: str, at: int) -> Iterator[KeyedEntry]:
    """Yield the tool results among these parts. Without `call_id`, each must name its call."""
    for part in as_objects(parts):
        result = as_object(part.get("functionResponse"))
        if not result:
            continue
        answered = call_id or as_text(result.get("id"))
        if not answered:
            continue
        response = as_object(result.get("response"))
        output = entries.text_of(response.get("output", response.get("error", response)))
        output = entries.without_blocks(output, "hook_context")
        yield f"result:{answered}", entries.tool_result(answered, output, at, "error" in response)


def note_header(header: Object, memory: Object) -> None:
    """Remember the session, since only the first line names it and a hook starts further on."""
    memory.setdefault("usage_scope", name_of(as_text(header.get("sessionId"))))


def usage_in(message: Object, memory: Object) -> Usage | None:
    """Return what a message used. If it is written again under its id, the last one is right."""
    message_id = as_text(message.get("id"))
    if not message_id:
        return None
    counts = as_object(message.get("tokens"))
    cached = count(counts, "cached")
    uncached = max(0, count(counts, "input") - cached)
    tokens = Tokens(
        input_tokens=uncached + count(counts, "tool"),
        cache_read_tokens=cached,
        output_tokens=count(counts, "output") + count(counts, "thoughts"),
    )
    key = unique_id(message_id, scope=as_text(memory.get("usage_scope")))
    model = as_text(message.get("model"))
    return response(f"gemini:{key}", time_of(message), model, tokens, replaces=True)


class _GeminiTranscripts(JsonlTranscripts):
    def is_transcript(self, file_name: str) -> bool:
        # Older versions wrote each session as one JSON document.
        if file_name.startswith("session-") and file_name.endswith(".json"):
            return True
        return super().is_transcript(file_name)

    def subagents(self, location: str, session: str) -> list[str]:
        folder = os.path.join(os.path.dirname(location), session)
        return sorted(glob.glob(f"{glob.escape(folder)}/*.jsonl"))

    def guess_parent(self, path: str, session: str) -> str:
        folder = os.path.dirname(os.path.abspath(path))
        if os.path.basename(os.path.dirname(folder)) == "chats":
            return os.path.basename(folder)
        # Elsewhere, the parent is the session whose tool call names the subagent.
        for sibling in sorted(glob.glob(f"{glob.escape(folder)}/session-*.json*")):
            if sibling != os.path.abspath(path) and file_matches(sibling, re.escape(session)):
                return self.session_in(sibling)
        return ""

    def guess_directory(self, path: str, excluded: Sequence[str]) -> str:
        # Imported late: it loads hashlib and pathlib, which are slow, and only `import` needs it.
        from reviewstate.hosts.gemini.projects import directory_of

        return directory_of(path, excluded)


TRANSCRIPTS: Transcripts = _GeminiTranscripts(HOST, _GeminiReader, folders=["tmp"])
