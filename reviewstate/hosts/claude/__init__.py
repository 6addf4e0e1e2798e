"""Claude Code."""

import os

from reviewstate.hosts.base import Host

PID_VARIABLE = "CLAUDE_PID"
# How the prompts begin that no person typed.
INJECTED = (
    "<task-notification>",
    "<local-command-",
    "<bash-stdout>",
    "<bash-stderr>",
    "Stop hook feedback:",
    "Operation stopped by hook:",
    "<user-prompt-submit-hook>",
    "<teammate-message",
)


def home() -> str:
    """Return the directory of the user's settings and history."""
    return os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")


HOST = Host(
    name="claude",
    home=home,
    state_directory=".claude",
    shell_tools=("Bash",),
    reading_tools=(
        "Read",
        "Grep",
        "Glob",
        "LS",
        "NotebookRead",
        "WebFetch",
        "WebSearch",
        "ToolSearch",
        "TodoWrite",
        "TaskCreate",
        "TaskUpdate",
        "TaskList",
        "TaskGet",
        "AskUserQuestion",
        "EnterPlanMode",
        "ExitPlanMode",
    ),
    # Its limit is 10,000 characters.
    output_bytes=8500,
    resume=("claude", "--resume"),
    session_variables=("CLAUDE_CODE_SESSION_ID",),
    marker_variables=("CLAUDECODE",),
    process_variables=(PID_VARIABLE,),
)
