"""The record of what each turn changed."""

from enum import StrEnum
from typing import NamedTuple

from reviewstate.model.files import File

# An edit's place is one of these two, or else the name of a branch or a stash, which has no tilde.
ON_DISK = ""
IN_INDEX = "~index"
# Starts the topic of a note that two agents changed one file.
COLLISION = "collision"


class Turn(NamedTuple):
    """A prompt, and the work that followed it. Turns count from 1."""

    session: str
    number: int
    started_at: int
    prompt: str = ""
    branch: str | None = None
    # The session's last transcript entry before it.
    sequence: int = 0
    # None until it has ended cleanly: until then, what changes still belongs to it.
    ended_at: int | None = None
    # Work may go on that its transcript does not show.
    background: bool = False
    # It is no agent's turn, but the person's undoing of that one.
    undoes: int | None = None


class Refs(NamedTuple):
    """What git held at one moment, apart from the files."""

    branch: str | None = None
    # The commits of branches and tags, and those of stashes.
    tips: tuple[str, ...] = ()
    stashes: tuple[str, ...] = ()
    # The object ids of the files that were staged.
    staged: tuple[str, ...] = ()


class Baseline(NamedTuple):
    """A workspace as a session last saw it. Its next edits there are measured from this."""

    session: str
    root: str
    # None if the workspace was too large for one; file times must do then.
    snapshot: str | None
    at: int
    # The session's last transcript entry, and the newest row of any session.
    sequence: int
    chat_mark: int
    refs: Refs = Refs()


class Owed(StrEnum):
    """Why an edit is open."""

    UNREVIEWED = "unreviewed"
    REJECTED = "rejected"


class FileEdit(NamedTuple):
    """What a turn did to one file, between two baselines."""

    id: str
    session: str
    turn: int
    at: int
    project: str
    root: str
    path: str
    # `new` is the file as it was found; `old` is that without this edit, and so with all others'
    # work; and `uncertain` is `old` with only the lines that may not be the agent's.
    old: File
    uncertain: File
    new: File
    place: str = ON_DISK
    # By how many lines this makes the turn's patch of the file grow.
    added: int = 0
    removed: int = 0
    # One of the turn's tools or shell commands named the file.
    named: bool = False
    owed: Owed | None = None

    @property
    def is_partly_certain(self) -> bool:
        """Whether any of it is the agent's for certain."""
        return self.uncertain.digest != self.new.digest or self.uncertain.mode != self.new.mode


class Commit(NamedTuple):
    """A commit that a turn made."""

    session: str
    turn: int
    id: str
    subject: str
