"""Codex starts a turn when a message is queued for an idle thread."""

from reviewstate.hosts.waker import NUDGE, Waker
from reviewstate.model.records import Presence
from reviewstate.util import process
from reviewstate.util.errors import ToolError
from reviewstate.util.run import environment, find_program, require_program, run

_SECONDS = 5


class _CodexWaker(Waker):
    can_nudge = True

    def nudge(self, presence: Presence) -> None:
        argv = [_program(presence), "queue", "--thread", presence.id, "--message", NUDGE]
        result = run(argv, "/", environment(CODEX_HOME=presence.home or ""), _SECONDS)
        if result.code:
            raise ToolError(f"codex queue failed ({result.complaint})")


def _program(presence: Presence) -> str:
    # An MCP server's PATH may lack the codex that the session itself was started from.
    started_as = process.arguments(process.pid_of(presence.process))[0]
    if started_as.endswith("/codex") and not find_program("codex"):
        return require_program(started_as)
    return require_program("codex")


WAKER: Waker = _CodexWaker()
