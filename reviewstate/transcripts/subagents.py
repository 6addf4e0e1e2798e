"""Storing subagents' transcripts. Each is a session of its own, under the top-level session."""

import contextlib
import time

from reviewstate.config.load import Config, is_excluded
from reviewstate.hosts.base import Host
from reviewstate.hosts.transcript import NoConversation, Origin
from reviewstate.model.records import Session
from reviewstate.store.database import Store
from reviewstate.store.repositories.sessions import blank_session, edited
from reviewstate.store.transaction import Transaction
from reviewstate.transcripts.capture import Batch, purge_time, read_batches, store_batch
from reviewstate.util.errors import InputError


def subagent_session(tx: Transaction, config: Config, origin: Origin) -> Session:
    """Return the record for a subagent, or raise NoConversation if it is not to be stored."""
    parent = tx.sessions.find(origin.parent)
    if parent and parent.parent:
        parent = tx.sessions.find(parent.parent)
    if parent is None or parent.state == "deleted":
        raise NoConversation(f"it is a subagent of {origin.parent}, which is not stored")
    for directory in (parent.cwd, origin.directory):
        if directory and is_excluded(config, directory):
            raise NoConversation("its directory is in hooks.exclude")
    fields = {"host": parent.host, "state": "editing", "cwd": parent.cwd}
    if origin.directory.startswith("/"):
        fields["cwd"] = origin.directory
    session = edited(blank_session(origin.session, 0), fields)
    # Its own directory may be a worktree that is gone by now.
    return session._replace(parent=parent.id, project=parent.project or session.project)


def catch_up_subagents(
    store: Store, config: Config, host: Host, session_id: str, *, location: str, seconds: float
) -> bool:
    """Store what a session's subagents have done, and tell whether there was time for all of it.

    The first batch is stored even if the time is up, so that a slow machine still makes progress.
    """
    deadline = time.monotonic() + seconds
    found = host.transcripts.subagents(location, session_id)
    for number, subagent in enumerate(found):
        if number > 0 and time.monotonic() > deadline:
            return False
        # A hook skips a bad file silently. `import` reports what is wrong with it.
        with contextlib.suppress(OSError, InputError, NoConversation):
            if not _catch_up(store, config, host, subagent, deadline):
                return False
    return True


def _catch_up(store: Store, config: Config, host: Host, location: str, deadline: float) -> bool:
    """Store what is new in one subagent's transcript, and return False if time ran out."""
    # A subagent falls back on its parent's directory, so no excluded ones are given to guess from.
    origin = host.transcripts.identify(location, ())
    if origin is None or not origin.parent:
        return True
    with store.read() as tx:
        session = subagent_session(tx, config, origin)
        cursor = tx.chat.cursor(session.id, location)
    with contextlib.closing(host.transcripts.open(location, cursor)) as source:
        for batch in read_batches(source, location, config, cursor):
            if batch.adds_nothing_to(cursor):
                break
            with store.transaction() as tx:
                _store(tx, session, batch)
            if not batch.last and time.monotonic() > deadline:
                return False
    return True


def _store(tx: Transaction, session: Session, batch: Batch) -> None:
    """Store a batch, after adding the subagent's session if this is its first content."""
    if tx.sessions.find(session.id) is None:
        parent = tx.sessions.find(session.parent or "")
        began = batch.first_time(after=purge_time(tx, session))
        if began is None or parent is None or parent.state == "deleted":
            return
        tx.sessions.add(session._replace(created_at=began, updated_at=began))
    store_batch(tx, session.id, batch)
