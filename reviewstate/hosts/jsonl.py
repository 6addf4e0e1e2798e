"""Transcripts that are one growing file of JSON Lines for each session."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, BinaryIO

from reviewstate.core.cursor import Cursor
from reviewstate.core.errors import InputError
from reviewstate.core.text.jsontext import Object, as_text
from reviewstate.core.text.strings import clean, decode
from reviewstate.core.usage import Usage
from reviewstate.hosts.base import Host
from reviewstate.hosts.entries import notice
from reviewstate.hosts.transcript import Origin, Record, Source, Sourced
from reviewstate.system import files
from reviewstate.system.lines import Line, checksum_before, read_records

_HEADER_LINES = 500


class Reader:
    """Turns a file's records, in order, into entries. Each host has a subclass."""

    def __init__(self, memory: Object) -> None:
        # Kept in the cursor between hooks, so it stays small.
        self.memory = memory
        self.session = ""
        self.first_directory = ""
        self.model = ""
        self.is_subagent = False
        self._usage: list[Usage] = []

    @property
    def undecided(self) -> bool:
        """Whether later records will tell what the last ones were, so they must be read again."""
        return False

    @property
    def directory(self) -> str:
        """Where the session was at the last record."""
        return as_text(self.memory.get("cwd"))

    def note_directory(self, value: Any) -> None:
        """Remember where the session is, if a record says so."""
        directory = as_text(value)
        if not directory:
            return
        self.memory["cwd"] = clean(directory[:4096])
        if not self.first_directory:
            self.first_directory = directory

    def note_session(self, value: Any) -> None:
        """Remember the first session that a record names."""
        if not self.session:
            self.session = as_text(value)

    def note_model(self, value: Any) -> None:
        """Remember the last model that a record names."""
        self.model = as_text(value) or self.model

    def note_usage(self, usage: Usage | None) -> None:
        """Remember what a response used, if the record says so."""
        if usage is not None:
            self._usage.append(usage)

    def take_usage(self) -> list[Usage]:
        """Return the usage noted since the last call."""
        noted = self._usage
        self._usage = []
        return noted

    def feed(self, record: Object, line: int) -> Iterator[Sourced]:
        """Yield the entries of the next record."""
        raise NotImplementedError


class JsonlSource:
    """A `Source` whose cursor is a byte offset, its line, a checksum and the reader's memory."""

    def __init__(self, file: BinaryIO, path: str, reader: type[Reader], cursor: Cursor) -> None:
        if checksum_before(file, cursor.position) != cursor.checksum:
            # A replaced file is read again; known entries are dropped by their keys.
            cursor = Cursor()
        self._file = file
        self._path = path
        self._reader = reader(json.loads(cursor.memory))
        self._position = cursor.position
        self._line = cursor.line

    @property
    def model(self) -> str:
        """The last model that the records have named, if any."""
        return self._reader.model

    def records(self) -> Iterator[Record]:
        """Yield the lines after the cursor."""
        start = self._position
        for line in read_records(self._file, self._path, self._position, self._line):
            entries = self._entries(line)
            if line.complete and not self._reader.undecided:
                self._position = line.end
                self._line = line.number
            yield Record(
                number=line.number,
                size=line.end - start,
                entries=entries,
                directory=self._reader.directory,
                problem=line.problem,
                usage=self._reader.take_usage(),
            )
            start = line.end

    def cursor(self) -> Cursor:
        """Return the end of the last line that need not be read again."""
        return Cursor(
            position=self._position,
            line=self._line,
            checksum=checksum_before(self._file, self._position),
            memory=json.dumps(self._reader.memory),
        )

    def close(self) -> None:
        """Close the file."""
        self._file.close()

    def _entries(self, line: Line) -> list[Sourced]:
        if line.record:
            return list(self._reader.feed(line.record, line.number))
        if line.too_long and line.complete:
            marker = notice("record.skipped", f"Left out: {line.problem}.", 0)
            return [(f"@{line.number}:long", marker)]
        return []


class JsonlTranscripts:
    """`Transcripts` for such a host. `folders` are those in its home that hold the files."""

    def __init__(self, host: Host, reader: type[Reader], folders: Sequence[str]) -> None:
        self.reader = reader
        self._host = host
        self._folders = folders

    def is_transcript(self, file_name: str) -> bool:
        """Tell by its name whether a file is a transcript."""
        return file_name.endswith((".jsonl", ".jsonl.zst"))

    def guess_directory(self, path: str, excluded: Sequence[str]) -> str:
        """Return the directory of a session whose records name none, or "" if it is unknown."""
        return ""

    def open(self, location: str, cursor: Cursor) -> Source:
        """Open the file at this path."""
        return JsonlSource(files.open_regular(location), location, self.reader, cursor)

    def usual_places(self) -> list[str]:
        """Return the folders where the host keeps its history."""
        return [os.path.join(self._host.home(), folder) for folder in self._folders]

    def find(self, places: Sequence[str]) -> list[str]:
        """List the transcripts in these folders, and the places that are files, oldest first."""
        found = []
        for place in places:
            if os.path.lexists(place) and not os.path.isdir(place):
                found.append(place)
            for directory, below, names in os.walk(place):
                below.sort()
                for name in sorted(filter(self.is_transcript, names)):
                    found.append(os.path.join(directory, name))
        return sorted(found, key=lambda path: os.lstat(path).st_mtime)

    def identify(self, location: str, excluded: Sequence[str]) -> Origin | None:
        """Tell whose file this is: None if it is empty, a subagent's or a log of hook calls."""
        with files.open_regular(location) as file:
            reader = self._read_header(file, location)
        if reader is None:
            return None
        directory = reader.first_directory or self.guess_directory(location, excluded)
        return Origin(reader.session, directory)

    def _read_header(self, file: BinaryIO, path: str) -> Reader | None:
        reader = self.reader({})
        readable = False
        starts_damaged = False
        for index, line in enumerate(islice(read_records(file, path), _HEADER_LINES)):
            if index == 0:
                starts_damaged = not line.record
            if line.record is None:
                continue
            readable = True
            list(reader.feed(line.record, line.number))
            if reader.session and (reader.first_directory or reader.is_subagent):
                break
            if "hook_event_name" in line.record:
                return None
        if reader.is_subagent or file.tell() == 0:
            return None
        if not readable:
            raise InputError(f"not a {self._host.name} transcript: no line is JSON")
        if starts_damaged:
            reader.note_session(_salvaged_id(file))
        if not reader.session:
            raise InputError(f"not a {self._host.name} transcript")
        return reader


def _salvaged_id(file: BinaryIO) -> str:
    """Find the id near the start of a damaged first line, since some hosts give it only there."""
    file.seek(0)
    start = decode(file.read(4096)).partition("\n")[0]
    found = re.search(r'"(?:id|sessionId)": ?"([0-9a-f-]{36})"', start)
    return found[1] if found else ""
