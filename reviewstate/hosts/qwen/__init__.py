"""Qwen Code."""

import os

from reviewstate.hosts.base import Host

# A terminal session gives these to its children, and a headless one does not.
SOCKET_VARIABLE = "QWEN_CODE_MESSAGING_SOCKET"
TOKEN_VARIABLE = "QWEN_CODE_MESSAGING_TOKEN"


def home() -> str:
    """Return the directory of the user's settings and history."""
    return os.path.abspath(os.path.expanduser(os.environ.get("QWEN_HOME") or "~/.qwen"))


HOST = Host(
    name="qwen",
    home=home,
    state_directory=".qwen",
    shell_tools=("run_shell_command", "monitor"),
    reading_tools=(
        "read_file",
        "list_directory",
        "glob",
        "grep_search",
        "zoom_image",
        "tool_search",
        "web_fetch",
        "web_search",
        "todo_write",
        "ask_user_question",
        "list_agents",
        "enter_plan_mode",
        "exit_plan_mode",
    ),
    output_bytes=8500,
    resume=("qwen", "--resume"),
    session_variables=("QWEN_CODE_SESSION_ID",),
    marker_variables=("QWEN_CODE",),
    process_variables=(SOCKET_VARIABLE, TOKEN_VARIABLE, "QWEN_CODE_LAUNCHER_PID"),
)
