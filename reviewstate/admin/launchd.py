"""The launchd agent that prunes on macOS, where cron skips a job while the laptop sleeps."""

import os
import plistlib
import shlex
import sys

from reviewstate.admin.command_lines import PRUNE_HOUR, PRUNE_MINUTE, prune_command
from reviewstate.hosts.install import Setup
from reviewstate.util import files
from reviewstate.util.errors import InputError

_LABEL = "reviewstate.prune"


class AgentFile:
    """A change to the agent's property list. With no content, that is its removal."""

    def __init__(self, content: bytes | None) -> None:
        self.path = os.path.expanduser(f"~/Library/LaunchAgents/{_LABEL}.plist")
        self._content = content

    @property
    def changed(self) -> bool:
        """Whether saving would make a difference."""
        if not os.path.isfile(self.path):
            return self._content is not None
        return files.read_bytes(self.path) != self._content

    def save(self) -> None:
        """Write the file, or remove it."""
        if self._content is None:
            files.remove(self.path)
            return
        os.makedirs(os.path.dirname(self.path), exist_ok=True)
        files.write_bytes(self.path, self._content)

    @property
    def next_step(self) -> str:
        """Say how to make launchd heed the change before the next login."""
        domain = f"gui/{os.getuid()}"
        unload = f"launchctl bootout {domain}/{_LABEL}"
        if self._content is None:
            return f"To stop the nightly prune before you next log in, run: {unload}"
        load = f"launchctl bootstrap {domain} {shlex.quote(self.path)}"
        if os.path.isfile(self.path):
            load = f"{unload}; {load}"
        return f"To start the nightly prune before you next log in, run: {load}"


def is_available() -> bool:
    """Tell whether this system has launchd."""
    return sys.platform == "darwin"


def agent_for(setup: Setup) -> AgentFile:
    """Return the agent that prunes every night, or on waking if the Mac slept through that."""
    if not is_available():
        raise InputError("only macOS has launchd: use the crontab line that `install` prints")
    job = {
        "Label": _LABEL,
        "ProgramArguments": prune_command(setup),
        "EnvironmentVariables": {"REVIEWSTATE_CONFIG": setup.config},
        "StartCalendarInterval": {"Hour": PRUNE_HOUR, "Minute": PRUNE_MINUTE},
        # Not "Background", whose throttled disk would keep hooks waiting for the write lock.
        "ProcessType": "Standard",
        "StandardErrorPath": os.path.expanduser(f"~/Library/Logs/{_LABEL}.log"),
    }
    try:
        return AgentFile(plistlib.dumps(job))
    except ValueError as error:
        raise InputError(f"launchd cannot be given these paths: {error}") from error


def is_set_up(setup: Setup) -> bool:
    """Tell whether the agent is there, and starts this installation."""
    try:
        return not agent_for(setup).changed
    except (InputError, OSError):
        return False
