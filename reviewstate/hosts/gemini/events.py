"""Gemini's hook events."""

from reviewstate.hosts.command_hooks import CommandHooks
from reviewstate.hosts.entries import without_blocks
from reviewstate.hosts.events import AskedCall, Event, EventKind, Events
from reviewstate.hosts.gemini import CONTEXT_TAGS, DELEGATE, HOST
from reviewstate.model.records import MESSAGE_PREFIX
from reviewstate.util.jsontext import Object, as_object, as_text

_KINDS = {
    "SessionStart": EventKind.START,
    "BeforeAgent": EventKind.PROMPT,
    "BeforeTool": EventKind.SUBAGENT_START,
    "AfterTool": EventKind.TOOL,
    "Notification": EventKind.PERMISSION,
    "AfterAgent": EventKind.STOP,
    "SessionEnd": EventKind.END,
}
_NO_ANSWER = "[no response text]"


class _GeminiEvents(CommandHooks):
    def refine(self, event: Event, payload: Object) -> Event | None:
        if event.kind in (EventKind.SUBAGENT_START, EventKind.TOOL):
            return _tool_event(event, payload)
        if event.kind is EventKind.PERMISSION:
            return _permission_event(event, payload)
        answer = as_text(payload.get("prompt_response"))
        if answer.endswith(_NO_ANSWER):
            event = event._replace(error="The model gave no response.")
        prompt = without_blocks(event.prompt, *CONTEXT_TAGS)
        return event._replace(
            prompt=prompt,
            by_person=not prompt.startswith(MESSAGE_PREFIX),
            answer=answer.removesuffix(_NO_ANSWER) or None,
        )


def _permission_event(event: Event, payload: Object) -> Event | None:
    if payload.get("notification_type") != "ToolPermission":
        return None
    details = as_object(payload.get("details"))
    subjects = (as_text(details.get(key)) for key in ("command", "fileName", "toolName"))
    asked = AskedCall(
        tool=as_text(details.get("title")),
        subject=next(filter(None, subjects), ""),
        is_question=details.get("type") == "ask_user",
    )
    return event._replace(asked=asked)


def _tool_event(event: Event, payload: Object) -> Event | None:
    runs_subagent = payload.get("tool_name") == DELEGATE
    if event.kind is EventKind.SUBAGENT_START:
        return event if runs_subagent else None
    if runs_subagent:
        return event._replace(kind=EventKind.SUBAGENT_END)
    return event


EVENTS: Events = _GeminiEvents(HOST, _KINDS)
