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
# It has no list of allowed tools that covers them all. Those that write ask first, and are refused.
# A pattern for `glob` can name any directory.
_EXCLUDED_TOOLS = (
    *("agent", "skill", "run_shell_command", "monitor", "write_file", "edit", "notebook_edit"),
    *("glob", "web_fetch", "zoom_image", "tool_call", "tool_search", "read_mcp_resource"),
    *("enter_worktree", "exit_worktree", "get_goal", "update_goal", "task_stop"),
    *("cron_create", "cron_delete", "cron_list", "loop_wakeup", "list_agents", "send_message"),
    *("record_artifact", "report_findings"),
)
# A plain prompt has each `@word` rewritten or expanded. What follows a custom command has not.
_COMMAND = "reviewstate-review"


def invocation(assignment: Assignment) -> ReviewerCommand:
    """Prepare a run that sees only a copy of the repository's ordinary files."""
    scratch = os.path.realpath(assignment.scratch)
    users = read_settings(os.path.join(HOST.home(), "settings.json"))
    projects = assignment.project_settings(".qwen/settings.json")
    keys = project_keys(assignment, users, merged(*projects))
    copy = copy_for_review(assignment, _INSTRUCTIONS, _exclusions(assignment, [users, *projects]))
    # It loads the nearest such file, which must not be one above the scratch directory.
    write_text(os.path.join(copy, ".qwen", ".env"), "")
    home = os.path.join(scratch, "home")
    _make_home(home, users)
    # Its tools may search this, so it is not the home, whose settings may hold a key.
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


def _make_home(own: str, given: Object) -> None:
    settings = only(given, _LOGIN_SETTINGS) | _SETTINGS
    settings["security"] = only(as_object(given.get("security")), ("auth",))
    write_text(os.path.join(own, "settings.json"), json.dumps(settings))
    write_text(os.path.join(own, "commands", f"{_COMMAND}.md"), "Do the review that follows.\n")
    link_if_present(os.path.join(HOST.home(), ".env"), own)


REVIEWER = ModelReviewer(invocation)
