"""The record of what each turn changed."""

from enum import StrEnum
from typing import NamedTuple

from reviewstate.model.files import File

# An edit's place is one of these three, or the name of a branch or a stash, which has no tilde.
ON_DISK = ""
IN_INDEX = "~index"
# The place of an edit that is known only from a transcript. It has lines for blame, and no files.
IN_TRANSCRIPT = "~transcript"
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
    # Why its changes could not be recorded.
    gap: str | None = None
    # The files that it wrote and that the record leaves out, such as ignored ones: one on a line.
    unrecorded: str | None = None
    # A command of this turn or an earlier one may have left a process running.
    left_running: bool = False
    # It is an undo that has not written all of its files yet.
    is_writing: bool = False
    # No hook saw it: it was worked out from the transcript.
    is_imported: bool = False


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
    # `new` is the file as it was found. `old` is that without this edit, and so with all others'
    # work. `uncertain` is `new` without only the part that is proven to be the agent's.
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
    # False if it is from release 0.1, which called a part certain without proof.
    by_proof: bool = True

    @property
    def is_partly_certain(self) -> bool:
        """Whether any of it is the agent's for certain."""
        return self.uncertain.digest != self.new.digest or self.uncertain.mode != self.new.mode


class LineRun(NamedTuple):
    """Consecutive lines that an edit added, as hashes. `turns/line_index.py` makes them."""

    certain: bool
    # A hash is negative if its line is too common or too short to be looked for in other files.
    lines: list[int]
    # The nearest lines around it that are not blank.
    before: int
    after: int
    # The statements of several lines, each hashed as one line: first index, length and hash.
    statements: list[list[int]]


class IndexedEdit(NamedTuple):
    """An edit, as much of it as blame needs."""

    session: str
    turn: int
    path: str
    named: bool
    # When its turn began.
    started_at: int
    runs: list[LineRun]


class Commit(NamedTuple):
    """A commit that a turn made."""

    session: str
    turn: int
    id: str
    subject: str
