"""The agent CLIs that reviewstate works with, called hosts: what each sends, writes and accepts.

To add a host, add a folder here and its name to `NAMES`.
"""

from collections.abc import Mapping

from reviewstate.hosts.base import Host, load_part
from reviewstate.util.errors import require_choice

NAMES = ("claude", "codex", "gemini", "pi", "opencode", "copilot", "qwen")
# The names as a phrase, for help text.
CHOICES = f"{', '.join(NAMES[:-1])} or {NAMES[-1]}"


def load_host(name: str) -> Host:
    """Return the host of this name."""
    require_choice("the host", name, NAMES)
    host: Host = load_part(name).HOST
    return host


def all_hosts() -> list[Host]:
    """Return every host. This is cheap, since it imports only each folder's `__init__.py`."""
    return [load_host(name) for name in NAMES]


def shell_tools() -> set[str]:
    """Name the tools with which agents run shell commands."""
    return {tool for host in all_hosts() for tool in host.shell_tools}


def reading_tools() -> set[str]:
    """Name the tools that never change a file."""
    return {tool for host in all_hosts() for tool in host.reading_tools}


def agent_variables() -> list[str]:
    """Name the variables that show a process to have been started by an agent."""
    names: list[str] = []
    for host in all_hosts():
        names += host.session_variables + host.marker_variables
    return names


def inherited_variables() -> list[str]:
    """Name the variables of an agent that a reviewer must not inherit."""
    return agent_variables() + [name for host in all_hosts() for name in host.process_variables]


def session_in_mcp_call(metadata: Mapping[str, object]) -> str | None:
    """Return the id of the session that made an MCP call, if its host puts that in the metadata."""
    keys = [host.mcp_session_key for host in all_hosts() if host.mcp_session_key]
    for key in keys:
        session = metadata.get(key)
        if isinstance(session, str):
            return session
    return None
