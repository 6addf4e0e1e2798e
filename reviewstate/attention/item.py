"""One item of the queue."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from reviewstate.model.attention import Need
from reviewstate.model.records import Session
from reviewstate.util.jsontext import Object
from reviewstate.util.times import DAY, iso

# How long something stays in the queue if no agent is waiting on it.
LISTED_FOR = 7 * DAY


class Item(NamedTuple):
    """Something that needs the person."""

    session: Session
    kind: Need
    since: int
    # What it is, in one line.
    text: str
    # The shell command that deals with it.
    command: str
    # Tells it from the session's earlier and later items of this kind. For a request, the mail id.
    key: str
    # More lines, such as the findings of an open change.
    details: Sequence[str] = ()
    # Mail can answer it. A prompt in the agent's own terminal takes none.
    takes_mail: bool = False

    @property
    def name(self) -> str:
        """What the person calls its session."""
        return self.session.name or self.session.id

    @property
    def id(self) -> str:
        """What tells it from all other items of its session."""
        return f"{self.kind} {self.key}"

    def to_json(self) -> Object:
        """Return the item as `status` prints it, and as a notifier gets it."""
        return {
            "session": self.session.id,
            "name": self.session.name,
            "kind": self.kind,
            "since": iso(self.since),
            "text": self.text,
            "command": self.command,
        }


def command(*words: str) -> str:
    """Write a command of ours so that it can be pasted into a shell."""
    return shlex.join(["reviewstate", *words])
