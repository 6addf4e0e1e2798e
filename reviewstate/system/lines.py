"""Reading JSON Lines in bounded memory, from any line's offset, while it is being written."""

import contextlib
import zlib
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from reviewstate.core import limits
from reviewstate.core.errors import InputError
from reviewstate.core.text import jsontext
from reviewstate.core.text.strings import encoding_of
from reviewstate.system import files


class Line(NamedTuple):
    number: int
    end: int
    complete: bool
    record: jsontext.Object | None
    problem: str = ""
    too_long: bool = False


def checksum_before(file: BinaryIO, offset: int) -> int:
    """Tells a file that only grew from one that was replaced."""
    file.seek(0)
    head = file.read(min(offset, 1024))
    file.seek(max(0, offset - 4096))
    return zlib.crc32(head + file.read(min(offset, 4096)))


def read_records(file: BinaryIO, path: str, offset: int = 0, number: int = 0) -> Iterator[Line]:
    """The lines of a JSON Lines file; a `.json` document is one line that is never complete."""
    if path.endswith(".json"):
        file.seek(0)
        with contextlib.suppress(InputError):
            data = files.read_stream(file, path, limits.DOCUMENT)
            return iter([Line(1, len(data), False, jsontext.parse_object(data, path))])
    return read_lines(file, offset, number)


def read_lines(
    file: BinaryIO, offset: int = 0, number: int = 0, limit: int = limits.TRANSCRIPT_LINE
) -> Iterator[Line]:
    file.seek(0)
    encoding, skip = encoding_of(file.read(4))
    newline = "\n".encode(encoding)
    end = max(offset, skip)
    while True:
        file.seek(end)  # the caller may have moved it
        data, complete = _read_line(file, newline, limit)
        if file.tell() == end:
            return
        number, end = number + 1, file.tell()
        if data is None:
            yield Line(number, end, complete, None, str(limits.too_large("the line", limit)), True)
        elif text := data.decode(encoding, "replace").strip():
            try:
                yield Line(number, end, complete, jsontext.parse_object(text, "the record"))
            except InputError as error:
                yield Line(number, end, complete, None, str(error))


def _read_line(file: BinaryIO, newline: bytes, limit: int) -> tuple[bytes | None, bool]:
    parts, size, tail = [], 0, b""
    while chunk := file.readline(limits.MIB):
        if (size + len(chunk)) % len(newline):  # UTF-16 comes in pairs of bytes
            chunk += file.read(1)
        size, tail = size + len(chunk), chunk
        if size <= limit:
            parts.append(chunk)
        if chunk.endswith(newline):
            break
    return b"".join(parts) if size <= limit else None, tail.endswith(newline)
