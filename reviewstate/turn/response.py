"""What a hook has to say."""

from typing import NamedTuple

from reviewstate.core.records import Envelope


class Response(NamedTuple):
    """What a handler returns. The host's `Events` renders it."""

    # For the model: context to add, or the reason why it may not stop.
    context: str | None = None
    block: str | None = None
    # For the person.
    notice: str | None = None
    # Claimed, and to be marked read once the response is written.
    shown: tuple[Envelope, ...] = ()

    def noting(self, *notices: str | None) -> "Response":
        """Return this response with more notices for the person."""
        lines = filter(None, (self.notice, *notices))
        return self._replace(notice="\n".join(lines) or None)
