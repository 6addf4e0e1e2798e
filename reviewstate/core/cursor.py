"""How far a transcript has been taken in."""

from typing import NamedTuple


class Cursor(NamedTuple):
    """Three numbers and a JSON object, which mean something only to the source that made them."""

    position: int = 0
    line: int = 0
    checksum: int = 0
    memory: str = "{}"
