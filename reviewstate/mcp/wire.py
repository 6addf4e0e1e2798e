"""The server's stdout, which marks mail read once the response that carries it is written."""

import contextlib
import io

from reviewstate.core.errors import Error
from reviewstate.core.records import Envelope
from reviewstate.mail.delivery import confirm
from reviewstate.store.db.database import Store


class Wire(io.StringIO):
    def __init__(self, database: str) -> None:
        super().__init__()
        self._database = database
        self._pending: dict[str, tuple[list[Envelope], bool]] = {}

    def carries(self, text: str, mail: list[Envelope], steers: bool = True) -> str:
        """Expect `text` in a response. Its closing line has a random word, and so identifies it."""
        self._pending[text.rpartition("\n")[2]] = mail, steers
        return text

    def write(self, text: str) -> int:
        with open(1, "wb", closefd=False) as stdout:
            stdout.write(text.encode(errors="replace"))
        for marker in [marker for marker in list(self._pending) if marker in text]:
            with contextlib.suppress(Error), Store(self._database) as store:
                confirm(store, *self._pending.pop(marker))
        return len(text)
