"""Following the queue while a screen shows it, at next to no cost while nothing happens."""

import contextlib
import os
import time
from collections.abc import Iterator

from reviewstate.attention.item import Item
from reviewstate.attention.notify import unannounced
from reviewstate.attention.queue import needs_you
from reviewstate.context import Context
from reviewstate.mail.wake import notify_in_background
from reviewstate.mail.watch import write_stamp
from reviewstate.model.records import Presence
from reviewstate.util import process, times
from reviewstate.util.errors import BusyError

_PAUSE_SECONDS = 0.5
# Silences and changes to files leave no sign that is cheap to look for.
_LONGEST_SECONDS = 30


def watch(context: Context) -> Iterator[list[Item]]:
    """Yield the queue now, and whenever it may have changed. New items are notified of."""
    database = context.database()
    while True:
        config = context.config()
        written = write_stamp(database)
        busy: list[Presence] = []
        prompted: list[Presence] = []
        with contextlib.suppress(BusyError):
            with context.open_store() as store:
                items = needs_you(store, config)
                if config.notify.is_on and unannounced(store, items):
                    notify_in_background(database, config)
                with store.read() as tx:
                    busy = [each for each in tx.presence.all() if each.state == "busy"]
                    prompted = [each for each in busy if tx.holdups.of_session(each.id)]
            yield items
        # The stamp is from before the reading, so that a write during it is not missed.
        before = [written, *_signs(database, busy, prompted)[1:]]
        patience = times.parse_seconds(config.notify.stalled_after)
        deadline = time.monotonic() + min(_LONGEST_SECONDS, patience / 2)
        time.sleep(_PAUSE_SECONDS)
        while time.monotonic() < deadline and _signs(database, busy, prompted) == before:
            time.sleep(_PAUSE_SECONDS)


def _signs(database: str, busy: list[Presence], prompted: list[Presence]) -> list[object]:
    """Return what changes when a hook writes, an agent dies, or a prompt is answered."""
    signs: list[object] = [write_stamp(database)]
    signs += [process.is_alive(presence.process) for presence in busy]
    for presence in prompted:
        try:
            signs.append(os.stat(presence.transcript or "").st_size)
        except OSError:  # it is no plain file, so only reading it can tell
            signs.append(time.monotonic() // 2)
    return signs
