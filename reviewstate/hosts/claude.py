"""Claude Code."""

import os
import zlib
from collections.abc import Iterator
from typing import Any, ClassVar

from reviewstate.core.records import COMMAND, RUN_FAILED, RUN_STOPPED, Entry
from reviewstate.core.review.policy import STOP_HOOK_SECONDS
from reviewstate.core.text.jsontext import Object, as_object, as_objects, as_text
from reviewstate.hosts import reader
from reviewstate.hosts.base import Agent, Assignment, Event, Host, Installed, Invocation
from reviewstate.hosts.reader import Reader, Sourced
from reviewstate.system import process

_EDITORS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_INJECTED = (
    *("<task-notification>", "<local-command-", "<bash-stdout>", "<bash-stderr>"),
    *("Stop hook feedback:", "<user-prompt-submit-hook>", "<teammate-message"),
)
_GLUED = ("system-reminder", "ide_opened_file", "ide_selection")
_WAITER_SECONDS = 7 * 24 * 3600


class ClaudeReader(Reader):
    def feed(self, record: Object, position: int) -> Iterator[Sourced]:
        self.session = self.session or as_text(record.get("sessionId"))
        if record.get("isSidechain"):
            self.is_subagent = self.is_subagent or not self.cwd
            return
        self.enter(record.get("cwd"))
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
    elif text.strip() and (origin == "human" or not (origin or text.startswith(_INJECTED))):
        yield reader.said("user", text, at)


class Claude(Host):
    name = "claude"
    reader = ClaudeReader
    answer_key = "result"
    history = ("projects",)
    kinds: ClassVar = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PostToolUse": "tool",
        "PostToolUseFailure": "tool",
        "Stop": "stop",
        "StopFailure": "failed",
        "SessionEnd": "end",
    }
    hooks = (
        Installed("SessionStart", 60),
        Installed("SessionStart", _WAITER_SECONDS, "wait"),
        Installed("UserPromptSubmit", 60),
        # Esc and API errors skip Stop, and a turn that began with a wake has used its waiter up.
        Installed("UserPromptSubmit", _WAITER_SECONDS, "wait"),
        Installed("PostToolUse", 10, "bell"),
        Installed("PostToolUseFailure", 10, "bell"),
        Installed("Stop", STOP_HOOK_SECONDS),
        Installed("Stop", _WAITER_SECONDS, "wait"),
        Installed("StopFailure", 10),
        Installed("SessionEnd", 3),
    )

    def refine(self, event: Event, payload: Object) -> Event:
        if event.kind == "failed":  # its last message is the error's text
            return event._replace(answer=None, error=event.answer or event.error)
        return event._replace(by_person=event.by_person and not event.prompt.startswith(_INJECTED))

    def agent_process(self) -> Agent:
        pid = os.environ.get("CLAUDE_PID", "")
        found = process.probe(int(pid)) if pid.isdecimal() and len(pid) < 10 else None
        return Agent(found.token, False, True) if found else super().agent_process()

    def wakes_by_waiter(self, agent: str) -> bool:
        """Only in a terminal: a headless run is never idle, and would wait for the waiter."""
        headless = {"-p", "--print"}.intersection(process.arguments(process.pid_of(agent)))
        return os.environ.get("CLAUDE_CODE_ENTRYPOINT", "cli") == "cli" and not headless

    def home(self) -> str:
        return os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")

    def mcp_file(self) -> str:
        directory = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~")
        return os.path.join(directory, ".claude.json")

    def reviewer(self, assignment: Assignment) -> Invocation:
        """Prepare a review. The import is here so that hooks do not pay for it."""
        from reviewstate.hosts import claude_reviewer

        return claude_reviewer.invocation(assignment, self.home())


HOST = Claude()
