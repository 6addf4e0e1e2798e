"""What a Git LFS pointer stands for, so that an attribute cannot keep a file from the reviewer."""

import contextlib
import os
import re
from typing import NamedTuple

from reviewstate.core import limits
from reviewstate.core.errors import InputError
from reviewstate.core.hashing import digest
from reviewstate.system import files, paths

_POINTER = rb"version https://git-lfs\S+\noid sha256:([0-9a-f]{64})\nsize (\d{1,20})\n"


class Pointer(NamedTuple):
    """The SHA-256 and the size of the file that a pointer stands for."""

    digest: str
    size: int


def pointer_in(data: bytes) -> Pointer | None:
    """Parse a committed file as a pointer, if it is one."""
    found = re.fullmatch(_POINTER, data)
    if found is None:
        return None
    return Pointer(digest=found[1].decode(), size=int(found[2]))


def content(root: str, pointer: Pointer, checked_out: str) -> bytes | None:
    """Read the file that a pointer stands for, if it is on this machine."""
    name = pointer.digest
    objects = os.path.join(paths.common_git_directory(root), "lfs/objects")
    for path in (checked_out, os.path.join(objects, name[:2], name[2:4], name)):
        with contextlib.suppress(OSError, InputError):
            data = files.read_bytes(path, pointer.size)
            if digest(data) == name:
                return data
    return None


def resolve(root: str, data: bytes, checked_out: str) -> bytes:
    """Replace a pointer with its file, if that is here and small enough for a diff."""
    pointer = pointer_in(data)
    if pointer is None or pointer.size >= limits.DIFFED_FILE:
        return data
    found = content(root, pointer, checked_out)
    if found is None:
        return data
    return found
