"""Copilot as a reviewer.

No option keeps its search out of a file, so it works in a copy of the repository. No option turns
its hooks off or keeps it from saving the session, so it also gets a home of its own, with only the
user's login in it.
"""

import json
import os

from reviewstate.hosts.copilot import HOST
from reviewstate.hosts.review_copy import copy_for_review
from reviewstate.hosts.reviewer import (
    Assignment,
    Invocation,
    ModelReviewer,
    link_if_present,
    only,
    read_settings,
    write_text,
)

_INSTRUCTIONS = {
    *("agents.md", "claude.md", "gemini.md", ".mcp.json"),
    *(".agents", ".claude", ".copilot", ".github"),
}
# The tokens are there only on a machine without a keychain.
_LOGIN_STATE = ("lastLoggedInUser", "loggedInUsers", "authTokens", "copilotTokens")
_LOGIN_SETTINGS = (
    "model",
    "effortLevel",
    "contextTier",
    "proxyUrl",
    "proxyKerberosServicePrincipal",
    "storeTokenPlaintext",
)
_SETTINGS = {
    "disableAllHooks": True,
    "autoUpdate": False,
    "memory": False,
    "ide": {"autoConnect": False},
}
_ENVIRONMENT = {
    # It would trust the directory, and approve every tool.
    "COPILOT_ALLOW_ALL": "false",
    "COPILOT_CUSTOM_INSTRUCTIONS_DIRS": "",
    "COPILOT_SKILLS_DIRS": "",
    # Its indexed search leaves a server running.
    "USE_TGREP": "false",
}


def invocation(assignment: Assignment) -> Invocation:
    """Prepare a run that sees only a copy of the repository's ordinary files."""
    scratch = os.path.realpath(assignment.scratch)
    copy = copy_for_review(assignment, _INSTRUCTIONS)
    own_home = os.path.join(scratch, "home")
    _make_home(own_home, HOST.home())

    # Some models know the search tool as `rg`.
    argv = ["copilot", "--silent", "--no-ask-user", "--available-tools=view,grep,rg,glob"]
    argv += ["--no-custom-instructions", "--disable-builtin-mcps", "--no-remote-export"]
    # It could otherwise read all of the temporary directory, and so its own home.
    argv += ["--disallow-temp-dir"]
    prompt = assignment.prompt(copy, assignment.write_whole_diff(copy))
    # It trims its input, and would take the diff's last white space.
    prompt += "\nReview as asked above."
    return Invocation(argv, copy, _ENVIRONMENT | {"COPILOT_HOME": own_home}, prompt)


def _make_home(own: str, users: str) -> None:
    state = read_settings(os.path.join(users, "config.json"))
    write_text(os.path.join(own, "config.json"), json.dumps(only(state, _LOGIN_STATE)))
    given = read_settings(os.path.join(users, "settings.json"))
    settings = only(given, _LOGIN_SETTINGS) | _SETTINGS
    write_text(os.path.join(own, "settings.json"), json.dumps(settings))
    link_if_present(os.path.join(users, "providers.json"), own)


REVIEWER = ModelReviewer(invocation)
