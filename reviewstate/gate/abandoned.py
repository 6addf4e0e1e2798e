"""Turns whose agent died, or whose last hook was killed, before they were recorded."""

import contextlib
import os

from reviewstate.config.load import Config, load_config
from reviewstate.gate import lifecycle
from reviewstate.store.database import Store
from reviewstate.store.transaction import Transaction
from reviewstate.transcripts.capture import catch_up_with
from reviewstate.turns import record
from reviewstate.turns.recorder import Recorder
from reviewstate.util.errors import ToolError


def finish_abandoned(store: Store, config: Config, root: str, but: str) -> None:
    """Do for a workspace's dead sessions what their end would have done."""
    with store.read() as tx:
        others = [session for session in tx.turns.sessions_with_baseline(root) if session != but]
        dead = {each: tx.presence.get(each) for each in others if not tx.presence.running(each)}
    for session, presence in dead.items():
        if presence:
            catch_up_with(store, config, presence)
        _record_last_turn(store, config, session, root)
        with store.transaction() as tx:
            record.end_session(tx, session)


def record_hand_overs(store: Store, config_path: str) -> None:
    """Record the edits of each change that was handed over without any, so that it is open.

    A store of schema 0004 has only the files from before such a change. No migration can do this,
    since the rest is on disk.
    """
    with store.read() as tx:
        blocked = [each.session for each in tx.overview.blocked()]
        unrecorded = [session for session in blocked if has_unrecorded_hand_over(tx, session)]
        baselines = [
            baseline for session in unrecorded for baseline in tx.turns.baselines(session).values()
        ]
    for baseline in baselines:
        with contextlib.suppress(ToolError, OSError):  # its workspace may be out of reach
            _record_last_turn(
                store, load_config(baseline.root, config_path), baseline.session, baseline.root
            )


def has_unrecorded_hand_over(tx: Transaction, session: str) -> bool:
    """Tell whether a session's change waits for the person, and none of its edits is recorded."""
    state = tx.gates.get(session)
    if state is None or state.hand_over is None:
        return False
    presence = tx.presence.running(session)
    if presence and presence.state == "busy":
        return False
    has_workspace = any(map(os.path.isdir, tx.turns.baselines(session)))
    return has_workspace and not tx.turns.edits(session)


def _record_last_turn(store: Store, config: Config, session: str, root: str) -> None:
    with store.read() as tx:
        has_transcript = tx.chat.last_sequence(session) > 0
        was_handed_over = has_unrecorded_hand_over(tx, session)
    recorder = Recorder(store, config, session, root, has_transcript)
    if record.is_unfinished(recorder):
        record.record_work(recorder)
    if was_handed_over:
        with store.transaction() as tx:
            lifecycle.reject(tx, tx.turns.edits(session))
