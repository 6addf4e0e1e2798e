"""Codex CLI as a reviewer.

It keeps the user's home and config, where its login and provider are, and overrides the rest.
"""

import json
import os
import tomllib

from reviewstate.hosts.codex import HOST
from reviewstate.hosts.codex.reviewer_sandbox import file_access, users_exclusions
from reviewstate.hosts.review_copy import copy_for_review
from reviewstate.hosts.reviewer import Assignment, ModelReviewer, ReviewerCommand, read_text
from reviewstate.util.errors import ToolError
from reviewstate.util.jsontext import Object, as_object

_INSTRUCTIONS = {"agents.md", "agents.override.md", ".agents", ".codex"}
_SYSTEM_HOME = "/etc/codex"
_PROFILE = "reviewstate-reviewer"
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
    # Otherwise Codex could take a directory above the copy for the project's root.
    "project_root_markers": [],
    "project_doc_max_bytes": 0,
    "skills.include_instructions": False,
    "skills.bundled.enabled": False,
    # The reviewer's commands must not see API keys from the environment or a shell profile.
    "shell_environment_policy.inherit": "core",
    "allow_login_shell": False,
}


def invocation(assignment: Assignment) -> ReviewerCommand:
    """Prepare a run whose commands can read only a copy of the repository's ordinary files."""
    home = HOST.home()
    configs = [_config(home), _config(_SYSTEM_HOME)]
    project_configs = [
        _config(os.path.join(place, HOST.state_directory)) for place in assignment.places
    ]
    exclusions = []
    for config in (*configs, *project_configs):
        exclusions += users_exclusions(assignment, config)
    copy = copy_for_review(assignment, _INSTRUCTIONS, exclusions)

    overrides = dict(_OVERRIDES)
    for feature in _FEATURES_OFF:
        # Unlike `--disable`, this is no error in a version that lacks the feature.
        overrides[f"features.{feature}"] = False
    overrides[f"permissions.{_PROFILE}.filesystem"] = file_access(assignment, copy)
    # Tables are merged with the user's, so an empty one would stop no server.
    overrides["mcp_servers"] = {name: {"enabled": False} for name in _mcp_servers(configs)}
    # A `$name` in the diff attaches the skill of that name, even if none is listed to the model.
    overrides["skills.config"] = [{"path": path, "enabled": False} for path in _skills(home)]
    # The user's rules would let the commands that they allow run outside the sandbox.
    argv = ["codex", "exec", "--ephemeral", "--skip-git-repo-check", "--ignore-rules"]
    for key, value in overrides.items():
        argv += ["-c", f"{key}={_toml(value)}"]
    prompt = assignment.prompt(copy, assignment.write_whole_diff(copy))
    return ReviewerCommand([*argv, "-"], copy, {}, prompt)


def _config(directory: str) -> Object:
    path = os.path.join(directory, "config.toml")
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise ToolError(f"cannot read {path}: {error}") from None


def _mcp_servers(configs: list[Object]) -> list[str]:
    return [name for config in configs for name in as_object(config.get("mcp_servers"))]


def _skills(home: str) -> list[str]:
    """List the SKILL.md file of every skill that the user or the system has installed."""
    found = []
    seen = set()
    for parent in (home, os.path.expanduser("~/.agents"), _SYSTEM_HOME):
        for directory, subdirectories, names in os.walk(
            os.path.join(parent, "skills"), followlinks=True
        ):
            real = os.path.realpath(directory)
            if real in seen:
                subdirectories.clear()
            elif "SKILL.md" in names:
                found.append(os.path.realpath(os.path.join(real, "SKILL.md")))
            seen.add(real)
    return found


def _toml(value: object) -> str:
    """Write a value as TOML on one line. Apart from tables, that is the same as JSON."""
    if isinstance(value, dict):
        pairs = [f"{_toml(key)}={_toml(item)}" for key, item in value.items()]
        return "{" + ",".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


REVIEWER = ModelReviewer(invocation)
