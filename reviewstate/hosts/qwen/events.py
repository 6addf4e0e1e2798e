"""Qwen Code's hook events."""

from reviewstate.hosts.command_hooks import CommandHooks
from reviewstate.hosts.entries import time_of
from reviewstate.hosts.events import Event, EventKind, Events
from reviewstate.hosts.qwen import HOST
from reviewstate.hosts.qwen.lag import wait_for_answer
from reviewstate.model.records import MESSAGE_PREFIX
from reviewstate.util.jsontext import Object, as_objects, as_text

_KINDS = {
    "SessionStart": EventKind.START,
    "UserPromptSubmit": EventKind.PROMPT,
    "PermissionRequest": EventKind.PERMISSION,
    "Stop": EventKind.STOP,
    "StopFailure": EventKind.FAILURE,
    # Nothing else follows Esc.
    "Notification": EventKind.IDLE,
    "SessionEnd": EventKind.END,
}
_NO_ANSWER = "[no response text]"
_TASK_ENDS = ("completed", "failed", "cancelled")
_LONGEST_ID = 200


class _QwenEvents(CommandHooks):
    def parse(self, payload: Object) -> Event | None:
        # Ignore `agent_id`: no subagent's event is to be left out, and the parent's may carry one.
        return super().parse(payload | {"agent_id": None})

    def refine(self, event: Event, payload: Object) -> Event | None:
        match event.kind:
            case EventKind.PROMPT:
                return _prompt(event, payload)
            case EventKind.STOP:
                return _stop(event, payload)
            case EventKind.FAILURE:
                error = as_text(payload.get("error_details")) or event.error
                return event._replace(answer=None, error=error)
            case EventKind.IDLE:
                return _idle(event, payload)
        return event

    def is_shared(self, argv: list[str]) -> bool:
        return "--acp" in argv


def _prompt(event: Event, payload: Object) -> Event:
    if not event.prompt:
        # The results of a batch of tools are on their way to the model.
        return event._replace(kind=EventKind.TOOL)
    # This is the prompt as typed, without the text of the files that it names.
    # It is missing if the prompt came from the history or from Vim mode.
    submitted = as_text(payload.get("submitted_prompt"))
    return event._replace(
        turn=as_text(payload.get("prompt_id"))[:_LONGEST_ID] or None,
        prompt=submitted or event.prompt,
        by_person=bool(submitted) or not event.prompt.startswith(MESSAGE_PREFIX),
        author_unknown=not submitted,
    )


def _stop(event: Event, payload: Object) -> Event:
    if event.answer == _NO_ANSWER:
        event = event._replace(answer=None)
    if event.transcript and not wait_for_answer(event.transcript, time_of(payload)):
        event = event._replace(transcript_lags=True)
    tasks = as_objects(payload.get("background_tasks"))
    return event._replace(background=any(task.get("status") not in _TASK_ENDS for task in tasks))


def _idle(event: Event, payload: Object) -> Event | None:
    at = time_of(payload)
    if payload.get("notification_type") != "idle_prompt" or not at:
        return None
    return event._replace(at=at)


EVENTS: Events = _QwenEvents(HOST, _KINDS)
