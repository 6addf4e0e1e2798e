"""Shared memory for coding agents' hooks, in one SQLite file."""

import os
from typing import TYPE_CHECKING

from reviewstate.util.errors import BusyError, Error, InputError, RefusedError, StoreError

if TYPE_CHECKING:
    from reviewstate.store.database import Store

__version__ = "0.2.0"
__all__ = ["BusyError", "Error", "InputError", "RefusedError", "StoreError", "__version__", "open"]


def open(path: str | os.PathLike[str] | None = None, *, timeout: float = 10.0) -> "Store":
    """Open the database, creating or upgrading it if need be.

    `path` defaults to `REVIEWSTATE_DB`, then to the user's state directory. `timeout` is how
    many seconds a transaction waits for other writers before it raises `BusyError`.
    """
    from reviewstate.config.paths import database_path
    from reviewstate.store.database import Store

    return Store(database_path(os.fspath(path) if path else None), timeout=timeout)
