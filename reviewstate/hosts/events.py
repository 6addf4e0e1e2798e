"""A hook call as reviewstate sees it, and what a host's `events.py` must provide."""

from enum import StrEnum
from typing import NamedTuple, Protocol

from reviewstate.util.jsontext import Object


class EventKind(StrEnum):
    """What happened. Each kind has a handler in `hooks/events.py`."""

    START = "start"
    PROMPT = "prompt"
    TOOL = "tool"
    # Only from hosts whose subagents' tool events look like the parent's.
    SUBAGENT_START = "subagent-start"
    SUBAGENT_END = "subagent-end"
    # The host is showing the person a prompt about a tool call.
    PERMISSION = "permission"
    STOP = "stop"
    INTERRUPT = "interrupt"
    # The agent waits for a prompt. Only from hosts that have no event for an interrupt.
    # It follows every run, and may come late.
    IDLE = "idle"
    FAILURE = "failure"
    END = "end"


class AskedCall(NamedTuple):
    """A tool call that waits for the person."""

    tool: str
    # Its main argument, such as the command, the file or the question.
    subject: str
    # The tool does nothing but ask the person something.
    is_question: bool = False


class Event(NamedTuple):
    """One hook call."""

    kind: EventKind
    # The host's own name for it.
    name: str
    session: str
    cwd: str | None
    # A location that the host's `Transcripts` can open.
    transcript: str | None
    model: str | None
    turn: str | None
    prompt: str
    # A person typed the prompt; neither the host nor reviewstate made it up.
    by_person: bool
    answer: str | None
    error: str | None
    # The stop follows a block, ours or another hook's.
    continued: bool
    # Work goes on after the stop, so that later edits may still be the agent's.
    background: bool
    # The session starts in place of another, in the same process.
    cleared: bool = False
    # The host does not say who wrote the prompt. It is then the person's only if it begins a turn.
    author_unknown: bool = False
    # When it happened, if the hook may run much later.
    at: int = 0
    # The transcript may still lack some of the turn's tool calls.
    transcript_lags: bool = False
    asked: AskedCall | None = None
    # The session ends because the person left it, and not because a headless run is over.
    left_by_person: bool = False


class Agent(NamedTuple):
    """The process that a session runs in."""

    process: str
    # Other sessions run in the same process.
    shared: bool
    # It is the host's own process, not just the nearest ancestor that is no shell.
    recognised: bool


class Events(Protocol):
    """Translates between a host's hook format and reviewstate's events."""

    def parse(self, payload: Object) -> Event | None:
        """Return the event, or None if it is unknown, a subagent's or another program's."""

    def render(
        self, event: Event, *, context: str | None, block: str | None, notice: str | None
    ) -> bytes:
        """Return the hook's output: context or a block for the model, a notice for the person."""

    def agent(self) -> Agent:
        """Find the agent that started this hook."""
