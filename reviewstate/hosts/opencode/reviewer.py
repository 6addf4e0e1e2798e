"""opencode as a reviewer.

No setting keeps its search out of a file, or stops it obeying an AGENTS.md near a file it reads,
so it works in a copy of the repository that lacks both. No flag leaves out the user's MCP servers
and instructions, so it also gets settings of its own, with only the user's models in them.
"""

import json
import os

from reviewstate.hosts.opencode import data_directory
from reviewstate.hosts.opencode.reviewer_settings import (
    is_denied,
    model_settings,
    read_project_settings,
    read_user_settings,
)
from reviewstate.hosts.review_copy import copy_for_review
from reviewstate.hosts.reviewer import (
    Assignment,
    ModelReviewer,
    ReviewerCommand,
    link_if_present,
    write_text,
)
from reviewstate.util import files
from reviewstate.util.jsontext import Object
from reviewstate.vcs.review_files import create_empty_repository

_INSTRUCTIONS = {
    "agents.md",
    "claude.md",
    "context.md",
    "opencode.json",
    "opencode.jsonc",
    ".opencode",
    ".agents",
    ".claude",
}
_SETTINGS = {"snapshot": False, "lsp": False, "formatter": False, "share": "disabled"}
# The last rule that matches decides.
_PERMISSIONS = {"*": "deny", "read": "allow", "grep": "allow", "glob": "allow"}
_ENVIRONMENT = {
    "OPENCODE_PERMISSION": json.dumps(_PERMISSIONS),
    "OPENCODE_DB": ":memory:",
    "OPENCODE_CONFIG": "",
    "OPENCODE_CONFIG_DIR": "",
    "OPENCODE_CONFIG_CONTENT": "",
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    "OPENCODE_DISABLE_CLAUDE_CODE": "1",
    "OPENCODE_DISABLE_EXTERNAL_SKILLS": "1",
    "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
}


def invocation(assignment: Assignment) -> ReviewerCommand:
    """Prepare a run that sees only a copy of the repository's ordinary files."""
    scratch = os.path.realpath(assignment.scratch)
    from_user = read_user_settings(scratch)
    from_project = read_project_settings(assignment)
    settings = model_settings(assignment, from_user, from_project)

    def denied(name: str) -> bool:
        # The project can add to what the user denies, but cannot allow any of it.
        return is_denied(from_user, name) or is_denied(from_project, name)

    copy = copy_for_review(assignment, _INSTRUCTIONS, is_denied=denied)
    # opencode may read all of the nearest repository, so the copy has to be one itself.
    create_empty_repository(copy)
    own_home = os.path.join(scratch, "home")
    _write_settings(os.path.join(own_home, "config", "opencode"), settings)
    _link_login(os.path.join(own_home, "data", "opencode"))

    env = _ENVIRONMENT | {
        # opencode prefers this to its real working directory.
        "PWD": copy,
        "XDG_CONFIG_HOME": os.path.join(own_home, "config"),
        "XDG_DATA_HOME": os.path.join(own_home, "data"),
        # This moves `~/.opencode`. HOME stays, since cloud providers' logins are below it.
        "OPENCODE_TEST_HOME": own_home,
    }
    # Without a title, it sends the prompt to a second model to get one.
    argv = ["opencode", "run", "--pure", "--title", "Review"]
    prompt = assignment.prompt(copy, assignment.write_whole_diff(copy))
    return ReviewerCommand(argv, copy, env, prompt)


def _write_settings(directory: str, settings: Object) -> None:
    write_text(os.path.join(directory, "opencode.json"), json.dumps(settings | _SETTINGS))
    # Unless its plugin library seems to be here, it downloads that for every review.
    files.make_private_directory(os.path.join(directory, "node_modules"))
    lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
    write_text(os.path.join(directory, "package-lock.json"), json.dumps(lock))


def _link_login(directory: str) -> None:
    files.make_private_directory(directory)
    link_if_present(os.path.join(data_directory(), "auth.json"), directory)


REVIEWER = ModelReviewer(invocation)
