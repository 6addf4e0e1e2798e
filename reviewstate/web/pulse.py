"""Noticing that something has changed, once for all open tabs."""

import threading
import time

from reviewstate.attention.watch import watch
from reviewstate.context import Context
from reviewstate.util.errors import Error

_SECONDS_AFTER_A_FAILURE = 5


class Pulse:
    """Counts changes, so that a tab knows when to reload. It also notifies of what is new."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.version = 0
        # How many items need the person.
        self.waiting = 0

    def start(self) -> None:
        """Begin watching, for as long as the process lives."""
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        while True:
            try:
                for items in watch(self._context):
                    self.waiting = len(items)
                    self.version += 1
            except (Error, OSError):  # a tab that reloads shows the cause
                self.version += 1
                time.sleep(_SECONDS_AFTER_A_FAILURE)
