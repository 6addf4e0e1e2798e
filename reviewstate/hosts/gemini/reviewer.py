"""Gemini CLI as a reviewer.

No setting keeps its search out of a file, or stops it obeying a GEMINI.md near a file it reads,
so it works in a copy of the repository that lacks both. It always saves its session, so it also
gets a home of its own, with only the user's login in it.
"""

import json
import os
import re
from pathlib import Path

from reviewstate.core.text.jsontext import Object, as_object
from reviewstate.hosts.gemini import HOST
from reviewstate.hosts.review_copy import copy_for_review
from reviewstate.hosts.reviewer import (
    Assignment,
    Invocation,
    ModelReviewer,
    link_if_present,
    only,
    read_settings,
    read_text,
    write_text,
)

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
# Not GOOGLE_CLOUD_LOCATION, for one: it becomes part of the endpoint's host name.
_PROJECT_VARIABLES = r"GEMINI_API_KEY|GOOGLE_API_KEY"
_HOME_VARIABLES = r"GEMINI_\w+|GOOGLE_\w+|(?i:https?_proxy|no_proxy)"
_ASSIGNMENT = r"""(?m)^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*(?:(["'`])(.*?)\2|([^#\n]*))"""
# Plan mode is not read-only when headless.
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
# What follows a custom command is appended to its prompt as it is, if that has no placeholder.
# A plain prompt and a context file expand `@word`, and a system prompt file expands `${name}`.
_COMMAND = "reviewstate-review"
_COMMAND_FILE = 'prompt = "Do the review that follows."\n'


def invocation(assignment: Assignment) -> Invocation:
    """Prepare a run that sees only a copy of the repository's ordinary files."""
    home = HOST.home()
    scratch = os.path.realpath(assignment.scratch)
    copy = copy_for_review(assignment, _INSTRUCTIONS)
    # It loads the nearest such file, which must not be one above the scratch directory.
    write_text(os.path.join(copy, ".gemini", ".env"), "")
    own_home = os.path.join(scratch, "home")
    _make_home(os.path.join(own_home, ".gemini"), home)
    policy = os.path.join(scratch, "readonly.toml")
    write_text(policy, _READ_ONLY_POLICY)

    argv = ["gemini", "--approval-mode", "default", "--policy", policy, "-e", "none"]
    argv += ["--allowed-mcp-server-names", "reviewstate-allows-none", "-o", "json"]
    # This comes after the diff, and so keeps its last white space from being trimmed.
    argv += ["-p", "Review as asked above."]
    env = _login_variables(assignment, home) | _ENVIRONMENT | {"GEMINI_CLI_HOME": own_home}
    location = "your working directory; name them by relative paths"
    prompt = assignment.prompt(location, assignment.write_whole_diff(copy))
    return Invocation(argv, copy, env, f"/{_COMMAND} {prompt}")


def _make_home(own: str, users: str) -> None:
    given = read_settings(os.path.join(users, "settings.json"))
    settings = only(given, _LOGIN_SETTINGS) | _SETTINGS
    settings["security"] = only(as_object(given.get("security")), ("auth",))
    write_text(os.path.join(own, "settings.json"), json.dumps(settings))
    write_text(os.path.join(own, "commands", f"{_COMMAND}.toml"), _COMMAND_FILE)
    for name in _LOGIN_FILES:
        link_if_present(os.path.join(users, name), own)


def _login_variables(assignment: Assignment, home: str) -> dict[str, str]:
    """Read the .env files that Gemini would. The environment wins, and then the nearest file."""
    directories = [assignment.root, assignment.project]
    directories += map(str, Path(assignment.project).parents)
    sources = [(directory, _PROJECT_VARIABLES) for directory in directories]
    sources.append((os.path.dirname(home), _HOME_VARIABLES))
    found: dict[str, str] = {}
    for directory, allowed in sources:
        for file in (".gemini/.env", ".env"):
            for name, value in _variables(os.path.join(directory, file)).items():
                if re.fullmatch(allowed, name) and name not in os.environ:
                    found.setdefault(name, value)
    return found


def _variables(path: str) -> dict[str, str]:
    found = {}
    if os.access(path, os.R_OK):
        for name, _, quoted, bare in re.findall(_ASSIGNMENT, read_text(path)):
            value = quoted or bare.strip()
            if value and value.isprintable():
                found[name] = value
    return found


REVIEWER = ModelReviewer(invocation, answer_key="response")
