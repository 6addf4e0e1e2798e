"""Claude Code's hook events."""

import os

from reviewstate.hosts.claude import HOST, INJECTED, PID_VARIABLE
from reviewstate.hosts.command_hooks import CommandHooks
from reviewstate.hosts.events import Agent, Event, EventKind, Events
from reviewstate.util import process
from reviewstate.util.jsontext import Object

_KINDS = {
    "SessionStart": EventKind.START,
    "UserPromptSubmit": EventKind.PROMPT,
    "PostToolUse": EventKind.TOOL,
    "PostToolUseFailure": EventKind.TOOL,
    "PermissionRequest": EventKind.PERMISSION,
    "Stop": EventKind.STOP,
    "StopFailure": EventKind.FAILURE,
    "SessionEnd": EventKind.END,
}


class _ClaudeEvents(CommandHooks):
    def refine(self, event: Event, payload: Object) -> Event | None:
        if _is_from_another_agent(event, payload):
            return None
        if event.kind is EventKind.FAILURE:
            # After a failure, the field for the last answer holds the error's text.
            return event._replace(answer=None, error=event.answer or event.error)
        if event.prompt.startswith(INJECTED):
            return event._replace(by_person=False)
        return event

    def agent(self) -> Agent:
        pid = os.environ.get(PID_VARIABLE, "")
        if pid.isdecimal() and len(pid) < 10:
            found = process.probe(int(pid))
            if found:
                return Agent(found.token, shared=False, recognised=True)
        return super().agent()


def _is_from_another_agent(event: Event, payload: Object) -> bool:
    """Tell whether the call is from Copilot CLI or VS Code's agent, which also run Claude's hooks.

    Their environment variables would also be set in a Claude that they started, so only the payload
    can tell. Both put a time in it, and neither keeps its transcript in Claude's `projects` folder.
    """
    if "timestamp" not in payload:
        return False
    if event.transcript is None:
        return True
    folder_of_projects = os.path.dirname(os.path.dirname(event.transcript))
    return os.path.basename(folder_of_projects) != "projects"


EVENTS: Events = _ClaudeEvents(HOST, _KINDS)
