"""Reading JSON Lines in bounded memory, from any line's offset, while it is being written."""

import codecs
import contextlib
import json
import zlib
from collections.abc import Iterator, Sequence
from typing import BinaryIO, NamedTuple

from reviewstate.util import files, jsontext, limits
from reviewstate.util.errors import InputError


class JsonLine(NamedTuple):
    """One line: its record, or the `problem` with it. `end` is the byte offset after it."""

    number: int
    end: int
    complete: bool
    record: jsontext.Object | None
    problem: str = ""
    too_long: bool = False
    # The records of a line that has several, because a newline was lost.
    glued: Sequence[jsontext.Object] = ()


def checksum_before(file: BinaryIO, offset: int) -> int:
    """Checksum the file before `offset`, to tell one that grew from one that was replaced."""
    file.seek(0)
    head = file.read(min(offset, 1024))
    file.seek(max(0, offset - 4096))
    return zlib.crc32(head + file.read(min(offset, 4096)))


def read_records(file: BinaryIO, path: str, offset: int = 0, number: int = 0) -> Iterator[JsonLine]:
    """Read a JSON Lines file. A `.json` document is one line that is never complete."""
    if path.endswith(".json"):
        file.seek(0)
        with contextlib.suppress(InputError):
            data = files.read_stream(file, path, limits.DOCUMENT)
            record = jsontext.parse_object(data, path)
            return iter([JsonLine(number=1, end=len(data), complete=False, record=record)])
    return read_lines(file, offset, number)


def read_lines(
    file: BinaryIO, offset: int = 0, number: int = 0, limit: int = limits.TRANSCRIPT_LINE
) -> Iterator[JsonLine]:
    """Yield the lines that are not blank, from byte `offset`, where line `number` ended."""
    decoder = _decoder_at(file, offset)
    while True:
        file.seek(offset)  # the caller may have moved it
        text, end, complete = _read_line(file, decoder, last=offset + limit)
        if end == offset:
            return
        number += 1
        offset = end
        if text is None:
            problem = str(limits.too_large("the line", limit))
            yield JsonLine(number, offset, complete, record=None, problem=problem, too_long=True)
        elif text:
            line = _parsed(text, number, offset, complete)
            del text  # it may be megabytes, and would stay while the next line is read
            yield line


def _parsed(text: str, number: int, end: int, complete: bool) -> JsonLine:
    try:
        return JsonLine(number, end, complete, record=jsontext.parse_object(text, "the record"))
    except InputError as error:
        glued = _glued_records(text)
        return JsonLine(number, end, complete, record=None, problem=str(error), glued=glued)


def _glued_records(text: str) -> list[jsontext.Object]:
    """Return the records that make up the whole of `text`, or none."""
    decoder = json.JSONDecoder()
    records = []
    start = 0
    try:
        while start < len(text):
            _, end = decoder.raw_decode(text, start)
            records.append(jsontext.parse_object(text[start:end], "the record"))
            start = end
            while text[start : start + 1] in (" ", "\t", "\r", "\0"):
                start += 1
    except (ValueError, RecursionError, InputError):
        return []
    return records


def _decoder_at(file: BinaryIO, offset: int) -> codecs.IncrementalDecoder:
    file.seek(0)
    head = file.read(4)
    decoder = codecs.getincrementaldecoder(json.detect_encoding(head))("replace")
    if offset:  # it learns the byte order from the start of the file
        decoder.decode(head, final=True)
    return decoder


def _read_line(
    file: BinaryIO, decoder: codecs.IncrementalDecoder, last: int
) -> tuple[str | None, int, bool]:
    """Read one line. Return its stripped text, its end, and whether it has a newline.

    The text is None if the line goes past the offset `last`.
    """
    parts = []
    complete = False
    while not complete:
        chunk = file.readline(limits.MIB)
        text = decoder.decode(chunk, final=not chunk) + _rest_of_character(file, decoder)
        end = file.tell()
        if end <= last:
            parts.append(text)
        if not chunk:
            break
        complete = text.endswith("\n")
    if end > last:
        return None, end, complete
    # Stripping the newline from the whole would copy it all.
    parts[-1] = parts[-1].rstrip()
    return "".join(parts).strip(), end, complete


def _rest_of_character(file: BinaryIO, decoder: codecs.IncrementalDecoder) -> str:
    """Read on to the end of a character that is only partly decoded.

    `readline` stops at a byte, which in UTF-16 is only half of the newline.
    """
    text = ""
    for _ in range(3):  # no character has more than four bytes
        undecoded, _flags = decoder.getstate()
        if not undecoded:
            break
        text += decoder.decode(file.read(1))
    return text
