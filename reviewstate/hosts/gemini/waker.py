"""Nothing wakes an idle Gemini session, so its mail waits for the next prompt."""

from reviewstate.hosts.waker import Waker

WAKER = Waker()
