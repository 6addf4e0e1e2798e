"""Transcripts that a host has compressed with Zstandard."""

import tempfile
from typing import BinaryIO

import zstandard

from reviewstate.util import files, limits
from reviewstate.util.errors import InputError

_LARGEST = 8192 * limits.MIB
# Small, because a few bytes can unpack to many megabytes.
_CHUNK = limits.KIB


def unpacked(path: str) -> BinaryIO:
    """Return the file's content in a temporary file that has no name, since readers seek."""
    plain = tempfile.TemporaryFile()  # noqa: SIM115 (the caller closes it)
    try:
        with files.open_regular(path) as packed:
            _unpack(packed, plain)
    except BaseException:
        plain.close()
        raise
    plain.seek(0)
    return plain


def _unpack(packed: BinaryIO, plain: BinaryIO) -> None:
    """Decompress every frame in `packed`, and write the result to `plain`."""
    data = packed.read(_CHUNK)
    while data:
        frame = zstandard.ZstdDecompressor().decompressobj()
        while not frame.eof:
            if not data:
                raise InputError("the compressed file is cut short")
            try:
                plain.write(frame.decompress(data))
            except zstandard.ZstdError as error:
                raise InputError(f"cannot be unpacked: {error}") from error
            if plain.tell() > _LARGEST:
                raise limits.too_large("the unpacked file", _LARGEST)
            data = frame.unused_data or packed.read(_CHUNK)
