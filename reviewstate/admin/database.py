"""`db upgrade` and `db backup`."""

import os
from typing import NamedTuple

from reviewstate.config import paths
from reviewstate.context import Context
from reviewstate.store.connection import HEAD
from reviewstate.store.maintenance import backup
from reviewstate.util.jsontext import Object


class Schema(NamedTuple):
    """A database and its revision."""

    path: str
    revision: str

    def to_json(self) -> Object:
        """Return the result as `db upgrade` prints it."""
        return {"path": self.path, "revision": self.revision}


class Backup(NamedTuple):
    """A verified copy of the database, and its size in bytes."""

    path: str
    size: int

    def to_json(self) -> Object:
        """Return the result as `db backup` prints it."""
        return {"path": self.path, "size": self.size}


def upgrade(context: Context) -> Schema:
    """Create the database, or back it up and bring it up to date."""
    with context.open_store() as store:
        return Schema(store.path, HEAD)


def back_up(context: Context, file: str) -> Backup:
    """Write a consistent, verified copy of the database."""
    target = paths.absolute(file)
    backup.back_up(context.database(), target)
    return Backup(target, os.path.getsize(target))
