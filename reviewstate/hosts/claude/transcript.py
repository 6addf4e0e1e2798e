"""Claude Code's transcripts."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

from reviewstate.hosts import entries
from reviewstate.hosts.claude import HOST, INJECTED
from reviewstate.hosts.claude.queue import Queue, Queued
from reviewstate.hosts.entries import count, response, time_of, unique_id
from reviewstate.hosts.jsonl import JsonlTranscripts, file_matches
from reviewstate.hosts.reader import Reader
from reviewstate.hosts.transcript import KeyedEntry, Origin, Transcripts, checksum
from reviewstate.model.records import COMMAND, TOOL_CALL, TOOL_RESULT, Entry
from reviewstate.model.transcripts import Rank, StartedCall, Tokens, Usage
from reviewstate.secrets.scan import redact
from reviewstate.util import limits
from reviewstate.util.jsontext import Object, as_object, as_objects, as_text

_EDITORS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_CONTEXT_TAGS = ("system-reminder", "ide_opened_file", "ide_selection")
_BOOKKEEPING = ("summary", "file-history-snapshot", "started", "result")
_KEPT_OF_CALL = 300
_UUID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"

_REFUSALS = ("The user doesn't want to ", "Permission for this tool use was denied")
_WORDS_FOLLOW = r"the user said:\s*|following reason for the rejection:\s*"
_ADVICE = "\n\nNote: The user's next message"
_ANSWER = r'(?s)"="(.*?)"(?=, "|\. [A-Z]|\.?$)'


class _ClaudeReader(Reader):
    def __init__(self, memory: Object, path: str = "") -> None:
        super().__init__(memory, path)
        self._name = os.path.basename(path).partition(".")[0]
        self._queue = Queue(memory)
        self.is_subagent = self._name.startswith("agent-")

    @property
    def undecided(self) -> bool:
        return not self._queue.is_empty

    def feed(self, record: Object, line: int) -> Iterator[KeyedEntry]:
        for usage in usage_in(record):
            self.note_usage(usage)
        self._identify(record)
        if record.get("isSidechain") and not self.is_subagent:
            return
        self.note_directory(record.get("cwd"))
        self.note_branch(record.get("gitBranch"))
        kind = record.get("type")
        if kind == "custom-title":
            self.note_title(record.get("customTitle"), Rank.RENAMED)
        elif kind == "ai-title":
            self.note_title(record.get("aiTitle"), Rank.HOST)
        elif kind == "queue-operation":
            self._queue.apply(record, line)
        elif kind == "call-started":
            self._note_started(record)
        elif kind == "assistant":
            yield from _from_queue(self._queue.release(line))
        if _may_give_entries(record):
            yield from self._keyed_entries(record, line)

    def _keyed_entries(self, record: Object, line: int) -> Iterator[KeyedEntry]:
        for index, entry in enumerate(self._entries(record)):
            key = as_text(record.get("uuid"))
            if not key:
                key = f"@{line}:{checksum(entry.text)}"
            if index:
                key += f":{index}"
            if entry.kind == "user":  # what was taken off the queue before this came first
                yield from _from_queue(self._queue.release(line, before=entry.at))
            self._note(entry, record)
            if entry.event_type == TOOL_RESULT:
                yield from self._split_result(key, entry, record)
            else:
                yield key, entry

    def finish(self) -> list[KeyedEntry]:
        return list(_from_queue(self._queue.peek()))

    def _identify(self, record: Object) -> None:
        """Take the session's id, and its parent or predecessor, from the first record with one."""
        if self.session:
            return
        named = as_text(record.get("sessionId"))
        if not named:
            self.is_bookkeeping |= record.get("type") in _BOOKKEEPING
        elif self.is_subagent:
            # Some versions' agent ids are too short to be unique by themselves.
            self.session = f"{self._name}-{named[:8]}"
            self.parent = named
        elif self._name != named and re.fullmatch(_UUID, self._name):
            self.session = self._name
            self.continues = named
        else:
            self.session = named

    def _note_started(self, record: Object) -> None:
        """Remember the running call, whose own row is written only once it has ended."""
        call = entries.tool_call("", as_text(record.get("name")), record.get("input"), 0)
        text = redact(call.text[: limits.TOOL_OUTPUT])[:_KEPT_OF_CALL]
        self.memory["started"] = StartedCall(time_of(record), text)

    def _note(self, entry: Entry, record: Object) -> None:
        """Remember what an entry means for later ones: an open question, a prompt or a title."""
        event = entry.event or {}
        if entry.event_type == TOOL_CALL and event["name"] == "AskUserQuestion":
            self.memory["asked"] = [*self.memory.get("asked", [])[-9:], event["id"]]
        elif entry.kind == "user" and record.get("type") == "user":
            self._queue.note_prompt()
        elif entry.event_type == COMMAND:
            text = entries.text_of(as_object(record.get("message")).get("content"))
            # A command that the program itself handles, such as /model, begins with its name.
            if text.startswith("<command-message>"):
                self.note_title(entry.text, Rank.PROMPT, entry.at)

    def _split_result(self, key: str, result: Entry, record: Object) -> Iterator[KeyedEntry]:
        """Yield a tool's own output, and then what the person said in place of it."""
        event = result.event or {}
        output = entries.without_blocks(result.text, "system-reminder")
        words = ""
        if event.get("error"):
            output, words = split_refusal(output)
        elif event["id"] in self.memory.get("asked", []):
            words = answers_in(record, output)
        yield key, result._replace(text=output)
        if words.strip():
            yield f"{key}:said", entries.prompt(words, result.at)

    def _entries(self, record: Object) -> Iterator[Entry]:
        at = entries.time_of(record)
        kind = record.get("type")
        message = as_object(record.get("message"))
        attachment = as_object(record.get("attachment"))
        if kind == "user":
            yield from _from_user(message.get("content"), record, at)
        elif kind == "assistant":
            yield from self._from_assistant(message, record, at)
        elif kind == "system" and record.get("subtype") == "local_command":
            yield from _command_in(as_text(record.get("content")), at)
        elif attachment.get("type") == "queued_command":
            is_new = self._queue.attach(entries.text_of(attachment.get("prompt")))
            if is_new and _was_typed_in_mid_turn(attachment):
                yield from _from_user(attachment.get("prompt"), attachment, at)

    def _from_assistant(self, message: Object, record: Object, at: int) -> Iterator[Entry]:
        if record.get("isApiErrorMessage"):
            yield entries.failure(entries.text_of(message.get("content")), at)
        elif message.get("model") != "<synthetic>":
            self.note_model(message.get("model"))
            yield from _from_model(message.get("content"), at)


