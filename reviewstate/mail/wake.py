"""Waking an idle session from outside, where its host has a way."""

import contextlib
from collections.abc import Iterable

from reviewstate.config.load import Config
from reviewstate.hosts import NAMES, load_host
from reviewstate.model.records import Envelope
from reviewstate.store import failures
from reviewstate.store.database import Store
from reviewstate.util.errors import Error, ToolError


def wake(store: Store, config: Config, mail: Iterable[Envelope]) -> None:
    """Nudge the idle recipients of urgent mail.

    The mail is committed already, so a failure here is logged and only delays it.
    """
    if not config.mail.wake:
        return
    for address in {envelope.to for envelope in mail if envelope.urgent}:
        try:
            _wake(store, address)
        except (Error, OSError) as error:
            failures.record(store.path, "wake", "", error)


def _wake(store: Store, address: str) -> None:
    """Nudge one session if it is idle and has urgent mail, unless it was nudged already."""
    with store.read() as tx:
        presence = tx.presence.running(address)
        if presence is None or presence.state != "idle" or not tx.inbox.has_urgent(address):
            return
    if presence.host not in NAMES:
        return
    waker = load_host(presence.host).waker
    if not waker.can_nudge:
        return
    with store.transaction() as tx:
        if not tx.presence.set_nudged(address, True):
            return
    try:
        waker.nudge(presence)
    except ToolError:
        with contextlib.suppress(Error), store.transaction() as tx:
            tx.presence.set_nudged(address, False)
        raise
