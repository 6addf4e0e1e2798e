"""What a Git LFS pointer stands for, so that an attribute cannot keep a file from the reviewer."""

import contextlib
import os
import re

from reviewstate.core import limits
from reviewstate.core.errors import InputError
from reviewstate.core.hashing import digest
from reviewstate.system import files, paths

_POINTER = rb"version https://git-lfs\S+\noid sha256:([0-9a-f]{64})\nsize (\d{1,20})\n"


def resolve(root: str, data: bytes, checked_out: str) -> bytes:
    """`data` itself if it is no pointer, or if its file is not here or too large for a diff."""
    pointer = re.fullmatch(_POINTER, data)
    if pointer is None or int(pointer[2]) >= limits.DIFFED_FILE:
        return data
    name, size = pointer[1].decode(), int(pointer[2])
    stored = os.path.join(
        paths.common_git_directory(root), "lfs/objects", name[:2], name[2:4], name
    )
    for path in (checked_out, stored):
        with contextlib.suppress(OSError, InputError):
            if digest(content := files.read_bytes(path, size)) == name:
                return content
    return data
