"""`db upgrade`, `db backup` and `db restore`."""

import os
from typing import NamedTuple

from reviewstate.config import paths
from reviewstate.context import Context
from reviewstate.store.connection import HEAD
from reviewstate.store.maintenance import backup


class Schema(NamedTuple):
    """A database and its revision."""

    path: str
    revision: str


class Backup(NamedTuple):
    """A verified copy of the database, and its size in bytes."""

    path: str
    size: int


class RestoredDatabase(NamedTuple):
    """A database that a backup has replaced, and where the earlier one is kept, if any."""

    path: str
    kept: str | None


def upgrade(context: Context) -> Schema:
    """Create the database, or back it up and bring it up to date."""
    with context.open_store() as store:
        return Schema(store.path, HEAD)


def back_up(context: Context, file: str) -> Backup:
    """Write a consistent, verified copy of the database."""
    target = paths.absolute(file)
    backup.back_up(context.database(), target)
    return Backup(target, os.path.getsize(target))


def restore(context: Context, file: str) -> RestoredDatabase:
    """Put a backup in the database's place, and keep what it replaces."""
    database = context.database()
    kept = backup.restore(database, paths.absolute(file))
    return RestoredDatabase(database, kept)
