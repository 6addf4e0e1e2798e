"""Pi, whose events reach us through `extension.js`."""

import os

from reviewstate.hosts.base import Host


def home() -> str:
    """Return the directory of the user's settings and history."""
    return os.path.expanduser(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent")


HOST = Host(
    name="pi",
    home=home,
    state_directory=".pi",
    shell_tools=("bash", "powershell"),
    reading_tools=("read", "grep", "find", "ls", "tool_search"),
    # Pi sets no limit.
    output_bytes=8500,
    resume=("pi", "--session"),
    session_variables=("PI_SESSION_ID",),
    marker_variables=("PI_CODING_AGENT",),
    unreported_waits="the prompts of its extensions",
)
