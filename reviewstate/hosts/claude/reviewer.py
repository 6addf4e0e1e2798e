"""Claude Code as a reviewer."""

import json
import os

from reviewstate.core.secrets.paths import denied_globs
from reviewstate.core.text.jsontext import Object, as_object
from reviewstate.hosts.claude import HOST
from reviewstate.hosts.reviewer import (
    Assignment,
    Invocation,
    ModelReviewer,
    only,
    read_settings,
    store_paths,
    write_text,
)

_LOGIN_SETTINGS = (
    "apiKeyHelper",
    "awsAuthRefresh",
    "awsCredentialExport",
    "gcpAuthRefresh",
    "forceLoginMethod",
    "forceLoginOrgUUID",
    "model",
    "modelOverrides",
    "effortLevel",
)
_ENVIRONMENT = {
    # Otherwise `@word` in the diff attaches the file of that name.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    # Otherwise the system prompt quotes the repository's status and commit messages.
    "CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS": "1",
}


def invocation(assignment: Assignment) -> Invocation:
    """Prepare a run that can only read, and only in the directory under review."""
    home = HOST.home()
    settings = os.path.join(assignment.scratch, "claude-settings.json")
    write_text(settings, json.dumps(_settings(assignment, home)))
    # Safe mode still obeys settings files, the repository's too. Restricted mode reads none.
    argv = ["claude", "-p", "--safe-mode", "--restricted", "--settings", settings]
    argv += ["--tools", "Read,Grep,Glob", "--permission-mode", "dontAsk"]
    argv += ["--strict-mcp-config", "--disable-slash-commands"]
    argv += ["--no-session-persistence", "--output-format", "json"]
    # Not the scratch directory itself, where the settings may hold a key.
    whole = assignment.write_whole_diff(os.path.join(assignment.scratch, "change"))
    if whole:
        argv += ["--add-dir", os.path.dirname(whole)]
    prompt = assignment.prompt(assignment.root, whole)
    return Invocation(argv, assignment.root, _ENVIRONMENT, prompt)


def _settings(assignment: Assignment, home: str) -> Object:
    users = read_settings(os.path.join(home, "settings.json"))
    denied = [f"Read(**/{glob})" for glob in denied_globs()]
    for path in store_paths(assignment):
        # A rule's absolute path starts with two slashes.
        denied += [f"Read(/{path})", f"Read(/{path}/**)"]
    denied_by_user = as_object(users.get("permissions")).get("deny")
    if isinstance(denied_by_user, list):
        denied += denied_by_user
    settings = only(users, _LOGIN_SETTINGS)
    settings["env"] = as_object(users.get("env")) | _ENVIRONMENT
    settings["permissions"] = {"deny": denied}
    settings["disableAllHooks"] = True
    return settings


REVIEWER = ModelReviewer(invocation, answer_key="result")
