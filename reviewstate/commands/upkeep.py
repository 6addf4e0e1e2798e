"""Pruning, upgrading and backing up the database."""

import os
from typing import NamedTuple

from reviewstate.commands.context import Context
from reviewstate.core.text.jsontext import Object
from reviewstate.store.db.connection import HEAD
from reviewstate.store.maintenance import backup
from reviewstate.system import paths
from reviewstate.system.config_files import load_config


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


def prune(
    context: Context, *, older_than: str | None, include_unread: bool, dry_run: bool
) -> dict[str, int]:
    """Remove what has outlived its retention, and return how many of each kind."""
    from reviewstate.upkeep.prune import Prune

    backup.require_database(context.database())
    # The database serves every project, so no project's file has a say.
    config = load_config(None, context.chosen_config)
    with context.open_store() as store:
        job = Prune(store, config, older_than, include_unread)
        counts = job.predict() if dry_run else job.run()
    for problem in job.problems:
        context.warn(problem)
    return counts


def upgrade(context: Context) -> Schema:
    """Create the database, or back it up and bring it up to date."""
    with context.open_store() as store:
        return Schema(store.path, HEAD)


def back_up(context: Context, file: str) -> Backup:
    """Write a consistent, verified copy of the database."""
    target = paths.absolute(file)
    backup.back_up(context.database(), target)
    return Backup(target, os.path.getsize(target))
