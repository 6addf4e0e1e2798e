"""Waking an idle session from outside, where its host has a way, and calling the person."""

import contextlib
import sys
from collections.abc import Iterable

from reviewstate.config.load import Config
from reviewstate.hosts import NAMES, load_host
from reviewstate.model.records import Envelope, Presence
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


def can_be_woken(presence: Presence) -> bool:
    """Tell whether mail would start a turn in this session when it is idle."""
    if presence.waiter:
        return True
    return presence.host in NAMES and load_host(presence.host).waker.can_nudge


def notify_in_background(database: str, config: Config) -> None:
    """Start a process that notifies the person of what is new in the queue, and do not wait."""
    if not config.notify.is_on:
        return
    import subprocess  # here for start-up time

    # -E and -P keep the agent's environment and directory from supplying Python modules.
    notifier = [sys.executable, "-E", "-P", "-m", "reviewstate.attention.notify"]
    try:
        # The shell leaves at once, so the notifier is nobody's child and no host ends it.
        subprocess.run(
            ["/bin/sh", "-c", '"$@" &', "sh", *notifier, database, config.path],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            start_new_session=True,
        )
    except OSError as error:
        failures.record(database, "notification", "", error)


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
