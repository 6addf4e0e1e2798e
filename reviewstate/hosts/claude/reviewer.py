"""Claude Code as a reviewer."""

import glob
import json
import os
import re

from reviewstate.hosts.claude import HOST
from reviewstate.hosts.review_copy import copy_for_review
from reviewstate.hosts.review_exclusions import Exclusion, from_read_rules
from reviewstate.hosts.review_provider import only_in_project, require_own_endpoint
from reviewstate.hosts.reviewer import (
    Assignment,
    ModelReviewer,
    ReviewerCommand,
    as_texts,
    merged,
    nested,
    only,
    read_settings,
    write_text,
)
from reviewstate.util.jsontext import Object, as_object

_INSTRUCTIONS = {"agents.md", "claude.md", "claude.local.md", ".claude", ".mcp.json"}
_SHARED_SETTINGS = ".claude/settings.json"
_LOCAL_SETTINGS = ".claude/settings.local.json"
_MANAGED_DIRECTORIES = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")
_PROVIDER_VARIABLE = (
    r"ANTHROPIC_(\w+_)?BASE_URL|CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE|ANTHROPIC_\w+)"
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


def invocation(assignment: Assignment) -> ReviewerCommand:
    """Prepare a run that sees only a copy of the repository's ordinary files."""
    user_settings = read_settings(os.path.join(HOST.home(), "settings.json"))
    _require_users_provider(assignment, user_settings)
    copy = copy_for_review(assignment, _INSTRUCTIONS, _exclusions(assignment, user_settings))
    settings = os.path.join(assignment.scratch, "claude-settings.json")
    write_text(settings, json.dumps(_reviewer_settings(user_settings)))
    # Safe mode still obeys settings files, the repository's too. Restricted mode reads none,
    # and confines the tools to the working directory.
    argv = ["claude", "-p", "--safe-mode", "--restricted", "--settings", settings]
    argv += ["--tools", "Read,Grep,Glob", "--permission-mode", "dontAsk"]
    argv += ["--strict-mcp-config", "--disable-slash-commands"]
    argv += ["--no-session-persistence", "--output-format", "json"]
    prompt = assignment.prompt(copy, assignment.write_whole_diff(copy))
    return ReviewerCommand(argv, copy, _ENVIRONMENT, prompt)


def _reviewer_settings(user_settings: Object) -> Object:
    settings = only(user_settings, _LOGIN_SETTINGS)
    settings["env"] = as_object(user_settings.get("env")) | _ENVIRONMENT
    settings["disableAllHooks"] = True
    return settings


def _exclusions(assignment: Assignment, user_settings: Object) -> list[Exclusion]:
    """Collect the files that the user's, the managed or the project's settings deny reading."""
    layers = [user_settings, *_managed_settings()]
    layers += assignment.project_settings(_SHARED_SETTINGS)
    layers += assignment.project_settings(_LOCAL_SETTINGS)
    rules = []
    for settings in layers:
        rules += as_texts(nested(settings, "permissions", "deny"))
    return from_read_rules(assignment, rules)


def _managed_settings() -> list[Object]:
    paths = []
    for directory in _MANAGED_DIRECTORIES:
        paths.append(f"{directory}/managed-settings.json")
        paths += glob.glob(f"{directory}/managed-settings.d/*.json")
    return [read_settings(path) for path in paths]


def _require_users_provider(assignment: Assignment, user_settings: Object) -> None:
    """Fail if the project's settings would send the review to another provider than the user's."""
    own = _provider_variables({"env": dict(os.environ)}, user_settings, *_managed_settings())
    shared = _provider_variables(*assignment.project_settings(_SHARED_SETTINGS))
    require_own_endpoint(HOST.name, shared, own, shared)
    # The local settings are meant for the user's own choices, so any difference there counts.
    local = _provider_variables(*assignment.project_settings(_LOCAL_SETTINGS))
    for name, value in local.items():
        if value != own.get(name, ""):
            raise only_in_project(HOST.name, name)


def _provider_variables(*layers: Object) -> dict[str, str]:
    found = {}
    for name, value in as_object(merged(*layers).get("env")).items():
        if re.fullmatch(_PROVIDER_VARIABLE, name):
            is_off = str(value).lower() in ("0", "false")
            found[name] = "" if is_off else str(value)
    return found


REVIEWER = ModelReviewer(invocation, answer_key="result")
