"""Gemini CLI."""

import os

from reviewstate.hosts.base import Host

# The tool that runs a subagent.
DELEGATE = "invoke_agent"
# The tags of the blocks that Gemini adds to what the person typed.
CONTEXT_TAGS = ("hook_context", "session_context")


def home() -> str:
    """Return the directory of the user's settings and history."""
    parent = os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~")
    return os.path.join(parent, ".gemini")


HOST = Host(
    name="gemini",
    home=home,
    state_directory=".gemini",
    shell_tools=("run_shell_command",),
    reading_tools=(
        "read_file",
        "read_many_files",
        "list_directory",
        "glob",
        "grep_search",
        "search_file_content",
        "google_web_search",
        "web_fetch",
        "write_todos",
        "ask_user",
    ),
    output_bytes=8500,
    resume=("gemini", "--resume"),
    session_variables=("GEMINI_SESSION_ID",),
    marker_variables=("GEMINI_CLI",),
    names_session_in_shell=False,
    accumulates_answers=True,
)
