"""How far a transcript has been taken in."""

import json
from typing import NamedTuple

# Raise this when the readers learn to take more from a transcript.
_VERSION = 1


class Cursor(NamedTuple):
    """Three numbers and a JSON object, which mean something only to the source that made them.

    A source keeps the keys that it finds in `memory`.
    """

    position: int = 0
    line: int = 0
    checksum: int = 0
    memory: str = json.dumps({"version": _VERSION})
    # As JSON, the calls that read a secret-bearing file, and whose results are still to come.
    secret_calls: str = "{}"

    @property
    def is_outdated(self) -> bool:
        """Whether an earlier release began the reading, and so may have missed something."""
        return bool(json.loads(self.memory).get("version") != _VERSION)
