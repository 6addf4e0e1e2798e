"""What a host's `transcript.py` must provide.

A location is any string by which the host can find one session: the path of a file, say, or that
of a database and a key. Other code only stores locations and cursors, and hands them back.
"""

import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from reviewstate.model.records import Entry
from reviewstate.model.transcripts import Cursor, Title, Usage

# A key and an entry. By the key, an entry that is read twice is stored only once.
KeyedEntry = tuple[str, Entry]


class Record(NamedTuple):
    """What was read from one line or row of a transcript."""

    number: int
    # The bytes that it took to read.
    size: int
    entries: list[KeyedEntry]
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
    """Raised for a transcript that is not damaged but has nothing to store. It says why."""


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
        """Tell which session a transcript belongs to.

        For one that is not to be imported, return None, or raise NoConversation with the reason.
        Raise InputError if it is not this host's. A host that must guess the session's directory
        has to try all the directories in `excluded`.
        """


def checksum(text: str) -> int:
    """Return a short stand-in for a text, for use in an entry's key or a cursor.

    Keys and cursors are stored, so the algorithm must not change.
    """
    return zlib.crc32(text.encode(errors="replace"))
