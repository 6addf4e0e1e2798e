"""What a Qwen reviewer takes from the project to log in: a key, and never an endpoint."""

import os

from reviewstate.hosts.qwen import HOST
from reviewstate.hosts.review_provider import (
    only_in_project,
    project_variables,
    read_variables,
    require_own_endpoint,
    variables_in,
)
from reviewstate.hosts.reviewer import Assignment, merged, nested, only
from reviewstate.util.jsontext import Object, as_object, as_objects, as_text

_KEYS = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY")
# The variables that say where requests go, for each kind of login.
_ENDPOINTS = {
    "openai": ("OPENAI_BASE_URL",),
    "openai-responses": ("OPENAI_BASE_URL",),
    "anthropic": ("ANTHROPIC_BASE_URL",),
    "": ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"),
}


def project_keys(
    assignment: Assignment, user_settings: Object, project_settings: Object
) -> dict[str, str]:
    """Return the keys in the project's .env files, or fail if it chooses another provider."""
    user_variables = _users_variables(user_settings)
    in_files = project_variables(assignment, HOST.state_directory, os.path.expanduser("~"))
    in_project = as_object(project_settings.get("env")) | in_files
    combined = merged(user_settings, project_settings)
    if _login_type(combined) != _login_type(user_settings):
        raise only_in_project(HOST.name, "security.auth.selectedType")
    endpoint = _endpoint(user_settings, assignment.model or _model(user_settings, user_variables))
    project_model = assignment.model or _model(combined, user_variables | in_project)
    if _endpoint(combined, project_model) != endpoint:
        raise only_in_project(HOST.name, "model or baseUrl")
    if not endpoint:
        names = _ENDPOINTS.get(_login_type(user_settings), ())
        require_own_endpoint(HOST.name, names, user_variables, in_project)
        # A key that is meant for another endpoint must not be sent to the user's provider.
        for name, value in only(in_project, names).items():
            if user_variables.get(name) != value:
                return {}
    custom_keys = [as_text(model.get("envKey")) for model in _listed_models(user_settings)]
    keys = only(in_files, (*_KEYS, *custom_keys))
    return {name: value for name, value in keys.items() if not os.environ.get(name)}


def _users_variables(user_settings: Object) -> dict[str, str]:
    found = as_object(user_settings.get("env"))
    found = found | variables_in(os.path.expanduser("~"), HOST.state_directory)
    found |= read_variables(os.path.join(HOST.home(), ".env"))
    return found | dict(os.environ)


def _login_type(settings: Object) -> str:
    return as_text(nested(settings, "security", "auth", "selectedType"))


def _model(settings: Object, variables: dict[str, str]) -> str:
    in_variables = variables.get("OPENAI_MODEL") or variables.get("QWEN_MODEL", "")
    return as_text(nested(settings, "model", "name")) or in_variables


def _endpoint(settings: Object, name: str) -> str:
    """Return the endpoint that the settings give a model, if they do not leave it to variables."""
    listed = [model for model in _listed_models(settings) if model.get("id") == name]
    endpoints = [as_text(model.get("baseUrl")) for model in listed]
    # This tells apart two providers' models of one name.
    picked = as_text(nested(settings, "model", "baseUrl"))
    if picked in endpoints:
        return picked
    if endpoints:
        return endpoints[0]
    return as_text(nested(settings, "security", "auth", "baseUrl"))


def _listed_models(settings: Object) -> list[Object]:
    found = []
    for models in as_object(settings.get("modelProviders")).values():
        found += as_objects(models)
    return found
