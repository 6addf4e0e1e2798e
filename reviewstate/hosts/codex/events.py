"""Codex's hook events."""

import re

from reviewstate.hosts.codex import HOST
from reviewstate.hosts.command_hooks import CommandHooks
from reviewstate.hosts.entries import text_of
from reviewstate.hosts.events import Event, EventKind, Events
from reviewstate.util.jsontext import Object

_KINDS = {
    "SessionStart": EventKind.START,
    "UserPromptSubmit": EventKind.PROMPT,
    "PostToolUse": EventKind.TOOL,
    "PermissionRequest": EventKind.PERMISSION,
    "Stop": EventKind.STOP,
    "Interrupt": EventKind.INTERRUPT,
    "PostModelRequest": EventKind.FAILURE,
    "SessionEnd": EventKind.END,
}
_FINAL_FAILURE = r"invalid_request_error|usage_limit|insufficient_quota"


class _CodexEvents(CommandHooks):
    def refine(self, event: Event, payload: Object) -> Event | None:
        is_from_subagent = payload.get("thread_id", event.session) != event.session
        if is_from_subagent and event.kind is not EventKind.PERMISSION:
            return None
        if event.kind is EventKind.FAILURE:
            return _final_failure(event, payload)
        return event

    def is_shared(self, argv: list[str]) -> bool:
        return "app-server" in argv


def _final_failure(event: Event, payload: Object) -> Event | None:
    """Keep the event only if the model request ended the turn."""
    if payload.get("status") != "failed" or payload.get("kind", "sampling") != "sampling":
        return None
    error = text_of(payload.get("error"))
    # Codex compacts after an overlong request, and goes on.
    if "context_length" in error:
        return None
    # It retries the other failures.
    if not re.search(_FINAL_FAILURE, error):
        return None
    return event._replace(error=error)


EVENTS: Events = _CodexEvents(HOST, _KINDS)
