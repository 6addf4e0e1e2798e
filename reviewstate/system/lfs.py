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
    digest: str
    size: int


def pointer_in(data: bytes) -> Pointer | None:
    """The pointer that a committed file consists of, if it does."""
    found = re.fullmatch(_POINTER, data)
    return Pointer(found[1].decode(), int(found[2])) if found else None


def content(root: str, pointer: Pointer, checked_out: str) -> bytes | None:
    """The file that a pointer stands for, if it is on this machine."""
    name = pointer.digest
    objects = os.path.join(paths.common_git_directory(root), "lfs/objects")
    for path in (checked_out, os.path.join(objects, name[:2], name[2:4], name)):
        with contextlib.suppress(OSError, InputError):
            data = files.read_bytes(path, pointer.size)
            if digest(data) == name:
                return data
    return None


def resolve(root: str, data: bytes, checked_out: str) -> bytes:
    """`data` itself if it is no pointer, or if its file is not here or too large for a diff."""
    pointer = pointer_in(data)
    if pointer is None or pointer.size >= limits.DIFFED_FILE:
        return data
    found = content(root, pointer, checked_out)
    return data if found is None else found
