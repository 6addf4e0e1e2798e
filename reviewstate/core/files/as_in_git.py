"""How git sees a file: its mode, its line endings, and whether it is text."""

import stat

from reviewstate.core.files.snapshot import File

_CONTROLS = bytes([*range(8), *range(14, 27), *range(28, 32)])


def git_mode(mode: int) -> int:
    """Reduce a file's mode to one of those that git records."""
    if not stat.S_ISREG(mode):
        return stat.S_IFMT(mode)
    if mode & stat.S_IXUSR:
        return 0o100755
    return 0o100644


def is_same(one: File, other: File) -> bool:
    """Tell whether git would see no change between two versions."""
    return one.digest == other.digest and git_mode(one.mode) == git_mode(other.mode)


def is_binary(data: bytes) -> bool:
    """Tell binary data by its share of control bytes.

    One NUL is enough for git, which would let a comment hide a source file.
    """
    return b"\0" in data and len(data.translate(None, _CONTROLS)) < 0.95 * len(data)


def as_checked_out(committed: bytes, present: bytes) -> bytes:
    """Give committed text the CRLFs of a checkout that converts line endings."""
    if b"\r\n" in committed:
        return committed
    is_all_crlf = present.count(b"\r\n") == present.count(b"\n") > 0
    if not is_all_crlf:
        return committed
    converted = committed.replace(b"\n", b"\r\n")
    if converted == present:  # the conversion is the change
        return committed
    return converted
