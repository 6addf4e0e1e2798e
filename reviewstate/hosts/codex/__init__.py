"""Codex CLI."""

import os

from reviewstate.hosts.base import Host


def home() -> str:
    """Return the directory of the user's settings and history."""
    return os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")


HOST = Host(
    name="codex",
    home=home,
    state_directory=".codex",
    shell_tools=("exec_command", "shell", "shell_command"),
    reading_tools=(
        "update_plan",
        "view_image",
        "web_search_call",
        "read_file",
        "list_dir",
        "grep_files",
        "request_user_input",
    ),
    # Its limit is about 10,000 bytes.
    output_bytes=8500,
    resume=("codex", "resume"),
    session_variables=("CODEX_THREAD_ID", "CODEX_SESSION_ID"),
    shares_process=True,
    mcp_session_key="threadId",
)
