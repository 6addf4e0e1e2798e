"""Our extension starts a turn in Pi when its waiting hook prints a prompt."""

import json
import os

from reviewstate.core.mail.framing import NUDGE
from reviewstate.hosts.waker import Waker


class _PiWaker(Waker):
    def can_wait(self, agent: str) -> bool:
        # The extension starts a waiter only in a terminal.
        return True

    def end_wait(self) -> int:
        os.write(1, json.dumps({"prompt": NUDGE}).encode())
        return 0


WAKER: Waker = _PiWaker()
