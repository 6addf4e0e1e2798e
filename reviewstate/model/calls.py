"""What a tool call does to files, in a form that can be replayed. Each host's reader makes it."""

import json
from typing import NamedTuple

# Stands for each character of a secret in a stored call. The file itself says what it was.
HIDDEN = "\x1a"


class Replacement(NamedTuple):
    """One text of a file, and what a call puts in its place."""

    old: str
    new: str
    everywhere: bool = False
    # A patch may say where to look: below the line with this text, or from this line number.
    below: str = ""
    line: int = 0


class FileWrite(NamedTuple):
    """What a call does to one file. With nothing but a `path`, that is not known."""

    path: str
    # The whole new text.
    content: str | None = None
    replacements: tuple[Replacement, ...] = ()
    # The replacements are a patch's: whole lines, in the order of the file.
    is_patch: bool = False
    deletes: bool = False
    # The replacements are made in that file, which is then given this path.
    moved_from: str = ""

    @property
    def is_known(self) -> bool:
        """Whether the call says what it wrote."""
        return self.content is not None or bool(self.replacements) or self.deletes


class ToolCall(NamedTuple):
    """What is known of a call beyond its text. Its result says if it succeeded, and when."""

    writes: tuple[FileWrite, ...] = ()
    # It can change no file but those in `writes`.
    is_confined: bool = False
    # Its entry's time is from before it ran.
    is_dated: bool = True

    def to_text(self) -> str:
        """Return the call as it is stored."""
        writes = [
            write._asdict() | {"replacements": [each._asdict() for each in write.replacements]}
            for write in self.writes
        ]
        return json.dumps(self._asdict() | {"writes": writes})

    @classmethod
    def from_text(cls, text: str) -> "ToolCall":
        """Read what `to_text` gave."""
        stored = json.loads(text)
        writes = []
        for write in stored["writes"]:
            replacements = tuple(Replacement(**each) for each in write["replacements"])
            writes.append(FileWrite(**write | {"replacements": replacements}))
        return cls(**stored | {"writes": tuple(writes)})
