"""Turns whose agent died, or whose last hook was killed, before they were recorded."""

from reviewstate.capture.transcript import catch_up_with
from reviewstate.changes import record
from reviewstate.changes.recorder import Recorder
from reviewstate.core.config.merged import Config
from reviewstate.store.db.database import Store


def finish_abandoned(store: Store, config: Config, root: str, but: str) -> None:
    """Do for a workspace's dead sessions what their end would have done."""
    with store.read() as tx:
        others = [session for session in tx.turns.marked_by(root) if session != but]
        dead = {each: tx.presence.get(each) for each in others if not tx.presence.running(each)}
    for session, presence in dead.items():
        if presence:
            catch_up_with(store, config, presence)
        with store.read() as tx:
            has_transcript = tx.chat.last_sequence(session) > 0
        recorder = Recorder(store, config, session, root, has_transcript)
        if record.is_unfinished(recorder):
            record.catch_up(recorder)
        with store.transaction() as tx:
            record.end_session(tx, session)
