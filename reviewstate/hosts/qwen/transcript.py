"""Qwen Code's transcripts."""

import glob
import os
import re
from collections.abc import Iterator

from reviewstate.hosts import entries
from reviewstate.hosts.entries import count, response, time_of
from reviewstate.hosts.jsonl import JsonlTranscripts
from reviewstate.hosts.qwen import HOST
from reviewstate.hosts.reader import Reader
from reviewstate.hosts.transcript import KeyedEntry, Transcripts, checksum
from reviewstate.model.records import COMMAND, Entry
from reviewstate.model.transcripts import Rank, Tokens, Usage
from reviewstate.util.jsontext import Object, as_object, as_objects, as_text

_EDITORS = ("write_file", "edit", "notebook_edit")
_TYPED = (None, "mid_turn_user_message", "realtime_message")
_CONTEXT_TAGS = ("system-reminder", "qwen:user-prompt-submit-context")
_ATTACHMENTS = "\n--- Content from "
# The main agent's requests have ids like `SESSION########1`. A subagent's or side task's do not.
_MAIN_REQUEST = "########"
# Qwen Code retries after these statuses, and after it has compacted an overlong request.
_RETRIED_STATUSES = (408, 429)
_OVERLONG = r"(?i)context.(length|window)|too long|input length"


class _QwenReader(Reader):
    def __init__(self, memory: Object, path: str = "") -> None:
        super().__init__(memory, path)
        self._name = os.path.basename(path).partition(".jsonl")[0]
        self.is_subagent = self._name.startswith("agent-")

    def feed(self, record: Object, line: int) -> Iterator[KeyedEntry]:
        if "type" not in record:
            return
        self._identify(record)
        self.note_directory(record.get("cwd"))
        self.note_branch(record.get("gitBranch"))
        for index, entry in enumerate(self._entries(record)):
            row = as_text(record.get("uuid")) or f"@{line}"
            # A row may be written in pieces that share its id.
            yield f"{row}:{index}:{checksum(entry.text)}", entry

    def _identify(self, record: Object) -> None:
        named = as_text(record.get("sessionId"))
        if self.session or not named:
            return
        if self.is_subagent:
            # An agent's id is only its type and the call that started it.
            self.session = f"{self._name}-{named[:8]}"
            self.parent = named
        else:
            self.session = named
            self.continues = as_text(as_object(record.get("forkedFrom")).get("sessionId"))

    def _entries(self, record: Object) -> Iterator[Entry]:
        at = entries.time_of(record)
        parts = as_objects(as_object(record.get("message")).get("parts"))
        match record["type"]:
            case "user" if _is_typed(record):
                yield from _from_user(parts, at)
            case "assistant":
                self.note_model(record.get("model"))
                yield from _from_model(parts, at)
            case "tool_result":
                yield from _from_tool(parts, as_object(record.get("toolCallResult")), at)
            case "system":
                yield from self._from_system(record, at)

    def _from_system(self, record: Object, at: int) -> Iterator[Entry]:
        payload = as_object(record.get("systemPayload"))
        logged = as_object(payload.get("uiEvent"))
        subtype = record.get("subtype")
        if subtype == "custom_title":
            rank = Rank.HOST if payload.get("titleSource") == "auto" else Rank.RENAMED
            self.note_title(payload.get("customTitle"), rank, at)
        elif subtype == "slash_command" and payload.get("phase") == "invocation":
            yield entries.notice(COMMAND, as_text(payload.get("rawCommand")), at, kind="event")
        elif logged.get("event.name") == "qwen-code.api_response":
            self.note_usage(usage_in(record, logged))
        elif logged.get("event.name") == "qwen-code.api_error":
            yield from _from_error(logged, at)


def _is_typed(record: Object) -> bool:
    return record.get("subtype") in _TYPED and record.get("provenance") in (None, "real_user")


def _from_user(parts: list[Object], at: int) -> Iterator[Entry]:
    typed = []
    for part in parts:
        text = as_text(part.get("text"))
        if text.startswith(_ATTACHMENTS):
            break
        if "inlineData" in part:
            text = "[data]"
        typed.append(entries.without_blocks(text, *_CONTEXT_TAGS))
    text = "\n".join(filter(None, typed))
    if text.strip():
        yield entries.prompt(text, at)


def _from_model(parts: list[Object], at: int) -> Iterator[Entry]:
    for part in parts:
        if "functionCall" in part:
            call = as_object(part["functionCall"])
            yield entries.tool_call_in(call, at, arguments_key="args", editors=_EDITORS)
        elif as_text(part.get("text")).strip() and not part.get("thought"):
            yield entries.answer(part["text"], at)


def _from_tool(parts: list[Object], outcome: Object, at: int) -> Iterator[Entry]:
    for part in parts:
        result = as_object(part.get("functionResponse"))
        if not result:
            continue
        response = as_object(result.get("response"))
        output = response.get("error") or response.get("output")
        failed = "error" in response or outcome.get("status") == "error"
        yield entries.tool_result(as_text(result.get("id")), output, at, failed)
    shown = as_object(outcome.get("resultDisplay"))
    if shown.get("type") == "ask_user_question_answers":
        answers = [as_text(each.get("answer")) for each in as_objects(shown.get("answers"))]
        if any(answers):
            yield entries.prompt("\n".join(answers), at)
    if outcome.get("executionStatus") == "cancelled":
        yield entries.interruption(at)


def _from_error(logged: Object, at: int) -> Iterator[Entry]:
    if _MAIN_REQUEST not in as_text(logged.get("prompt_id")):
        return
    message = as_text(logged.get("error_message"))
    status = logged.get("status_code")
    is_refusal = status in range(400, 500) and status not in _RETRIED_STATUSES
    if is_refusal and not re.search(_OVERLONG, message):
        yield entries.failure(message, at)
    else:
        yield entries.notice("request.failed", message, at)


def usage_in(record: Object, logged: Object) -> Usage | None:
    """Return what a response used. `logged` is the record's event."""
    row = as_text(record.get("uuid"))
    if not row:
        return None
    prompt = count(logged, "input_token_count")
    cached = count(logged, "cached_content_token_count")
    # Only some providers count reasoning as output, but all have it in the total.
    beyond_prompt = count(logged, "total_token_count") - prompt
    tokens = Tokens(
        input_tokens=max(0, prompt - cached),
        cache_read_tokens=cached,
        output_tokens=max(count(logged, "output_token_count"), beyond_prompt),
    )
    at = time_of(record)
    if at and "forkedFrom" in record:
        # Tokens count for the earliest record of a response, so a fork's copy is dated later.
        at += 1
    return response(f"qwen:{row}", at, as_text(logged.get("model")), tokens)


class _QwenTranscripts(JsonlTranscripts):
    def usual_places(self) -> list[str]:
        runtime = os.environ.get("QWEN_RUNTIME_DIR")
        if runtime:
            return [os.path.join(os.path.expanduser(runtime), "projects")]
        return super().usual_places()

    def subagents(self, location: str, session: str) -> list[str]:
        project = os.path.dirname(os.path.dirname(location))
        folder = glob.escape(os.path.join(project, "subagents", session))
        return sorted(glob.glob(f"{folder}/agent-*.jsonl"))


TRANSCRIPTS: Transcripts = _QwenTranscripts(HOST, _QwenReader, folders=["projects"])
