"""What an entry point hands to every command, and the arguments that many commands share."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from reviewstate.config import paths
from reviewstate.hosts import NAMES
from reviewstate.store.database import Store
from reviewstate.store.transaction import Transaction
from reviewstate.util.errors import InputError, require_choice
from reviewstate.util.strings import list_names, one_line

if TYPE_CHECKING:
    from reviewstate.config.load import Config


def _ignore(warning: str) -> None:
    pass


class Context(NamedTuple):
    """The database, config and caller of one command. Nothing is read until it is asked for."""

    # Each of these three is found from the environment when it is None.
    chosen_database: str | None = None
    chosen_config: str | None = None
    caller: str | None = None
    # Told of a problem that does not stop the command, as soon as it is met.
    warn: Callable[[str], None] = _ignore

    def database(self) -> str:
        """Return the absolute path of the database, which need not exist."""
        return paths.database_path(self.chosen_database)

    def open_store(self) -> Store:
        """Open the database, creating or upgrading it if need be."""
        return Store(self.database())

    def config(self) -> "Config":
        """Read the config that is in force in the working directory."""
        from reviewstate.config.load import load_config  # most commands need none

        root = paths.workspace_root(paths.cwd() or "/")
        return load_config(root, self.chosen_config)

    def session(self, store: Store, given: str | None) -> str:
        """Return the session that was named, else the caller's. It need not exist."""
        if given == "last":
            return _last_here(store, self.warn)
        if given is not None:
            return given
        if self.caller is not None:
            return self.caller
        # Finding the caller loads the hosts, which a command that names its session can skip.
        from reviewstate.caller import own_session

        return own_session(store)

    def session_id(self, store: Store, given: str | None) -> str:
        """Return the full id of the session that was named, else of the caller's."""
        name = self.session(store, given)
        with store.read() as tx:
            return tx.sessions.show(name).id


def _last_here(store: Store, warn: Callable[[str], None]) -> str:
    """The latest session of this project, unless one is called `last`."""
    with store.read() as tx:
        if tx.sessions.match("last"):
            return "last"
        project = paths.project_of(paths.require_cwd())
        latest = tx.sessions.latest_in(project)
    if latest is None:
        warn(f"`last` is the latest session of a project, and {project} has had none")
    return latest or "last"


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

    if typed not in NAMES:
        require_choice("--host", typed, tuple(dict.fromkeys([*NAMES, *tx.sessions.hosts()])))
