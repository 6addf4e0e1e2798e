"""The ways in which an agent can need the person."""

from enum import StrEnum
from typing import NamedTuple


class Need(StrEnum):
    """The kinds of item in the queue, the most urgent first."""

    PERMISSION = "permission"
    REQUEST = "request"
    QUESTION = "question"
    FAILED = "failed"
    DIED = "died"
    OPEN_CHANGE = "open-change"
    APPROVAL = "approval"
    SILENCED = "silenced"
    CONFLICT = "conflict"
    STALLED = "stalled"


class Holdup(NamedTuple):
    """Something that stopped an agent, as a hook saw it. It may be over by now."""

    session: str
    kind: Need
    since: int
    text: str
    # For a prompt about a tool call: some text that the call's entry will contain.
    call: str = ""
    # Where to read on, for a session that is no longer running.
    transcript: str | None = None
    # The tmux pane that the agent runs in.
    pane: str | None = None
