"""What opencode's settings say about a review: its model, and the files that it may not read."""

import glob
import json
import os
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from reviewstate.hosts.opencode import HOST
from reviewstate.hosts.review_provider import (
    no_model_chosen,
    only_in_project,
    require_same_provider,
)
from reviewstate.hosts.reviewer import (
    Assignment,
    as_texts,
    merged,
    nested,
    only,
    read_settings,
    read_text,
    write_text,
)
from reviewstate.util.jsontext import Object, as_object, as_objects, as_text

_FILE_NAMES = ("opencode.json", "opencode.jsonc")
_PROVIDER_SETTINGS = ("provider", "enabled_providers", "disabled_providers")
# A setting can name a file that holds its value, by a path from the settings' own directory.
_RELATIVE_FILE = r"(?<=\{file:)(?![/~])"
_FRONT_MATTER = r"(?s)\s*---(.*?)\n---"
_MODEL_LINE = r"""(?m)^model:[ \t]*["']?([^\s"']+)"""


def read_user_settings(scratch: str) -> Object:
    """Merge the user's settings in opencode's order, in which the later ones win."""
    layers = [_read(os.path.join(HOST.home(), name)) for name in ("config.json", *_FILE_NAMES)]
    # A relative path could lead into the repository.
    custom_file = os.environ.get("OPENCODE_CONFIG", "")
    if os.path.isabs(custom_file):
        layers.append(_read(custom_file))
    layers.append(_agent_files(HOST.home()))
    for directory in (os.path.expanduser("~/.opencode"), os.environ.get("OPENCODE_CONFIG_DIR", "")):
        if os.path.isabs(directory):
            layers += _layers_in(directory)
    inline = os.path.join(scratch, "OPENCODE_CONFIG_CONTENT")
    write_text(inline, os.environ.get("OPENCODE_CONFIG_CONTENT", ""))
    return merged(*layers, _read(inline))


def read_project_settings(assignment: Assignment) -> Object:
    """Merge the project's settings, which are never passed on to the reviewer."""
    layers = []
    for place in reversed(assignment.places):
        layers += [_read(os.path.join(place, name)) for name in _FILE_NAMES]
        layers += _layers_in(os.path.join(place, HOST.state_directory))
    return merged(*layers)


def model_settings(assignment: Assignment, from_user: Object, from_project: Object) -> Object:
    """Return settings that leave opencode no choice of provider, or fail."""
    settings = only(from_user, _PROVIDER_SETTINGS)
    model = assignment.model
    if not model:
        model = _expanded(_configured_model(from_user)) or _last_used_model()
        project_model = _configured_model(merged(from_user, from_project))
        if project_model != _configured_model(from_user):
            require_same_provider(HOST.name, model, project_model)
    if "/" in model:
        provider = model.partition("/")[0]
        settings["model"] = model
    else:
        provider = _only_provider(from_user)
        settings["enabled_providers"] = [provider]
    if _endpoint(from_project, provider) and not _endpoint(from_user, provider):
        raise only_in_project(HOST.name, f"provider.{provider}")
    return settings


def is_denied(settings: Object, name: str) -> bool:
    """Tell whether the settings deny reading a file. The last rule that matches decides."""
    action = None
    for pattern, rule_action in _read_rules(settings):
        # Only `*` and `?` are special, and `*` matches slashes too.
        if fnmatchcase(name, pattern.replace("[", "[[]")):
            action = rule_action
    return action == "deny"


def _read_rules(settings: Object) -> Iterable[tuple[str, object]]:
    for scope in (settings, _default_agent(settings)):
        rules = nested(scope, "permission", "read")
        if isinstance(rules, str):
            yield "*", rules
        yield from as_object(rules).items()


def _default_agent(settings: Object) -> Object:
    name = as_text(settings.get("default_agent")) or "build"
    # `mode` is the older name of `agent`, and wins.
    return merged(*(as_object(nested(settings, key, name)) for key in ("agent", "mode")))


def _configured_model(settings: Object) -> str:
    agent = _default_agent(settings)
    if agent.get("disable"):  # some other agent takes its place
        raise no_model_chosen(HOST.name)
    return as_text(agent.get("model")) or as_text(settings.get("model"))


def _expanded(model: str) -> str:
    """Fill in `{env:NAME}` and `{file:PATH}`, to see whether they name a model at all."""
    model = re.sub(r"\{env:(.*?)\}", lambda match: os.environ.get(match[1], ""), model)
    model = re.sub(r"\{file:(.*?)\}", lambda match: read_text(os.path.expanduser(match[1])), model)
    return model.strip()


def _last_used_model() -> str:
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    recent = as_objects(read_settings(os.path.join(state, "opencode", "model.json")).get("recent"))
    if not recent:
        return ""
    return f"{recent[0].get('providerID')}/{recent[0].get('modelID')}"


def _only_provider(settings: Object) -> str:
    providers = as_texts(settings.get("enabled_providers"))
    if not providers:
        providers = list(as_object(settings.get("provider")))
    if len(providers) != 1:
        raise no_model_chosen(HOST.name)
    return providers[0]


def _endpoint(settings: Object, provider: str) -> str:
    given = as_object(nested(settings, "provider", provider))
    return as_text(nested(given, "options", "baseURL")) or as_text(given.get("api"))


def _layers_in(directory: str) -> list[Object]:
    layers = [_read(os.path.join(directory, name)) for name in _FILE_NAMES]
    return [*layers, _agent_files(directory)]


def _agent_files(directory: str) -> Object:
    """Return the models that agents' Markdown files name, in the form of settings."""
    agents = {}
    for folder in ("agent", "agents", "mode", "modes"):
        parent = os.path.join(directory, folder)
        for name in glob.glob("**/*.md", root_dir=parent, recursive=True):
            front_matter = re.match(_FRONT_MATTER, read_text(os.path.join(parent, name)))
            if front_matter is None:
                continue
            model = re.search(_MODEL_LINE, front_matter[1])
            if model:
                agents[name.removesuffix(".md")] = {"model": model[1]}
    return {"agent": agents}


def _read(path: str) -> Object:
    """Read a settings file, and make the paths in its `{file:PATH}` values absolute."""
    text = json.dumps(read_settings(path), ensure_ascii=False)
    directory = json.dumps(os.path.dirname(path), ensure_ascii=False)[1:-1]
    settings: Object = json.loads(re.sub(_RELATIVE_FILE, lambda _: f"{directory}/", text))
    return settings
