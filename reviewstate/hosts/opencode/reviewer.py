"""opencode as a reviewer.

No setting keeps its search out of a file, or stops it obeying an AGENTS.md near a file it reads,
so it works in a copy of the repository that lacks both. No flag leaves out the user's MCP servers
and instructions, so it also gets settings of its own, with only the user's models in them.
"""

import json
import os
import re

from reviewstate.core.text.jsontext import Object
from reviewstate.hosts.opencode import HOST, data_directory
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
from reviewstate.system import files
from reviewstate.system.git import Git

_INSTRUCTIONS = {
    *("agents.md", "claude.md", "context.md", "opencode.json", "opencode.jsonc"),
    *(".opencode", ".agents", ".claude"),
}
_MODEL_SETTINGS = ("provider", "model", "enabled_providers", "disabled_providers")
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
# A setting can name a file that holds its value, by a path from the settings' own directory.
_RELATIVE_FILE = r"(?<=\{file:)(?![/~])"


def invocation(assignment: Assignment) -> Invocation:
    """Prepare a run that sees only a copy of the repository's ordinary files."""
    scratch = os.path.realpath(assignment.scratch)
    copy = copy_for_review(assignment, _INSTRUCTIONS)
    # It may read all of the nearest repository, which must not be one above the copy.
    Git(copy).run("--git-dir=.git", "init", "--quiet", "--template=")
    own_home = os.path.join(scratch, "home")
    _write_settings(os.path.join(own_home, "config", "opencode"), scratch)
    _link_login(os.path.join(own_home, "data", "opencode"))

    env = _ENVIRONMENT | {
        # It prefers this to its real working directory.
        "PWD": copy,
        "XDG_CONFIG_HOME": os.path.join(own_home, "config"),
        "XDG_DATA_HOME": os.path.join(own_home, "data"),
        # This moves `~/.opencode`. HOME stays, since cloud providers' logins are below it.
        "OPENCODE_TEST_HOME": own_home,
    }
    # Without a title, it sends the prompt to a second model to get one.
    argv = ["opencode", "run", "--pure", "--title", "Review"]
    prompt = assignment.prompt(copy, assignment.write_whole_diff(copy))
    return Invocation(argv, copy, env, prompt)


def _write_settings(directory: str, scratch: str) -> None:
    settings: Object = {}
    for path in _users_files(scratch):
        settings = _merged(settings, _model_settings(path))
    write_text(os.path.join(directory, "opencode.json"), json.dumps(settings | _SETTINGS))
    # Unless its plugin library seems to be here, it downloads that for every review.
    files.make_private_directory(os.path.join(directory, "node_modules"))
    lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
    write_text(os.path.join(directory, "package-lock.json"), json.dumps(lock))


def _users_files(scratch: str) -> list[str]:
    """List the user's settings in opencode's order, in which the later ones win."""
    names = ("opencode.json", "opencode.jsonc")
    found = [os.path.join(HOST.home(), name) for name in ("config.json", *names)]
    found.append(os.environ.get("OPENCODE_CONFIG", ""))
    for directory in (os.path.expanduser("~/.opencode"), os.environ.get("OPENCODE_CONFIG_DIR")):
        if directory:
            found += [os.path.join(directory, name) for name in names]
    inline = os.path.join(scratch, "OPENCODE_CONFIG_CONTENT")
    write_text(inline, os.environ.get("OPENCODE_CONFIG_CONTENT", ""))
    # A relative path could lead into the repository.
    return [path for path in [*found, inline] if os.path.isabs(path)]


def _model_settings(path: str) -> Object:
    text = json.dumps(only(read_settings(path), _MODEL_SETTINGS), ensure_ascii=False)
    directory = json.dumps(os.path.dirname(path), ensure_ascii=False)[1:-1]
    settings: Object = json.loads(re.sub(_RELATIVE_FILE, lambda _: f"{directory}/", text))
    return settings


def _merged(earlier: Object, later: Object) -> Object:
    merged = earlier | later
    for key, value in later.items():
        if isinstance(value, dict) and isinstance(earlier.get(key), dict):
            merged[key] = _merged(earlier[key], value)
    return merged


def _link_login(directory: str) -> None:
    files.make_private_directory(directory)
    link_if_present(os.path.join(data_directory(), "auth.json"), directory)


REVIEWER = ModelReviewer(invocation)
