"""The events that our extension sends from inside Pi."""

import os

from reviewstate.core.text.jsontext import Object
from reviewstate.hosts.command_hooks import CommandHooks
from reviewstate.hosts.events import Agent, Event, EventKind, Events
from reviewstate.hosts.pi import HOST
from reviewstate.hosts.pi.skills import as_typed
from reviewstate.system import process

_KINDS = {
    "SessionStart": EventKind.START,
    "UserPromptSubmit": EventKind.PROMPT,
    "PostToolUse": EventKind.TOOL,
    "Stop": EventKind.STOP,
    "Interrupt": EventKind.INTERRUPT,
    "StopFailure": EventKind.FAILURE,
    "SessionEnd": EventKind.END,
}


class _PiEvents(CommandHooks):
    def refine(self, event: Event, payload: Object) -> Event:
        if payload.get("injected"):
            return event._replace(by_person=False)
        return event._replace(prompt=as_typed(event.prompt))

    def agent(self) -> Agent:
        # The extension starts hooks without a shell, whatever program Pi is embedded in.
        return Agent(process.token_of(os.getppid()), shared=False, recognised=True)


EVENTS: Events = _PiEvents(HOST, _KINDS)
