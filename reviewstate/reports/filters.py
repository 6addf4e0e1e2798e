"""Checking the `--project` and `--host` options that narrow a search or a list of sessions."""

import os

from reviewstate.config import paths
from reviewstate.hosts import NAMES
from reviewstate.store.transaction import Transaction
from reviewstate.util.errors import InputError, require_choice
from reviewstate.util.strings import list_names, one_line


def project_named(tx: Transaction, typed: str) -> str:
    """Return the project that a directory is in, or the stored one whose folder has this name."""
    if not typed:
        raise InputError("--project is empty: give a directory, or a project's name")
    directory = paths.absolute(typed)
    stored = tx.sessions.projects()
    matches = {project for project in stored if os.path.basename(project) == typed}
    if os.path.isdir(directory):
        matches.add(paths.project_of(directory))
    elif os.path.realpath(directory) in stored:  # it has been removed since
        matches.add(os.path.realpath(directory))

    if len(matches) > 1:
        raise InputError(f"--project {typed} could be {list_names(sorted(matches))}: give its path")
    if not matches:
        names = sorted({os.path.basename(project) for project in stored})
        raise InputError(
            f"--project {one_line(typed)} is no directory, and no project has that name. "
            f"There are: {list_names(names, 10) or 'none yet'}"
        )
    return matches.pop()


def require_host(tx: Transaction, typed: str) -> None:
    """Refuse a host that is neither one of ours nor the driver of a stored session."""
    if typed in NAMES:
        return
    known = dict.fromkeys([*NAMES, *tx.sessions.hosts()])
    require_choice("--host", typed, tuple(known))
