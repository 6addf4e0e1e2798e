"""GitHub Copilot CLI."""

import os

from reviewstate.hosts.base import Host

# The folder in its home that has a folder for each session, and the transcript's name in those.
SESSIONS = "session-state"
TRANSCRIPT = "events.jsonl"


def home() -> str:
    """Return the directory of the user's settings and history."""
    return os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot")


HOST = Host(
    name="copilot",
    home=home,
    state_directory=".copilot",
    shell_tools=("bash",),
    reading_tools=(
        "view",
        "grep",
        "rg",
        "glob",
        "web_fetch",
        "web_search",
        "ask_user",
        "report_intent",
        "skill",
        "sql",
        "session_store_sql",
        "list_bash",
        "list_agents",
        "task_complete",
        "fetch_copilot_cli_documentation",
    ),
    # After a tool, it cuts context near 10,240 characters.
    output_bytes=8500,
    resume=("copilot", "--resume"),
    session_variables=("COPILOT_AGENT_SESSION_ID",),
    marker_variables=("COPILOT_CLI",),
    process_variables=("COPILOT_LOADER_PID",),
    # In a subagent's shell, the variable has an id that belongs to no session.
    names_session_in_shell=False,
)
