"""Making sure that a review goes to the provider that the user chose.

A project's settings never direct a review, since the change under review may have written them.
But they may be the user's real choice, so where they disagree with the user's own, none is run.
"""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from reviewstate.hosts.reviewer import Assignment, read_text
from reviewstate.util.errors import ToolError

_VARIABLE = r"""(?m)^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*(?:(["'`])(.*?)\2|([^#\n]*))"""


def no_model_chosen(host: str) -> ToolError:
    """Make the error for a host that would pick a provider by itself."""
    return ToolError(f"cannot tell which provider you chose for {host}: {_remedy(host)}")


def require_same_provider(host: str, user_model: str, project_model: str) -> None:
    """Fail if the project's `PROVIDER/MODEL` has another provider than the user's."""
    if _provider(user_model) != _provider(project_model):
        raise ToolError(
            f"the project's settings choose another provider for {host} than yours do: "
            + _remedy(host)
        )


def only_in_project(host: str, setting: str) -> ToolError:
    """Make the error for a setting by which the project would send a review elsewhere."""
    return ToolError(
        f"the project's {setting} chooses another provider for {host}, and a review does not "
        f"follow it: make your choice in {host}'s settings in your home"
    )


def require_own_endpoint(
    host: str, names: Iterable[str], from_user: Mapping[str, str], from_project: Mapping[str, str]
) -> None:
    """Fail if the project sets one of these variables, and the user leaves it to the host."""
    for name in names:
        if from_project.get(name) and not from_user.get(name):
            raise only_in_project(host, name)


def project_variables(assignment: Assignment, state_directory: str, home: str) -> dict[str, str]:
    """Read the .env files in and above the project, but not the home's. The nearest wins."""
    directories = [*assignment.places, *map(str, Path(assignment.project).parents)]
    found: dict[str, str] = {}
    for directory in directories:
        if directory != os.path.realpath(home):
            found = variables_in(directory, state_directory) | found
    return found


def variables_in(directory: str, state_directory: str) -> dict[str, str]:
    """Read a directory's .env file, and the one in the host's own folder there, which wins."""
    general = read_variables(os.path.join(directory, ".env"))
    return general | read_variables(os.path.join(directory, state_directory, ".env"))


def read_variables(path: str) -> dict[str, str]:
    """Read a .env file. One that is missing, or is somebody else's, is empty."""
    found = {}
    if os.access(path, os.R_OK):
        for name, _, quoted, bare in re.findall(_VARIABLE, read_text(path)):
            value = quoted or bare.strip()
            if value and value.isprintable():
                found[name] = value
    return found


def _provider(model: str) -> str:
    return model.partition("/")[0] if "/" in model else ""


def _remedy(host: str) -> str:
    return f'set model = "PROVIDER/MODEL" under [reviewers.{host}] in your config'
