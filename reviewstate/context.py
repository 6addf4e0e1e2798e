"""What an entry point hands to every command: its database, its config and its caller."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from reviewstate.config import paths
from reviewstate.store.database import Store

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
        from reviewstate.config.load import load_config  # slow, and most commands need none

        root = paths.workspace_root(paths.cwd() or "/")
        return load_config(root, self.chosen_config)

    def session(self, store: Store, given: str | None) -> str:
        """Return the session that was named, else the caller's. It need not exist.

        The result may be a name or an id prefix, which `session_id` resolves.
        """
        if given == "last":
            return _latest_in_project(store, self.warn)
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


def _latest_in_project(store: Store, warn: Callable[[str], None]) -> str:
    """Resolve `last` to the latest session of this project, unless a session is called that."""
    with store.read() as tx:
        if tx.sessions.match("last"):
            return "last"
        project = paths.project_of(paths.require_cwd())
        latest = tx.sessions.latest_in(project)
    if latest is None:
        warn(f"`last` is the latest session of a project, and {project} has had none")
    return latest or "last"
