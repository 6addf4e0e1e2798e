"""The list of running sessions."""

from typing import NamedTuple

from reviewstate.mail.presence import try_to_close_dead
from reviewstate.store.db.database import Store
from reviewstate.store.repositories.presence import is_running
from reviewstate.system.process import pid_of


class RunningSession(NamedTuple):
    """One line of `who`."""

    id: str
    name: str | None
    host: str | None
    cwd: str | None
    pid: int
    state: str
    waiting_on: str | None
    seen_at: int
    # Its latest prompt, and the branch and the files that it has changed.
    task: str = ""
    branch: str | None = None
    files: tuple[str, ...] = ()


def who(store: Store) -> list[RunningSession]:
    """List the running sessions, the last seen first, and close those that have died."""
    with store.read() as tx:
        known = sorted(tx.presence.all(), key=lambda presence: -presence.seen_at)
        waits = {presence.id: tx.inbox.waits(presence.id) for presence in known}
    running = []
    gone = []
    for presence in known:
        if not is_running(presence):
            gone.append(presence.id)
            continue
        running.append(
            RunningSession(
                id=presence.id,
                name=presence.name,
                host=presence.host,
                cwd=presence.cwd,
                pid=pid_of(presence.process),
                state=presence.state,
                waiting_on=next((wait.target for wait in waits[presence.id]), None),
                seen_at=presence.seen_at,
            )
        )
    try_to_close_dead(store, gone)
    return running
