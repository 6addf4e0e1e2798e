"""Where a report or an export is written: a file, a device or standard output."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from typing import BinaryIO

from reviewstate.store.database import Store
from reviewstate.store.maintenance.backup import is_database
from reviewstate.util import files, limits
from reviewstate.util.errors import InputError

Write = Callable[[bytes], None]


@contextlib.contextmanager
def output_file(store: Store, path: str, stdout: Write) -> Iterator[BinaryIO]:
    """Open `path`, or standard output for `-`. A file is replaced only once it is complete."""
    if path != "-":
        if os.path.realpath(path) in (store.path, store.path + "-wal", store.path + "-shm"):
            raise InputError(f"{path} is the database: choose another name")
        if is_database(path):
            raise InputError(f"{path} is a database or a backup: choose another name")
        if os.path.isfile(path) or not os.path.exists(path):
            with files.replacing(path) as file:
                yield file
            return
    # Output for a pipe is gathered first, so that a slow reader cannot keep the database open.
    with tempfile.TemporaryFile() as spool:
        yield spool
        store.close()
        spool.seek(0)
        if path == "-":
            while chunk := spool.read(limits.MIB):
                stdout(chunk)
        else:
            with open(path, "wb") as device:
                shutil.copyfileobj(spool, device)
