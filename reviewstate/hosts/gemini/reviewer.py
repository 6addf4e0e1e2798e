"""Gemini CLI as a reviewer.

No setting keeps its search out of a file, or stops it obeying a GEMINI.md near a file it reads,
so it works in a copy of the repository that lacks both. It always saves its session, so it also
gets a home of its own, with only the user's login in it.
"""

import json
import os
import re

from reviewstate.hosts.gemini import HOST
from reviewstate.hosts.review_copy import copy_for_review
from reviewstate.hosts.review_exclusions import Exclusion, from_ignore_files
from reviewstate.hosts.review_provider import (
    only_in_project,
    project_variables,
    require_own_endpoint,
    variables_in,
)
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
from reviewstate.util.jsontext import Object, as_object, as_text

_INSTRUCTIONS = {"gemini.md", ".gemini", ".agents", ".geminiignore"}
_LOGIN_FILES = (
    "oauth_creds.json",
    "gemini-credentials.json",
    "google_accounts.json",
    "installation_id",
)
_LOGIN_SETTINGS = ("model", "modelConfigs", "privacy", "billing")
_SETTINGS: Object = {
    "hooksConfig": {"enabled": False},
    "skills": {"enabled": False},
    # Without markers, it looks for no GEMINI.md above its own directory.
    "context": {"includeDirectoryTree": False, "memoryBoundaryMarkers": []},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}
_ENVIRONMENT = {
    "GEMINI_CLI_TRUST_WORKSPACE": "true",
    "GEMINI_SYSTEM_MD": "false",
    "GEMINI_WRITE_SYSTEM_MD": "false",
    "GEMINI_SANDBOX": "false",
}
# The only variables taken from a project. Others could redirect the review: GOOGLE_CLOUD_LOCATION,
# for example, becomes part of the endpoint's host name.
_KEYS = ("GEMINI_API_KEY", "GOOGLE_API_KEY")
_HOME_VARIABLES = r"GEMINI_\w+|GOOGLE_\w+|CODE_ASSIST_ENDPOINT|(?i:https?_proxy|no_proxy)"
# The variables that say where requests go, for each kind of login.
_ENDPOINTS = {
    "gemini-api-key": ("GOOGLE_GEMINI_BASE_URL",),
    "gateway": ("GOOGLE_GEMINI_BASE_URL",),
    "vertex-ai": ("GOOGLE_VERTEX_BASE_URL",),
    "": ("GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "GOOGLE_GENAI_USE_VERTEXAI"),
}
_OTHER_ENDPOINTS = ("CODE_ASSIST_ENDPOINT",)
# A policy is needed, because plan mode is not read-only in a headless run.
_READ_ONLY_POLICY = """\
[[rule]]
toolName = ["read_file", "list_directory", "grep_search", "glob"]
decision = "allow"
priority = 999

[[rule]]
toolName = "*"
decision = "deny"
priority = 998
"""
# The request follows a custom command, because only then does the diff reach the model unchanged.
# A plain prompt and a context file expand `@word`, and a system prompt file expands `${name}`.
# The command's own prompt must have no placeholder.
_COMMAND = "reviewstate-review"
_COMMAND_FILE = 'prompt = "Do the review that follows."\n'


def invocation(assignment: Assignment) -> ReviewerCommand:
    """Prepare a run that sees only a copy of the repository's ordinary files."""
    home = HOST.home()
    scratch = os.path.realpath(assignment.scratch)
    user_settings = read_settings(os.path.join(home, "settings.json"))
    project_layers = assignment.project_settings(".gemini/settings.json")
    login_type = _login_type(user_settings)
    if _login_type(merged(user_settings, *project_layers)) != login_type:
        raise only_in_project(HOST.name, "security.auth.selectedType")
    variables = _login_variables(assignment, home, login_type)
    copy = copy_for_review(
        assignment, _INSTRUCTIONS, _exclusions(assignment, [user_settings, *project_layers])
    )
    # Gemini loads the nearest .env file. An empty one keeps it from finding one further up.
    write_text(os.path.join(copy, ".gemini", ".env"), "")
    own_home = os.path.join(scratch, "home")
    _make_home(os.path.join(own_home, ".gemini"), home, user_settings)
    policy = os.path.join(scratch, "readonly.toml")
    write_text(policy, _READ_ONLY_POLICY)

    argv = ["gemini", "--approval-mode", "default", "--policy", policy, "-e", "none"]
    argv += ["--allowed-mcp-server-names", "reviewstate-allows-none", "-o", "json"]
    # This comes after the diff, and so keeps its last white space from being trimmed.
    argv += ["-p", "Review as asked above."]
    env = variables | _ENVIRONMENT | {"GEMINI_CLI_HOME": own_home}
    location = "your working directory; name them by relative paths"
    prompt = assignment.prompt(location, assignment.write_whole_diff(copy))
    return ReviewerCommand(argv, copy, env, f"/{_COMMAND} {prompt}")


def _make_home(directory: str, user_home: str, user_settings: Object) -> None:
    """Make a home for the reviewer, with only the user's login and our custom command."""
    settings = only(user_settings, _LOGIN_SETTINGS) | _SETTINGS
    settings["security"] = only(as_object(user_settings.get("security")), ("auth",))
    write_text(os.path.join(directory, "settings.json"), json.dumps(settings))
    write_text(os.path.join(directory, "commands", f"{_COMMAND}.toml"), _COMMAND_FILE)
    for name in _LOGIN_FILES:
        link_if_present(os.path.join(user_home, name), directory)


def _exclusions(assignment: Assignment, layers: list[Object]) -> list[Exclusion]:
    names = []
    for settings in layers:
        names += as_texts(nested(settings, "context", "fileFiltering", "customIgnoreFilePaths"))
    return from_ignore_files(assignment.places, names)


def _login_type(settings: Object) -> str:
    return as_text(nested(settings, "security", "auth", "selectedType"))


def _login_variables(assignment: Assignment, home: str, login_type: str) -> dict[str, str]:
    """Read the .env files that Gemini would. The environment wins, and then the nearest file."""
    in_home = variables_in(os.path.dirname(home), HOST.state_directory)
    in_project = project_variables(assignment, HOST.state_directory, os.path.dirname(home))
    endpoints = _ENDPOINTS.get(login_type, _OTHER_ENDPOINTS)
    require_own_endpoint(HOST.name, endpoints, in_home | dict(os.environ), in_project)
    found = {name: value for name, value in in_home.items() if re.fullmatch(_HOME_VARIABLES, name)}
    found |= only(in_project, _KEYS)
    return {name: value for name, value in found.items() if name not in os.environ}


REVIEWER = ModelReviewer(invocation, answer_key="response")
