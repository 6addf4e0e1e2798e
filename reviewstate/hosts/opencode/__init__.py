"""opencode."""

import os
import re

from reviewstate.hosts.base import Host

# The plugin puts these tags around the context that it adds to a tool's output.
CONTEXT_TAG = "reviewstate_context"
# The plugin adds this argument to each call of our MCP server.
SESSION_ARGUMENT = "reviewstate_session"

_OUR_TOOLS = ("who", "send", "ask", "reply", "read", "search", "conversation", "brief", "blame")
_QUOTED = r'"((?:\\"|[^"])*+)"'


def home() -> str:
    """Return the directory of the user's settings."""
    parent = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return os.path.join(parent, "opencode")


def data_directory() -> str:
    """Return the directory of the user's history and logins."""
    parent = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    return os.path.join(parent, "opencode")


def as_typed(prompt: str) -> str:
    """Take off the quotes that `opencode run` puts around an argument with a space in it."""
    quoted = re.fullmatch(_QUOTED, prompt)
    if quoted is None or " " not in prompt:
        return prompt
    return quoted[1].replace('\\"', '"')


HOST = Host(
    name="opencode",
    home=home,
    state_directory=".opencode",
    shell_tools=("bash",),
    reading_tools=(
        "read",
        "grep",
        "glob",
        "list",
        "lsp",
        "webfetch",
        "websearch",
        "skill",
        "todowrite",
        "todoread",
        "question",
        "plan_enter",
        "plan_exit",
        *(f"reviewstate_{tool}" for tool in _OUR_TOOLS),
    ),
    output_bytes=8500,
    resume=("opencode", "--session"),
    # The plugin sets it.
    session_variables=("OPENCODE_SESSION_ID",),
    marker_variables=("OPENCODE",),
    process_variables=("OPENCODE_PID",),
    shares_process=True,
)
