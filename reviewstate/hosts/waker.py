"""What a host's `waker.py` must provide."""

from reviewstate.model.records import MESSAGE_PREFIX, Presence

# The prompt that a woken session gets.
NUDGE = f"{MESSAGE_PREFIX} Mail has arrived for this session."


class Waker:
    """Starts a turn in an idle session when mail arrives for it. This base class cannot.

    A subclass offers one of two ways. Either the sender wakes the session from outside (`nudge`),
    or a hook waits in the session's background (`can_wait`, and then `end_wait` or `post`).
    """

    can_nudge = False
    # Waking it fires no prompt event, so the waiting hook begins the run and calls `post`.
    posts_mail = False

    def nudge(self, presence: Presence) -> None:
        """Wake the session from outside, or raise ToolError."""
        raise NotImplementedError

    def can_wait(self, agent: str) -> bool:
        """Tell whether a hook can wait in the background of this agent's process."""
        return False

    def end_wait(self) -> int:
        """Wake the session from its waiting hook, and return that hook's exit code."""
        raise NotImplementedError

    def post(self, session: str, text: str) -> None:
        """Start a turn with this text from the waiting hook, or raise ToolError."""
        raise NotImplementedError
