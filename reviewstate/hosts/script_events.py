"""The events that a script of ours sends from inside a host that has no command hooks."""

import os

from reviewstate.hosts.base import Host
from reviewstate.hosts.command_hooks import CommandHooks
from reviewstate.hosts.events import Agent, Event, EventKind
from reviewstate.util import process
from reviewstate.util.jsontext import Object

_KINDS = {
    "SessionStart": EventKind.START,
    "UserPromptSubmit": EventKind.PROMPT,
    "PostToolUse": EventKind.TOOL,
    "PermissionRequest": EventKind.PERMISSION,
    "Stop": EventKind.STOP,
    "Interrupt": EventKind.INTERRUPT,
    "StopFailure": EventKind.FAILURE,
    "SessionEnd": EventKind.END,
}


class ScriptEvents(CommandHooks):
    """Implements `Events` for our script. A subclass adds what its host does differently."""

    def __init__(self, host: Host) -> None:
        super().__init__(host, _KINDS)

    def parse(self, payload: Object) -> Event | None:
        """Return the event. The script says which prompts no person typed."""
        event = super().parse(payload)
        if event and payload.get("injected"):
            return event._replace(by_person=False)
        return event

    def agent(self) -> Agent:
        """Return the parent, whatever its name, since the script starts hooks without a shell."""
        parent = process.token_of(os.getppid())
        return Agent(parent, shared=self._host.shares_process, recognised=True)
