"""What a host's `install.py` must provide."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from reviewstate.util import files


class Setup(NamedTuple):
    """What a host is to be connected to."""

    # The command line that starts reviewstate.
    program: list[str]
    database: str
    config: str
    # Whether the MCP server's extra is installed.
    has_mcp: bool
    # How long a call to that server may take.
    mcp_seconds: int

    def hook_command(self, host: str) -> list[str]:
        """Return the command line that handles one of this host's events."""
        options = ["--host", host, "--db", self.database, "--fallback-config", self.config]
        return [*self.program, "hook", *options]

    def mcp_command(self) -> list[str]:
        """Return the command line of the MCP server."""
        return [*self.program, "--db", self.database, "mcp", "--fallback-config", self.config]


class SettingsEdit(Protocol):
    """A change to one file, worked out but not yet made."""

    path: str

    @property
    def changed(self) -> bool:
        """Whether saving would make a difference."""

    def save(self) -> None:
        """Make the change."""


class Removal:
    """A `SettingsEdit` that removes a file of ours, which is known to exist."""

    changed = True

    def __init__(self, path: str) -> None:
        self.path = path

    def save(self) -> None:
        """Remove the file."""
        files.remove(self.path)


class Connection(NamedTuple):
    """What an installer finds installed in a host, for `doctor` to check."""

    # The file that has the hooks, or that switches them off.
    path: str
    # The user has told the host to run no hooks.
    switched_off: bool
    # The real paths that the hooks are given.
    databases: set[str]
    configs: set[str]
    # The values of `Setup.program` that they start.
    programs: set[tuple[str, ...]]
    # Something that installing again would put right.
    problem: str | None


class Installer(Protocol):
    """Connects a host, through its settings or with a plugin file. It writes nothing itself."""

    # What the person must still do after installing, if anything.
    next_step: str
    # What to tell the person when there is no MCP server, if anything.
    without_mcp: str

    def install(self, setup: Setup) -> Sequence[SettingsEdit]:
        """Return the edits that connect the host, or raise InputError."""

    def uninstall(self) -> Sequence[SettingsEdit]:
        """Return the edits that take out all that `install` adds, and nothing else."""

    def diagnose(self) -> Connection | None:
        """Describe what is installed, or return None if nothing is."""
