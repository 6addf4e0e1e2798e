"""Claude Code starts a turn when one of its background hooks exits with 2."""

import os

from reviewstate.hosts.waker import NUDGE, Waker
from reviewstate.util import process

_WAKE = 2


class _ClaudeWaker(Waker):
    def can_wait(self, agent: str) -> bool:
        # Only in a terminal: a headless run is never idle, and would wait for the waiter.
        if os.environ.get("CLAUDE_CODE_ENTRYPOINT", "cli") != "cli":
            return False
        return {"-p", "--print"}.isdisjoint(process.arguments(process.pid_of(agent)))

    def end_wait(self) -> int:
        os.write(2, NUDGE.encode())
        return _WAKE


WAKER: Waker = _ClaudeWaker()
