"""How long a hook may spend on each step that could go on and on."""

from typing import NamedTuple

from reviewstate.hosts.events import EventKind


class Deadlines(NamedTuple):
    """Seconds for each step. What a step leaves undone waits for the next hook."""

    # For all waiting together, so that a hook that cannot write is gone within two seconds.
    database: float = 1.6
    transcript: float = 1.0
    # Subagents are looked for only when their parent's run ends.
    subagents: float | None = None
    # With the gate on, recording has no deadline.
    recording: float = 1.0


DEADLINES = {kind: Deadlines() for kind in EventKind} | {
    # A stop is the last good chance to take in a long turn.
    EventKind.STOP: Deadlines(transcript=4.0, subagents=0.5),
    EventKind.INTERRUPT: Deadlines(subagents=0.15),
    EventKind.IDLE: Deadlines(subagents=0.15),
    EventKind.FAILURE: Deadlines(subagents=0.15),
    # Hosts give the last hook 1.5 s.
    EventKind.END: Deadlines(database=0.6, transcript=0.4, subagents=0.15, recording=0.6),
}
