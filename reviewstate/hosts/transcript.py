"""What a host's `transcript.py` must provide.

A location is any string by which the host can find one session: the path of a file, say, or that
of a database and a key. Others only store it and hand it back, and so too with the cursor.
"""

import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from reviewstate.model.records import Entry
from reviewstate.model.transcripts import Cursor, Title, Usage

# An entry, after the key by which it is known if it is read again.
Sourced = tuple[str, Entry]


def checksum(text: str) -> int:
    """Return a number that stands for a text in a key or a cursor. These are stored."""
    return zlib.crc32(text.encode(errors="replace"))


class Record(NamedTuple):
    """What came of one line or row."""

    number: int
    # The bytes that it took to read.
    size: int
    entries: list[Sourced]
    # Where the session was working, if that is known.
    directory: str = ""
    # Why it could not be read, if it is damaged.
    problem: str = ""
    usage: Sequence[Usage] = ()
    # Titles other than the text of a user entry.
    titles: Sequence[Title] = ()
    branch: str = ""


class Origin(NamedTuple):
    """The session that a transcript belongs to, and where it started, if that is known."""

    session: str
    directory: str
    # The session that started it, if it is a subagent.
    parent: str = ""
    # The session whose records the transcript begins with, if that is another.
    continues: str = ""


class NoConversation(Exception):
    """Why a transcript that is not damaged gives nothing to store."""


class Source(Protocol):
    """One session's transcript, open at some cursor."""

    @property
    def model(self) -> str:
        """The last model that the records have named, if any."""

    def records(self) -> Iterator[Record]:
        """Yield the records after the cursor. To yield an entry again does no harm."""

    def cursor(self) -> Cursor:
        """Return where to go on from, once the records yielded so far are stored."""

    def close(self) -> None:
        """Let go of the file."""


class Transcripts(Protocol):
    """A host's record of its sessions."""

    def open(self, location: str, cursor: Cursor) -> Source:
        """Open a transcript, or raise OSError."""

    def usual_places(self) -> list[str]:
        """Return the paths where the host keeps its history."""

    def find(self, places: Sequence[str]) -> list[str]:
        """List the locations of the transcripts in these places, oldest first."""

    def subagents(self, location: str, session: str) -> list[str]:
        """List where this session's subagents may be. Hooks call this, so it must be quick."""

    def identify(self, location: str, excluded: Sequence[str]) -> Origin | None:
        """Tell whose transcript this is: None if not one to import, InputError if not the host's.

        In place of None, NoConversation can give the reason.
        A host that must guess the directory has to try all that are in `excluded`.
        """
