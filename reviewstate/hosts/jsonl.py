"""Transcripts that are one growing file of JSON Lines for each session."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import BinaryIO

from reviewstate.hosts.base import Host
from reviewstate.hosts.entries import notice
from reviewstate.hosts.reader import Reader
from reviewstate.hosts.transcript import KeyedEntry, NoConversation, Origin, Record, Source
from reviewstate.model.transcripts import Cursor
from reviewstate.util import files, limits
from reviewstate.util.errors import InputError
from reviewstate.util.jsonlines import JsonLine, checksum_before, read_records
from reviewstate.util.strings import decode

_HEADER_LINES = 500


class JsonlSource:
    """Implements `Source` for one JSON Lines file.

    Its cursor holds a byte offset, the line number there, a checksum of what comes before that
    offset, and the reader's memory.
    """

    def __init__(self, file: BinaryIO, path: str, reader: type[Reader], cursor: Cursor) -> None:
        if checksum_before(file, cursor.position) != cursor.checksum:
            # A replaced file is read again; known entries are dropped by their keys.
            cursor = Cursor()
        self._file = file
        self._path = path
        self._reader = reader(json.loads(cursor.memory), path)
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
                problem="" if line.glued else line.problem,
                usage=self._reader.take_usage(),
                titles=self._reader.take_titles(),
                branch=self._reader.branch,
            )
            start = line.end
        held = self._reader.finish()
        if held:
            yield Record(self._line, size=0, entries=held, directory=self._reader.directory)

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

    def _entries(self, line: JsonLine) -> list[KeyedEntry]:
        if line.too_long and line.complete:
            marker = notice("record.skipped", f"Left out: {line.problem}.", 0)
            return [(f"@{line.number}:long", marker)]
        return _feed(self._reader, line)


class JsonlTranscripts:
    """Implements `Transcripts` for a host that writes one JSON Lines file for each session.

    `folders` are the folders in the host's home that hold the files.
    """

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
        return JsonlSource(_open(location), location, self.reader, cursor)

    def subagents(self, location: str, session: str) -> list[str]:
        """List the files that may be those of this session's subagents."""
        return []

    def guess_parent(self, path: str, session: str) -> str:
        """Return the parent of a subagent whose records name none, or "" if it is unknown."""
        return ""

    def usual_places(self) -> list[str]:
        """Return the folders where the host keeps its history."""
        return [os.path.join(self._host.home(), folder) for folder in self._folders]

    def find(self, places: Sequence[str]) -> list[str]:
        """List the transcripts in these folders, and the places that are files, oldest first."""
        found = []
        visited: set[str] = set()
        for place in places:
            if os.path.lexists(place) and not os.path.isdir(place):
                found.append(place)
            for directory, subdirectories, names in os.walk(place, followlinks=True):
                real = os.path.realpath(directory)
                if real in visited:
                    subdirectories.clear()
                    continue
                visited.add(real)
                subdirectories.sort()
                for name in sorted(filter(self.is_transcript, names)):
                    found.append(os.path.join(directory, name))
        return sorted(found, key=lambda path: os.lstat(path).st_mtime)

    def identify(self, location: str, excluded: Sequence[str]) -> Origin | None:
        """Tell whose file this is, or raise NoConversation if it is no session's."""
        with _open(location) as file:
            reader = self._read_header(file, location)
        parent = reader.parent
        if reader.is_subagent and not parent:
            parent = self.guess_parent(location, reader.session)
            if not parent:
                raise NoConversation("it is a subagent whose parent is unknown")
        directory = reader.first_directory
        if not directory and not parent:
            directory = self.guess_directory(location, excluded)
        return Origin(reader.session, directory, parent, reader.continues)

    def session_in(self, path: str) -> str:
        """Return the id of the session in this file."""
        with _open(path) as file:
            return self._read_header(file, path).session

    def _read_header(self, file: BinaryIO, path: str) -> Reader:
        """Read the first lines until the session is known, and return the reader that knows it."""
        reader = self.reader({}, path)
        readable = False
        starts_damaged = False
        for index, line in enumerate(islice(read_records(file, path), _HEADER_LINES)):
            if index == 0:
                starts_damaged = not line.record
            if line.record is None and not line.glued:
                continue
            readable = True
            _feed(reader, line)
            if reader.session and (reader.first_directory or reader.is_subagent):
                break
            if line.record and "hook_event_name" in line.record:
                raise NoConversation("it is a log of hook calls")
        if file.tell() == 0:
            raise NoConversation("it is empty")
        if not readable:
            raise InputError(f"not a {self._host.name} transcript: no line is JSON")
        if starts_damaged:
            reader.note_session(_id_in_damaged_header(file))
        if reader.session:
            return reader
        if reader.is_bookkeeping:
            raise NoConversation(f"it holds only {self._host.name}'s bookkeeping")
        raise InputError(f"not a {self._host.name} transcript")


def file_matches(path: str, pattern: str) -> bool:
    """Tell whether any line of a file matches, without parsing it."""
    wanted = re.compile(pattern.encode(errors="replace"))
    with _open(path) as file:
        lines = iter(lambda: file.readline(limits.TRANSCRIPT_LINE), b"")
        return any(map(wanted.search, lines))


def _open(path: str) -> BinaryIO:
    if not path.endswith(".zst"):
        return files.open_regular(path)
    # Imported late: zstandard and tempfile are slow to load, and no hook reads such a file.
    from reviewstate.hosts.compressed import unpacked

    return unpacked(path)


def _feed(reader: Reader, line: JsonLine) -> list[KeyedEntry]:
    """Return the entries of a line, which holds several records if a newline was lost."""
    records = [line.record] if line.record else line.glued
    entries: list[KeyedEntry] = []
    for record in records:
        entries += reader.feed(record, line.number)
    return entries


def _id_in_damaged_header(file: BinaryIO) -> str:
    """Find the id near the start of a damaged first line, since some hosts give it only there."""
    file.seek(0)
    start = decode(file.read(4096)).partition("\n")[0]
    found = re.search(r'"(?:id|sessionId)": ?"([0-9a-f-]{36})"', start)
    return found[1] if found else ""
