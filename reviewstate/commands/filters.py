"""Reading `--project` and `--host`. A value that names nothing is an error, not an empty list."""

import os

from reviewstate.core.errors import InputError, require_choice
from reviewstate.core.text.strings import list_names, one_line
from reviewstate.store.db.transaction import Transaction
from reviewstate.system import paths


def project_named(tx: Transaction, typed: str) -> str:
    """Return the project that a directory is in, or the stored one whose folder has this name."""
    if not typed:
        raise InputError("--project is empty: give a directory, or a project's name")
    directory = paths.absolute(typed)
    stored = tx.sessions.projects()
    meant = {project for project in stored if os.path.basename(project) == typed}
    if os.path.isdir(directory):
        meant.add(paths.project_of(directory))
    elif os.path.realpath(directory) in stored:  # it has been removed since
        meant.add(os.path.realpath(directory))

    if len(meant) > 1:
        raise InputError(f"--project {typed} could be {list_names(sorted(meant))}: give its path")
    if not meant:
        names = sorted({os.path.basename(project) for project in stored})
        raise InputError(
            f"--project {one_line(typed)} is no directory, and no project has that name. "
            f"There are: {list_names(names, 10) or 'none yet'}"
        )
    return meant.pop()


def require_host(tx: Transaction, typed: str) -> None:
    """Refuse a host that is neither one of ours nor the driver of a stored session."""
    from reviewstate.hosts import NAMES

    if typed not in NAMES:
        require_choice("--host", typed, tuple(dict.fromkeys([*NAMES, *tx.sessions.hosts()])))
