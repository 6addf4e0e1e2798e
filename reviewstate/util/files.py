"""Files and paths: reading what might be anything, and replacing a file atomically."""

import contextlib
import errno
import os
import re
import stat
from collections.abc import Iterator
from io import BufferedReader
from typing import BinaryIO

from reviewstate.util import limits
from reviewstate.util.errors import InputError

_databases: set[str] = set()


def register_database(database: str) -> None:
    """Note that a database is open, so that snapshots leave its files alone.

    Opening and closing one of them would drop SQLite's locks on it.
    """
    _databases.add(database)


def is_database_file(path: str) -> bool:
    """Tell whether this is an open database, or one of the files named after it."""
    return path.startswith(tuple(_databases))


def open_regular(path: str, follow: bool = True) -> BufferedReader:
    """Open a plain file. A FIFO or a device is refused at once, where `open` would wait."""
    flags = os.O_RDONLY | os.O_NONBLOCK
    if not follow:
        flags |= os.O_NOFOLLOW
    descriptor = os.open(path, flags)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(errno.EINVAL, "not a regular file", path)
    return os.fdopen(descriptor, "rb")


def is_real_directory(path: str) -> bool:
    """Tell a directory from anything else, and from a symlink to one."""
    return os.path.isdir(path) and not os.path.islink(path)


def read_stream(stream: BinaryIO, what: str, limit: int) -> bytes:
    """Read a stream to its end, or refuse once it passes `limit` bytes."""
    data = bytearray()
    while chunk := stream.read(limits.MIB):
        data += chunk
        if len(data) > limit:
            raise limits.too_large(what, limit)
    return bytes(data)


def read_bytes(path: str, limit: int = limits.DOCUMENT) -> bytes:
    """Read a plain file of at most `limit` bytes."""
    with open_regular(path) as file:
        return read_stream(file, path, limit)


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


def create_private(path: str) -> None:
    """Create an empty file that only its owner can read. It must not exist."""
    os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))


def make_private_directory(path: str) -> None:
    """Create a directory that only its owner can enter, unless it exists."""
    os.makedirs(path, mode=0o700, exist_ok=True)


def remove(*paths: str) -> None:
    """Remove those of the files that exist."""
    for path in paths:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(path)


def sync(path: str) -> None:
    """Flush a file or directory to the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def temporary_name(path: str) -> str:
    """Return a random name beside `path`, from which a rename can replace it."""
    return os.path.join(os.path.dirname(path), f".reviewstate-{os.urandom(6).hex()}.tmp")


@contextlib.contextmanager
def replacing(path: str) -> Iterator[BinaryIO]:
    """Replace a file atomically, keeping its mode, its owner and any symlink to it."""
    target = os.path.realpath(path)
    temporary = temporary_name(target)
    try:
        create_private(temporary)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None
    try:
        with open(temporary, "wb") as file:
            yield file
        with contextlib.suppress(FileNotFoundError, PermissionError):
            before = os.stat(target)
            os.chmod(temporary, stat.S_IMODE(before.st_mode))
            os.chown(temporary, before.st_uid, before.st_gid)
        sync(temporary)
        os.replace(temporary, target)
    finally:
        remove(temporary)


def write_bytes(path: str, data: bytes) -> None:
    """Replace a file's content, atomically unless it has hard links."""
    if os.path.isfile(path) and os.stat(path).st_nlink > 1:
        # A rename would part the file from its hard links.
        with open(path, "r+b") as linked:
            linked.write(data)
            linked.truncate()
        return
    with replacing(path) as file:
        file.write(data)


def is_segment(name: str) -> bool:
    """Tell whether `name` is one component of a path."""
    return name not in ("", ".", "..") and not re.search(r"[/\0]", name)


def is_inner_path(path: str) -> bool:
    """Tell whether a relative path stays below its root, and out of `.git`."""
    return all(is_segment(part) and part.lower() != ".git" for part in path.split("/"))
