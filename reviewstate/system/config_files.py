"""Reading the config files."""

import os

from reviewstate.core import limits
from reviewstate.core.config.layer import Layer
from reviewstate.core.config.merged import Config
from reviewstate.core.errors import InputError
from reviewstate.core.text.strings import decode
from reviewstate.system import files, paths

PROJECT_FILE = ".reviewstate.toml"


def load_config(root: str | None = None, path: str | None = None, *more_roots: str) -> Config:
    """Read the config in force in the workspace `root`, or outside any.

    The project files of `more_roots` tighten it too.
    """
    path = path or paths.config_path()
    project = [_read(os.path.join(each, PROJECT_FILE)) for each in (root, *more_roots) if each]
    floor = _read(os.path.join(os.path.dirname(path), "policy.toml"))
    config = Config(_read(path, trusted=True), *project, floor)
    spelled = root and project_entry(config, root)
    if spelled:
        return config.in_project(spelled)
    return config


def project_entry(config: Config, root: str) -> str | None:
    """Find how the config spells the project of this workspace, if it names it."""
    if not config.projects:
        return None
    for directory in (root, paths.project_of(root)):
        for spelled in config.projects:
            named = os.path.expanduser(spelled)
            if paths.is_inside(named, directory) and paths.is_inside(directory, named):
                return spelled
    return None


def is_excluded(config: Config, directory: str) -> bool:
    """Tell whether the user has switched the hooks off for `directory`."""
    return any(paths.is_inside(directory, os.path.expanduser(d)) for d in config.hooks.exclude)


def _read(path: str, trusted: bool = False) -> Layer:
    if path == os.devnull:
        return Layer(path, "", trusted)
    try:
        return Layer(path, decode(files.read_bytes(path, limits.CONFIG_FILE)), trusted)
    except (FileNotFoundError, NotADirectoryError):
        return Layer(path, "", trusted)
    except OSError as error:
        return Layer(path, None, trusted, f"cannot be read: {error.strerror}")
    except InputError:
        return Layer(path, None, trusted, f"is over {limits.size_text(limits.CONFIG_FILE)}")
