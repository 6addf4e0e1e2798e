"""The entries and the tokens in one of opencode's messages."""

from collections.abc import Iterator
from typing import NamedTuple

from reviewstate.hosts import edit_calls, entries
from reviewstate.hosts.entries import count, response
from reviewstate.hosts.opencode import CONTEXT_TAG, SESSION_ARGUMENT, as_typed
from reviewstate.hosts.transcript import KeyedEntry
from reviewstate.model.transcripts import Tokens, Usage
from reviewstate.util.jsontext import Object, as_object, as_text
from reviewstate.util.times import parse_time

# The names by which the record of turns knows what an editing tool wrote.
_EDIT_ARGUMENTS = {
    "filePath": "file_path",
    "oldString": "old_string",
    "newString": "new_string",
    "replaceAll": "replace_all",
}


class Part(NamedTuple):
    """A piece of a message: a text, a tool call with its result, a file, or bookkeeping."""

    id: str
    at: int
    data: Object


class Message(NamedTuple):
    """A prompt, or one response of the model. A response changes until it is completed."""

    id: str
    at: int
    data: Object
    parts: list[Part]

    @property
    def is_response(self) -> bool:
        """Whether the model wrote it."""
        return self.data.get("role") == "assistant"

    @property
    def completed(self) -> int:
        """When a response ended, or 0 if it has not."""
        return _time(self.data, "completed")

    @property
    def model(self) -> str:
        """The model that wrote a response."""
        return as_text(self.data.get("modelID"))


def entries_in(message: Message) -> Iterator[KeyedEntry]:
    """Yield the entries that will not change any more."""
    if not message.is_response:
        text = _typed(message)
        if text.strip():
            yield message.id, entries.prompt(text, message.at)
        return
    # A summary is written for the model, when the conversation is compacted.
    if message.data.get("summary") is not True:
        for part in message.parts:
            yield from _entries_of_part(part)
    error = as_object(message.data.get("error"))
    at = message.completed or message.at
    if error.get("name") == "MessageAbortedError":
        yield f"{message.id}:end", entries.interruption(at)
    elif error:
        text = as_text(as_object(error.get("data")).get("message")) or as_text(error.get("name"))
        yield f"{message.id}:end", entries.failure(text, at)


def usage_in(message: Message, session_created: int) -> Usage | None:
    """Return what a completed response used."""
    if not message.completed:
        return None
    counts = as_object(message.data.get("tokens"))
    cache = as_object(counts.get("cache"))
    tokens = Tokens(
        input_tokens=count(counts, "input"),
        cache_read_tokens=count(cache, "read"),
        cache_write_tokens=count(cache, "write"),
        output_tokens=count(counts, "output") + count(counts, "reasoning"),
    )
    # A fork's copy has a new id, but the same times and counts.
    began = _time(message.data, "created")
    key = f"opencode:{began}:{message.completed}:{tokens.total}"
    at = message.completed
    if began < session_created:
        # Tokens count for the earliest record of a response, so a fork's copy is dated later.
        at += 1
    return response(key, at, message.model, tokens)


def _typed(message: Message) -> str:
    pieces = []
    for part in message.parts:
        data = part.data
        if data.get("synthetic") or "reviewstate" in as_object(data.get("metadata")):
            continue
        if data.get("type") == "text":
            pieces.append(as_typed(as_text(data.get("text"))))
        elif data.get("type") == "subtask":
            pieces.append(as_text(data.get("prompt")))
        # A file with a source is named in the text already.
        elif data.get("type") == "file" and "source" not in data:
            pieces.append("[file]")
    return "\n".join(pieces)


def _entries_of_part(part: Part) -> Iterator[KeyedEntry]:
    if part.data.get("type") == "tool":
        yield from _tool_entries(part)
        return
    text = as_text(part.data.get("text"))
    is_streaming = _time(part.data, "start") and not _time(part.data, "end")
    if part.data.get("type") == "text" and text.strip() and not is_streaming:
        yield part.id, entries.answer(text, part.at)


def _tool_entries(part: Part) -> Iterator[KeyedEntry]:
    state = as_object(part.data.get("state"))
    status = state.get("status")
    # Its arguments are still arriving.
    if status == "pending":
        return
    name = as_text(part.data.get("tool"))
    arguments = dict(as_object(state.get("input")))
    arguments.pop(SESSION_ARGUMENT, None)
    edits = []
    if name in ("write", "edit"):
        arguments = {_EDIT_ARGUMENTS.get(key, key): value for key, value in arguments.items()}
        edits = [edit_calls.from_arguments(arguments)]
    elif name == "apply_patch":
        patch = as_text(arguments.get("patchText"))
        edits = edit_calls.from_patch(patch)
    # Not `callID`, which some model servers count from 0 in every response.
    yield part.id, entries.tool_call(part.id, name, arguments, part.at, edits)

    key = f"{part.id}:result"
    ended = _time(state, "end") or part.at
    if status == "completed":
        output = entries.without_blocks(as_text(state.get("output")), CONTEXT_TAG)
        yield key, entries.tool_result(part.id, output, ended)
    elif status == "error":
        yield key, entries.tool_result(part.id, state.get("error"), ended, failed=True)


def _time(data: Object, name: str) -> int:
    return parse_time(as_object(data.get("time")).get(name)) or 0
