"""Opening the files that users name."""

import contextlib
import os
from collections.abc import Iterator
from typing import BinaryIO

from reviewstate.core.errors import InputError


@contextlib.contextmanager
def open_input(path: str, stdin: BinaryIO) -> Iterator[BinaryIO]:
    """Open a file, which may be a pipe, for reading. `-` is `stdin`."""
    if path == "-":
        yield stdin
        return
    if os.path.isdir(path) or not os.access(path, os.R_OK):
        raise InputError(f"cannot read {path}: it is missing, a directory, or not yours to read")
    # Opened without blocking, so that a FIFO with no writer reads as empty.
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
        os.set_blocking(file.fileno(), True)
        yield file
