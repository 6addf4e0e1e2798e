"""Qwen Code as a reviewer.

Safe mode ignores rules that deny files, and still takes a repository's endpoint and `.env`.
So it works in a copy of the repository, from a home that has only the user's login.
"""

import json
import os

from reviewstate.hosts.qwen import HOST
from reviewstate.hosts.qwen.reviewer_login import project_keys
from reviewstate.hosts.review_copy import copy_for_review
from reviewstate.hosts.review_exclusions import Exclusion, from_ignore_files, from_read_rules
from reviewstate.hosts.reviewer import (
    Assignment,
    ModelReviewer,
    ReviewerCommand,
    as_texts,
    link_if_present,
    merged,
    nested,
    only,
    read_settings,
    write_text,
)
from reviewstate.util.jsontext import Object, as_object

_INSTRUCTIONS = {"qwen.md", ".qwen", ".agents", ".qwenignore", ".agentignore", ".aiignore"}
_LOGIN_SETTINGS = (
    "$version",
    "model",
    "modelProviders",
    "providerProtocol",
    "env",
    "proxy",
    "privacy",
)
_SETTINGS: Object = {
    "general": {"enableAutoUpdate": False},
    "tools": {"listDirectory": {"enabled": True}},
}
_ENVIRONMENT = {
    "QWEN_SYSTEM_MD": "false",
    "QWEN_WRITE_SYSTEM_MD": "false",
    "QWEN_SANDBOX": "false",
}
# Qwen Code has no allow list that covers all tools, so they are excluded by name. Any other tool
# that writes asks first, and is refused. `glob` is here because its pattern can name any directory.
_EXCLUDED_TOOLS = (
    "agent",
    "skill",
    "run_shell_command",
    "monitor",
    "write_file",
    "edit",
    "notebook_edit",
    "glob",
    "web_fetch",
    "zoom_image",
    "tool_call",
    "tool_search",
    "read_mcp_resource",
    "enter_worktree",
    "exit_worktree",
    "get_goal",
    "update_goal",
    "task_stop",
    "cron_create",
    "cron_delete",
    "cron_list",
    "loop_wakeup",
    "list_agents",
    "send_message",
    "record_artifact",
    "report_findings",
)
# The request follows a custom command, because in a plain prompt each `@word` would be expanded.
_COMMAND = "reviewstate-review"


def invocation(assignment: Assignment) -> ReviewerCommand:
    """Prepare a run that sees only a copy of the repository's ordinary files."""
    scratch = os.path.realpath(assignment.scratch)
    user_settings = read_settings(os.path.join(HOST.home(), "settings.json"))
    project_layers = assignment.project_settings(".qwen/settings.json")
    keys = project_keys(assignment, user_settings, merged(*project_layers))
    copy = copy_for_review(
        assignment, _INSTRUCTIONS, _exclusions(assignment, [user_settings, *project_layers])
    )
    # Qwen Code loads the nearest .env file. An empty one keeps it from finding one further up.
    write_text(os.path.join(copy, ".qwen", ".env"), "")
    home = os.path.join(scratch, "home")
    _make_home(home, user_settings)
    # Its tools may search this directory, so it is apart from the home, which may hold a key.
    runtime = os.path.join(scratch, "runtime")
    env = keys | _ENVIRONMENT
    env |= {
        "QWEN_HOME": home,
        "QWEN_RUNTIME_DIR": runtime,
        "QWEN_CODE_MEMORY_BASE_DIR": runtime,
    }

    argv = ["qwen", "--safe-mode", "--approval-mode", "default", "--chat-recording=false"]
    argv += ["--exclude-tools", ",".join(_EXCLUDED_TOOLS), "--output-format", "text"]
    # This comes after the diff, and so keeps its last white space from being trimmed.
    argv += ["-p", "Review as asked above."]
    prompt = assignment.prompt(copy, assignment.write_whole_diff(copy))
    return ReviewerCommand(argv, copy, env, f"/{_COMMAND} {prompt}")


def _exclusions(assignment: Assignment, layers: list[Object]) -> list[Exclusion]:
    ignore_files = []
    rules = []
    for settings in layers:
        ignore_files += as_texts(nested(settings, "context", "fileFiltering", "customIgnoreFiles"))
        rules += as_texts(nested(settings, "permissions", "deny"))
    return from_ignore_files(assignment.places, ignore_files) + from_read_rules(assignment, rules)


def _make_home(directory: str, user_settings: Object) -> None:
    """Make a home for the reviewer, with only the user's login and our custom command."""
    settings = only(user_settings, _LOGIN_SETTINGS) | _SETTINGS
    settings["security"] = only(as_object(user_settings.get("security")), ("auth",))
    write_text(os.path.join(directory, "settings.json"), json.dumps(settings))
    write_text(
        os.path.join(directory, "commands", f"{_COMMAND}.md"), "Do the review that follows.\n"
    )
    link_if_present(os.path.join(HOST.home(), ".env"), directory)


REVIEWER = ModelReviewer(invocation)
