"""Copilot's hook events."""

import contextlib
import json
import os
import re

from reviewstate.hosts.command_hooks import CommandHooks
from reviewstate.hosts.copilot import HOST, SESSIONS, TRANSCRIPT, home
from reviewstate.hosts.copilot.rows import has_hook_since, is_block_reason, works_in_background
from reviewstate.hosts.entries import time_of
from reviewstate.hosts.events import Agent, AskedCall, Event, EventKind, Events
from reviewstate.hosts.lag import wait_for
from reviewstate.model.records import MESSAGE_PREFIX
from reviewstate.util import process
from reviewstate.util.jsontext import Object, as_object, as_text
from reviewstate.util.strings import clean, cut

_KINDS = {
    "SessionStart": EventKind.START,
    "UserPromptSubmit": EventKind.PROMPT,
    "PostToolUse": EventKind.TOOL,
    "PostToolUseFailure": EventKind.TOOL,
    # Unlike its `PermissionRequest`, this comes only if no rule has settled the matter.
    "Notification": EventKind.PERMISSION,
    "Stop": EventKind.STOP,
    "ErrorOccurred": EventKind.FAILURE,
    "SessionEnd": EventKind.END,
}
_INJECTED = (MESSAGE_PREFIX, "<system_notification>")
_FINAL_FAILURE = (
    r"invalid_request|invalid_api_key|authentication_error|permission_error"
    r"|insufficient_quota|quota_exceeded|model_not_(found|supported)"
)
# Copilot retries after a server's error, and compacts after an overlong request.
_RETRIED = r'"code": ?"?(429|5\d\d)\b|context_length|prompt_tokens|too long'
# Half of the 3 s that `install` gives a session's last hook.
_PATIENCE_SECONDS = 1.5


class _CopilotEvents(CommandHooks):
    def parse(self, payload: Object) -> Event | None:
        # A notification spells this one field in Copilot's own way.
        return super().parse({"session_id": payload.get("sessionId")} | payload)

    def refine(self, event: Event, payload: Object) -> Event | None:
        transcript = event.transcript or _transcript_of(event.session)
        event = event._replace(transcript=transcript)
        if event.kind in (EventKind.START, EventKind.TOOL):
            return event
        if event.kind is EventKind.PERMISSION:
            return _permission_event(event, payload)
        if event.kind is EventKind.FAILURE:
            if not _has_ended_turn(payload):
                return None
            event = event._replace(error=_error_in(payload) or None)
        if transcript and not _wait_for_rows(transcript, time_of(payload)):
            event = event._replace(transcript_lags=True)
        if event.prompt.startswith(_INJECTED):
            return event._replace(by_person=False)
        if transcript and event.kind is EventKind.PROMPT:
            return event._replace(by_person=not is_block_reason(transcript, event.prompt))
        if transcript and event.kind is EventKind.STOP:
            return event._replace(background=works_in_background(transcript))
        return event

    def render(
        self, event: Event, *, context: str | None, block: str | None, notice: str | None
    ) -> bytes:
        lines: list[Object] = []
        if notice:
            lines.append({"type": "progress", "message": clean(cut(notice, HOST.output_bytes))})
        if block:
            lines.append({"decision": "block", "reason": clean(cut(block, HOST.output_bytes))})
        elif context:
            lines.append({"additionalContext": clean(context)})
        return "".join(f"{json.dumps(line, ensure_ascii=False)}\n" for line in lines).encode()

    def agent(self) -> Agent:
        agent = super().agent()
        return agent._replace(shared=_sessions_open_in(process.pid_of(agent.process)) > 1)


def _permission_event(event: Event, payload: Object) -> Event | None:
    message = as_text(payload.get("message"))
    match payload.get("notification_type"):
        case "permission_prompt":
            action, _, subject = message.partition(": ")
            return event._replace(asked=AskedCall(action, subject))
        case "elicitation_dialog":
            return event._replace(asked=AskedCall("", message, is_question=True))
    return None


def _transcript_of(session: str) -> str | None:
    """Work out the path of a session's transcript, which only a stop event gives."""
    if not re.fullmatch(r"[\w-]{1,200}", session):
        return None
    return os.path.abspath(os.path.join(home(), SESSIONS, session, TRANSCRIPT))


def _wait_for_rows(transcript: str, at: int) -> bool:
    """Wait until the transcript has reached this hook, and tell whether it did in time.

    Copilot holds rows back until 100 ms after the last one, which is this hook's own.
    """
    if not at or not os.path.isdir(os.path.dirname(transcript)):
        return True
    return wait_for(lambda: has_hook_since(transcript, at), _PATIENCE_SECONDS)


def _has_ended_turn(payload: Object) -> bool:
    """Tell whether an error is final. Copilot calls even those errors recoverable."""
    if payload.get("error_context") != "model_call":
        return False
    if payload.get("recoverable") is False:
        return True
    message = _error_in(payload)
    return bool(re.search(_FINAL_FAILURE, message)) and not re.search(_RETRIED, message)


def _error_in(payload: Object) -> str:
    return as_text(as_object(payload.get("error")).get("message"))


def _sessions_open_in(pid: int) -> int:
    """Count the sessions that a process has open, by the lock file in each one's folder."""
    sessions = os.path.join(home(), SESSIONS)
    with contextlib.suppress(OSError):
        lock_files = (f"{sessions}/{name}/inuse.{pid}.lock" for name in os.listdir(sessions))
        return sum(map(os.path.exists, lock_files))
    return 0


EVENTS: Events = _CopilotEvents(HOST, _KINDS)
