"""Copilot as a reviewer.

No option keeps its search out of a file, so it works in a copy of the repository. No option turns
its hooks off or keeps it from saving the session, so it also gets a home of its own, with only the
user's login in it.
"""

import json
import os

from reviewstate.hosts.copilot import HOST
from reviewstate.hosts.review_copy import copy_for_review
from reviewstate.hosts.review_provider import require_same_provider
from reviewstate.hosts.reviewer import (
    Assignment,
    ModelReviewer,
    ReviewerCommand,
    link_if_present,
    merged,
    only,
    read_settings,
    write_text,
)
from reviewstate.util.jsontext import Object, as_text

_INSTRUCTIONS = {
    "agents.md",
    "claude.md",
    "gemini.md",
    ".mcp.json",
    ".agents",
    ".claude",
    ".copilot",
    ".github",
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
    # If the user has set this, Copilot would trust the directory and approve every tool.
    "COPILOT_ALLOW_ALL": "false",
    "COPILOT_CUSTOM_INSTRUCTIONS_DIRS": "",
    "COPILOT_SKILLS_DIRS": "",
    # Its indexed search leaves a server running.
    "USE_TGREP": "false",
}


def invocation(assignment: Assignment) -> ReviewerCommand:
    """Prepare a run that sees only a copy of the repository's ordinary files."""
    scratch = os.path.realpath(assignment.scratch)
    home = HOST.home()
    state = read_settings(os.path.join(home, "config.json"))
    # Older versions kept the settings with the state.
    settings = state | read_settings(os.path.join(home, "settings.json"))
    _require_users_provider(assignment, settings)
    copy = copy_for_review(assignment, _INSTRUCTIONS)
    own_home = os.path.join(scratch, "home")
    _make_home(own_home, state, settings)

    # Some models know the search tool as `rg`.
    argv = ["copilot", "--silent", "--no-ask-user", "--available-tools=view,grep,rg,glob"]
    argv += ["--no-custom-instructions", "--disable-builtin-mcps", "--no-remote-export"]
    # It could otherwise read all of the temporary directory, and so its own home.
    argv += ["--disallow-temp-dir"]
    prompt = assignment.prompt(copy, assignment.write_whole_diff(copy))
    # It trims its input, and would take the diff's last white space.
    prompt += "\nReview as asked above."
    return ReviewerCommand(argv, copy, _ENVIRONMENT | {"COPILOT_HOME": own_home}, prompt)


def _require_users_provider(assignment: Assignment, user_settings: Object) -> None:
    if assignment.model or os.environ.get("COPILOT_MODEL"):
        return
    in_project = merged(
        user_settings,
        *assignment.project_settings(".github/copilot/settings.json"),
        *assignment.project_settings(".github/copilot/settings.local.json"),
    )
    require_same_provider(
        HOST.name, as_text(user_settings.get("model")), as_text(in_project.get("model"))
    )


def _make_home(directory: str, state: Object, user_settings: Object) -> None:
    """Make a home for the reviewer, with only the user's login and model."""
    write_text(os.path.join(directory, "config.json"), json.dumps(only(state, _LOGIN_STATE)))
    settings = only(user_settings, _LOGIN_SETTINGS) | _SETTINGS
    write_text(os.path.join(directory, "settings.json"), json.dumps(settings))
    link_if_present(os.path.join(HOST.home(), "providers.json"), directory)


REVIEWER = ModelReviewer(invocation)
