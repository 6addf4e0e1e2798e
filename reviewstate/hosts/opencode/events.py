"""The events that our plugin sends from opencode."""

import os

from reviewstate.core.text.jsontext import Object
from reviewstate.hosts.command_hooks import CommandHooks
from reviewstate.hosts.events import Agent, Event, EventKind, Events
from reviewstate.hosts.opencode import HOST, as_typed
from reviewstate.hosts.opencode.database import Location, current_database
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


class _OpencodeEvents(CommandHooks):
    def refine(self, event: Event, payload: Object) -> Event:
        return event._replace(
            transcript=str(Location(current_database(), event.session)),
            prompt=as_typed(event.prompt),
            by_person=event.by_person and not payload.get("injected"),
        )

    def agent(self) -> Agent:
        # The plugin starts hooks with no shell between.
        return Agent(process.token_of(os.getppid()), shared=True, recognised=True)


EVENTS: Events = _OpencodeEvents(HOST, _KINDS)
