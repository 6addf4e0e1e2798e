"""The server's stdout, which marks mail read once the response that carries it is written."""

import contextlib
import io
from typing import Any, NamedTuple

from reviewstate.context import Context
from reviewstate.mail.delivery import confirm
from reviewstate.model.records import Envelope
from reviewstate.util.errors import Error


class _Pending(NamedTuple):
    mail: list[Envelope]
    counts_hop: bool


class Wire(io.BytesIO):
    """A stand-in for stdout that sees every response go out.

    It writes to descriptor 1 itself and has no `fileno`, so that nothing can write around it.
    """

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._pending: dict[bytes, _Pending] = {}

    def expect(self, text: str, mail: list[Envelope], *, counts_hop: bool = True) -> None:
        """Mark `mail` read when a response with its framed `text` has been written."""
        # The closing line has a random word, and so identifies the text.
        closing_line = text.rpartition("\n")[2]
        self._pending[closing_line.encode()] = _Pending(mail, counts_hop)

    def write(self, data: Any) -> int:
        """Write one response, and confirm the mail in it."""
        response = bytes(data)
        with open(1, "wb", closefd=False) as stdout:
            stdout.write(response)
        for closing_line in list(self._pending):  # a copy, since tools add to it from threads
            if closing_line in response:
                self._confirm(self._pending.pop(closing_line))
        return len(response)

    def _confirm(self, pending: _Pending) -> None:
        with contextlib.suppress(Error), self._context.open_store() as store:
            confirm(store, pending.mail, pending.counts_hop)
