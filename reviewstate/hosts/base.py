"""The description of a host, which each host's `__init__.py` fills in.

It also gives access to the five modules that every host's folder has: `events`, `transcript`,
`install`, `waker` and `reviewer`.
"""

from collections.abc import Callable
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple, cast

if TYPE_CHECKING:
    from reviewstate.hosts.events import Events
    from reviewstate.hosts.install import Installer
    from reviewstate.hosts.reviewer import ModelReviewer
    from reviewstate.hosts.transcript import Transcripts
    from reviewstate.hosts.waker import Waker

# The environment variable that is set for a model reviewer, so that its own hooks do nothing.
REVIEWER_VARIABLE = "REVIEWSTATE_REVIEWER"


class Host(NamedTuple):
    """An agent CLI. Each part is imported on first use, so a hook pays only for what it needs."""

    # The name of its folder, and of its program.
    name: str
    # Returns the directory of the user's settings and history.
    home: Callable[[], str]
    # The directory for its own files inside a project.
    state_directory: str
    shell_tools: tuple[str, ...]
    # The tools that never change a file. Any other may.
    reading_tools: tuple[str, ...]
    # The most bytes of a hook's context or block reason that reach the model without being cut.
    output_bytes: int
    # The command that resumes a session, in the directory where it worked. Its id comes last.
    resume: tuple[str, ...]
    # Environment variables that hold the session's id.
    session_variables: tuple[str, ...] = ()
    # Variables that only say that a process is the agent's.
    marker_variables: tuple[str, ...] = ()
    # Variables that name the agent's process.
    process_variables: tuple[str, ...] = ()
    # Whether shell calls, and not only hooks, get a session variable.
    names_session_in_shell: bool = True
    # Whether one process can hold several sessions.
    shares_process: bool = False
    # Whether the answer in a stop event repeats those of the stops that were blocked before it.
    accumulates_answers: bool = False
    # The key in an MCP call's metadata that has the session's id.
    mcp_session_key: str = ""
    # The ways in which its agent can wait for the person without any hook saying so.
    unreported_waits: str = ""

    @property
    def events(self) -> "Events":
        """Parses its hooks' input and renders their output."""
        return cast("Events", load_part(f"{self.name}.events").EVENTS)

    @property
    def transcripts(self) -> "Transcripts":
        """Finds and reads its record of each session."""
        return cast("Transcripts", load_part(f"{self.name}.transcript").TRANSCRIPTS)

    @property
    def installer(self) -> "Installer":
        """Connects it to reviewstate."""
        return cast("Installer", load_part(f"{self.name}.install").INSTALLER)

    @property
    def waker(self) -> "Waker":
        """Starts a turn in one of its idle sessions."""
        return cast("Waker", load_part(f"{self.name}.waker").WAKER)

    @property
    def reviewer(self) -> "ModelReviewer":
        """Runs it as a reviewer."""
        return cast("ModelReviewer", load_part(f"{self.name}.reviewer").REVIEWER)


def load_part(name: str) -> ModuleType:
    """Import a module below `hosts`, without the cost of importing importlib."""
    return __import__(f"reviewstate.hosts.{name}", fromlist=["__name__"])
