"""Our plugin starts a turn in opencode when its waiting hook prints a prompt."""

import json
import os

from reviewstate.core.mail.framing import NUDGE
from reviewstate.hosts.waker import Waker


class _OpencodeWaker(Waker):
    def can_wait(self, agent: str) -> bool:
        # The plugin starts no waiter in `opencode run`.
        return True

    def end_wait(self) -> int:
        os.write(1, json.dumps({"prompt": NUDGE}).encode())
        return 0


WAKER: Waker = _OpencodeWaker()
