"""Only an experimental extension wakes an idle Copilot session, so mail waits for a prompt."""

from reviewstate.hosts.waker import Waker

WAKER = Waker()
