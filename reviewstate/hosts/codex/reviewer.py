"""Codex CLI as a reviewer.

It keeps the user's home and config, where its login and provider are, and overrides the rest.
"""

import glob
import json
import os
import tomllib

from reviewstate.core.errors import ToolError
from reviewstate.core.secrets.paths import denied_globs, may_hold_secrets
from reviewstate.core.text.jsontext import Object, as_object
from reviewstate.hosts import all_hosts
from reviewstate.hosts.codex import HOST
from reviewstate.hosts.reviewer import (
    Assignment,
    Invocation,
    ModelReviewer,
    read_text,
    store_paths,
)
from reviewstate.system import files

_SYSTEM_HOME = "/etc/codex"
_PROFILE = "reviewstate-reviewer"
_SECRETS_IN_HOME = (
    ".aws",
    ".config/gcloud",
    ".config/gh",
    ".docker/config.json",
    ".gnupg",
    ".kube",
    ".ssh",
)
_FEATURES_OFF = (
    "apps",
    "browser_use",
    "computer_use",
    "goals",
    "hooks",
    "image_generation",
    "memories",
    "multi_agent",
    "multi_agent_v2",
    "plugins",
    "shell_snapshot",
    "skill_mcp_dependency_install",
    "tool_suggest",
    "view_image",
)
_OVERRIDES: Object = {
    "approval_policy": "never",
    "default_permissions": _PROFILE,
    "web_search": "disabled",
    "notify": [],
    # No directory above the empty one it runs in is to pass for its project.
    "project_root_markers": [],
    "project_doc_max_bytes": 0,
    "skills.include_instructions": False,
    "skills.bundled.enabled": False,
    # Keys in the environment or in a shell profile are not for its commands.
    "shell_environment_policy.inherit": "core",
    "allow_login_shell": False,
}


def invocation(assignment: Assignment) -> Invocation:
    """Prepare a run outside the repository, whose commands can only read."""
    home = HOST.home()
    directory = os.path.join(assignment.scratch, "empty")
    files.make_private_directory(directory)
    overrides = dict(_OVERRIDES)
    for feature in _FEATURES_OFF:
        # Unlike `--disable`, this is no error in a version that lacks the feature.
        overrides[f"features.{feature}"] = False
    overrides[f"permissions.{_PROFILE}.filesystem"] = _file_access(assignment, home)
    # Tables are merged with the user's, so an empty one would stop no server.
    overrides["mcp_servers"] = {name: {"enabled": False} for name in _mcp_servers(home)}
    # A `$name` in the diff attaches the skill of that name, even if none is listed to the model.
    overrides["skills.config"] = [{"path": path, "enabled": False} for path in _skills(home)]
    # The user's rules would let the commands that they allow run outside the sandbox.
    argv = ["codex", "exec", "--ephemeral", "--skip-git-repo-check", "--ignore-rules"]
    for key, value in overrides.items():
        argv += ["-c", f"{key}={_toml(value)}"]
    prompt = assignment.prompt(assignment.root, assignment.write_whole_diff(directory))
    return Invocation([*argv, "-"], directory, {}, prompt)


def _file_access(assignment: Assignment, home: str) -> Object:
    # Its sandbox must read Codex's own program, which may be installed anywhere.
    access = {":root": "read"}
    for directory in (assignment.root, assignment.project):
        for pattern in denied_globs():
            access[f"{glob.escape(os.path.realpath(directory))}/**/{pattern}"] = "deny"
    for path in [*store_paths(assignment), *_users_secrets(home)]:
        if os.path.exists(path):
            access[os.path.realpath(path)] = "deny"
    return access


def _users_secrets(home: str) -> list[str]:
    """List the usual places, since globs would have Codex search all of the home directory."""
    user = os.path.expanduser("~")
    names = [name for name in glob.glob(".*", root_dir=user) if may_hold_secrets(name)]
    names += _SECRETS_IN_HOME
    for host in all_hosts():
        names += host.credentials
    found = [os.path.join(user, name) for name in names]
    return [*found, os.path.join(home, "auth.json"), os.path.join(home, "config.toml")]


def _mcp_servers(home: str) -> list[str]:
    names: list[str] = []
    for directory in (home, _SYSTEM_HOME):
        path = os.path.join(directory, "config.toml")
        try:
            config = tomllib.loads(read_text(path))
        except tomllib.TOMLDecodeError as error:
            raise ToolError(f"cannot tell which MCP servers {path} has: {error}") from None
        names += as_object(config.get("mcp_servers"))
    return names


def _skills(home: str) -> list[str]:
    found = []
    seen = set()
    for parent in (home, os.path.expanduser("~/.agents"), _SYSTEM_HOME):
        for directory, below, names in os.walk(os.path.join(parent, "skills"), followlinks=True):
            real = os.path.realpath(directory)
            if real in seen:
                below.clear()
            elif "SKILL.md" in names:
                found.append(os.path.realpath(os.path.join(real, "SKILL.md")))
            seen.add(real)
    return found


def _toml(value: object) -> str:
    """Write a value on one line. Only tables are spelt differently in JSON."""
    if isinstance(value, dict):
        pairs = [f"{_toml(key)}={_toml(item)}" for key, item in value.items()]
        return "{" + ",".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


REVIEWER = ModelReviewer(invocation)
