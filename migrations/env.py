"""Runs revisions on the connection that reviewstate passes in, or on one opened the same way."""

import os

from alembic import context
from sqlalchemy import Connection

from reviewstate.config import paths
from reviewstate.store.database import locked
from reviewstate.store.migrate import is_modelled, migrating
from reviewstate.store.tables import metadata
from reviewstate.util import files

TIMEOUT = 30


def run(connection: Connection | None) -> None:
    context.configure(
        connection=connection,
        dialect_name="sqlite",
        target_metadata=metadata,
        include_name=is_modelled,
        render_as_batch=True,
        transactional_ddl=True,
    )
    with context.begin_transaction():
        context.run_migrations()


def run_from_checkout() -> None:
    path = os.path.realpath(paths.database_path(context.get_x_argument(True).get("db")))
    files.make_private_directory(os.path.dirname(path))
    command = getattr(context.config.cmd_opts, "cmd", None)
    changes_schema = bool(command and command[0].__name__ in ("upgrade", "downgrade"))
    with locked(path, TIMEOUT), migrating(path, TIMEOUT, changes_schema) as connection:
        run(connection)


if context.is_offline_mode() or "connection" in context.config.attributes:
    run(context.config.attributes.get("connection"))
else:
    run_from_checkout()
