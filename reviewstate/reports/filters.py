"""Checking the `--project` and `--host` options that narrow a search or a list of sessions."""

import os

from reviewstate.config import paths
from reviewstate.hosts import NAMES
from reviewstate.store.database import Store
from reviewstate.util.errors import InputError, require_choice
from reviewstate.util.strings import list_names, one_line


def projects_named(store: Store, typed: str | None) -> list[str] | None:
    """List every path of the repository that a directory is in, or whose folder has this name."""
    if typed is None:
        return None
    from reviewstate.turns.repository import same_repository  # it loads git, which `search` skips

    if not typed:
        raise InputError("--project is empty: give a directory, or a project's name")
    directory = paths.absolute(typed)
    with store.read() as tx:
        stored = tx.sessions.projects()
    matches = {project for project in stored if os.path.basename(project) == typed}
    if os.path.isdir(directory):
        matches.add(paths.project_of(directory))
    elif os.path.realpath(directory) in stored:  # it has been removed since
        matches.add(os.path.realpath(directory))

    if not matches:
        names = sorted({os.path.basename(project) for project in stored})
        raise InputError(
            f"--project {one_line(typed)} is no directory, and no project has that name. "
            f"There are: {list_names(names, 10) or 'none yet'}"
        )
    # One that is still there can tell which of the others are its own.
    projects = same_repository(store, max(matches, key=paths.is_checkout))
    if not matches.issubset(projects):
        raise InputError(f"--project {typed} could be {list_names(sorted(matches))}: give its path")
    return projects


def require_host(store: Store, typed: str | None) -> None:
    """Refuse a host that is neither one of ours nor the driver of a stored session."""
    if typed is None or typed in NAMES:
        return
    with store.read() as tx:
        known = dict.fromkeys([*NAMES, *tx.sessions.hosts()])
    require_choice("--host", typed, tuple(known))