def _may_give_entries(record: Object) -> bool:
    if record.get("isMeta") or record.get("isCompactSummary"):
        return False
    if record.get("type") in ("user", "assistant", "system"):
        return True
    return as_object(record.get("attachment")).get("type") == "queued_command"


def _was_typed_in_mid_turn(attachment: Object) -> bool:
    if attachment.get("isMeta"):
        return False
    return bool(attachment.get("commandMode", "prompt") == "prompt")


def _blocks(content: Any) -> list[Object]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return as_objects(content)


def _from_model(content: Any, at: int) -> Iterator[Entry]:
    for block in _blocks(content):
        if block.get("type") == "tool_use":
            yield entries.tool_call_in(block, at, arguments_key="input", editors=_EDITORS)
        elif block.get("type") == "text" and as_text(block.get("text")).strip():
            yield entries.answer(block["text"], at)


def _from_user(content: Any, record: Object, at: int) -> Iterator[Entry]:
    parts = []
    for block in _blocks(content):
        if block.get("type") == "tool_result":
            call_id = as_text(block.get("tool_use_id"))
            failed = bool(block.get("is_error"))
            yield entries.tool_result(call_id, block.get("content"), at, failed)
        else:
            parts.append(entries.without_blocks(entries.text_of([block]), *_CONTEXT_TAGS))
    text = "\n".join(filter(None, parts))
    if text.startswith("[Request interrupted by user") and text.rstrip().endswith("]"):
        yield entries.interruption(at)
    elif text.startswith(("<command-name>", "<command-message>")):
        yield from _command_in(text, at)
    elif text.startswith("<bash-input>"):
        yield entries.notice(COMMAND, "!" + entries.between(text, "bash-input"), at, kind="event")
    elif _is_typed(text, record):
        yield entries.prompt(text, at)


