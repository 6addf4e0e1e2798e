"""The base of each host's reader of JSON records."""

from collections.abc import Iterator
from typing import Any

from reviewstate.hosts.transcript import KeyedEntry
from reviewstate.model.transcripts import Rank, Title, Usage
from reviewstate.util.jsontext import Object, as_text
from reviewstate.util.strings import clean


class Reader:
    """Turns a file's records, in order, into entries. Each host has a subclass."""

    def __init__(self, memory: Object, path: str = "") -> None:
        self.path = path
        # What the reader must remember from one hook to the next. It is stored, so keep it small.
        self.memory = memory
        self.session = ""
        self.first_directory = ""
        self.model = ""
        self.branch = ""
        self.is_subagent = False
        self.parent = ""
        # The session that this one was forked or resumed from, if the file begins with its records.
        self.continues = ""
        # The file is no transcript, but one of the host's own that it keeps beside them.
        self.is_bookkeeping = False
        self._titles: list[Title] = []
        self._usage: list[Usage] = []

    @property
    def undecided(self) -> bool:
        """Whether the meaning of the last records depends on later ones.

        While it does, the cursor stays behind them, so that the next hook reads them again.
        """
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

    def note_branch(self, value: Any) -> None:
        """Remember the last branch that a record names."""
        if as_text(value) not in ("", "HEAD"):
            self.branch = value

    def note_title(self, value: Any, rank: Rank, at: int = 0) -> None:
        """Remember a title, if the record has one."""
        if as_text(value):
            self._titles.append(Title(value, rank, at))

    def take_titles(self) -> list[Title]:
        """Return the titles noted since the last call."""
        noted = self._titles
        self._titles = []
        return noted

    def finish(self) -> list[KeyedEntry]:
        """Return the entries that were held back for records that the file does not have yet."""
        return []

    def feed(self, record: Object, line: int) -> Iterator[KeyedEntry]:
        """Yield the entries of the next record."""
        raise NotImplementedError
