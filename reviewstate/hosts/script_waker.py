"""Waking a host that runs a script of ours, which starts a turn when the waiter prints a prompt."""

import json
import os

from reviewstate.hosts.waker import NUDGE, Waker


class ScriptWaker(Waker):
    """Wakes a session by printing a prompt, which our script in the host then submits."""

    def can_wait(self, agent: str) -> bool:
        """Allow it always, since the script starts a waiter only in a terminal."""
        return True

    def end_wait(self) -> int:
        """Print the prompt."""
        os.write(1, json.dumps({"prompt": NUDGE}).encode())
        return 0