def _command_in(text: str, at: int) -> Iterator[Entry]:
    name = entries.between(text, "command-name")
    arguments = entries.between(text, "command-args")
    if name:
        yield entries.notice(COMMAND, f"{name} {arguments}".strip(), at, kind="event")


def _from_queue(removed: list[Queued]) -> Iterator[KeyedEntry]:
    for item in removed:
        for entry in _from_user(item.text, {}, item.at):
            yield item.key, entry


def _is_typed(text: str, record: Object) -> bool:
    if not text.strip():
        return False
    origin = as_object(record.get("origin")).get("kind")
    if origin:
        return bool(origin == "human")
    return not text.startswith(INJECTED)


def usage_in(record: Object) -> Iterator[Usage | None]:
    """Yield what a row's response has used so far, and what each advisor that it asked has.

    The response's other rows, and its copies, have the same ids.
    """
    if record.get("type") != "assistant":
        return
    message = as_object(record.get("message"))
    model = as_text(message.get("model"))
    message_id = as_text(message.get("id")) or as_text(record.get("uuid"))
    if model == "<synthetic>" or not message_id:
        return
    at = time_of(record)
    if at and _is_copy(record):
        # Tokens count for the earliest record of a response, so a fork's copy is dated later.
        at += 1
    key = "claude:" + unique_id(message_id, scope=as_text(record.get("requestRef")))
    counts = as_object(message.get("usage"))
    yield _usage(key, at, model, counts)
    steps = as_objects(counts.get("iterations"))
    advisors = [step for step in steps if step.get("type") == "advisor_message"]
    for number, step in enumerate(advisors):
        yield _usage(f"{key}:advisor:{number}", at, as_text(step.get("model")), step)


def _usage(key: str, at: int, model: str, counts: Object) -> Usage | None:
    tokens = Tokens(
        input_tokens=count(counts, "input_tokens"),
        cache_read_tokens=count(counts, "cache_read_input_tokens"),
        cache_write_tokens=count(counts, "cache_creation_input_tokens"),
        output_tokens=count(counts, "output_tokens"),
    )
    kept_an_hour = count(as_object(counts.get("cache_creation")), "ephemeral_1h_input_tokens")
    usage = response(key, at, model, tokens)
    if usage is None:
        return None
    return usage._replace(cache_write_1h_tokens=min(kept_an_hour, tokens.cache_write_tokens))


def _is_copy(record: Object) -> bool:
    requested_by = record.get("requestSessionId")
    return requested_by not in (None, record.get("sessionId"))


def split_refusal(output: str) -> tuple[str, str]:
    """Split a failed tool's output into the host's text and what the person said, if anything."""
    if not output.startswith(_REFUSALS):
        return output, ""
    found = re.search(_WORDS_FOLLOW, output)
    if found is None:
        return output, ""
    words = output[found.end() :].partition(_ADVICE)[0]
    return output[: found.end()].strip(), words.strip()


def answers_in(record: Object, output: str) -> str:
    """Return the answers in the result of `AskUserQuestion`, one on each line."""
    given = as_object(as_object(record.get("toolUseResult")).get("answers"))
    answers = [entries.text_of(answer) for answer in given.values()]
    return "\n".join(answers or re.findall(_ANSWER, output))


class _ClaudeTranscripts(JsonlTranscripts):
    def identify(self, location: str, excluded: Sequence[str]) -> Origin | None:
        origin = super().identify(location, excluded)
        if origin is None or not origin.continues:
            return origin
        if file_matches(location, f'"sessionId": ?"{origin.session}"'):
            return origin
        # With no row of its own, it is only a copy under another name.
        return Origin(origin.continues, origin.directory)

    def subagents(self, location: str, session: str) -> list[str]:
        folder = f"{location.removesuffix('.jsonl')}/subagents"
        if not os.path.isdir(folder):
            return []
        import glob  # imported late, since most sessions have no subagents

        return sorted(glob.glob(f"{glob.escape(folder)}/**/agent-*.jsonl", recursive=True))


TRANSCRIPTS: Transcripts = _ClaudeTranscripts(HOST, _ClaudeReader, folders=["projects"])
