"""The snapshot that a session's change is measured from. It moves only when nothing is owed."""

import os

from reviewstate.core.config.merged import Config
from reviewstate.core.errors import InputError, ToolError
from reviewstate.core.files.snapshot import Snapshot
from reviewstate.core.records import TOOL_CALL
from reviewstate.core.review.policy import SKIP_REQUEST, policy_of
from reviewstate.core.review.state import Gate, Review
from reviewstate.gate.neighbours import catch_up_with_neighbours
from reviewstate.gate.upstream import KEPT_TIPS, branch_tips, reflog_length
from reviewstate.snapshot.save import save_baseline
from reviewstate.snapshot.take import take_for_review
from reviewstate.store.db.database import Store
from reviewstate.store.db.transaction import Transaction
from reviewstate.system import clock, failures, paths
from reviewstate.system.git import Git


def begin_session(store: Store, config: Config, session: str, root: str) -> None:
    with store.read() as tx:
        if tx.gates.get(session):
            return
    _save_moved(store, config, Gate(session, root), root, None)


def begin_turn(store: Store, config: Config, session: str, root: str, prompt: str | None) -> None:
    """`prompt` is None when the turn was not started by the person."""
    with store.read() as tx:
        known = tx.gates.get(session)
        gate = known or Gate(session, root)
        idle = not used_tools(tx, gate)
        sequence = tx.chat.last_sequence(session)
    owes_nothing = known is None or (idle and _stopped_cleanly(store, gate))
    stopped_at = gate.clean_at
    skip = prompt is not None and SKIP_REQUEST in prompt.lower() and policy_of(config).skip_allowed
    gate = gate._replace(clean_at=None, turn_sequence=sequence, skip=skip)
    if prompt is not None:
        gate = gate._replace(blocks=0, errors=0)
    if owes_nothing:
        moved = is_other_checkout(root, gate.root) or not os.path.isdir(gate.root)
        _save_moved(store, config, gate, root if moved else gate.root, stopped_at)
    else:
        with store.transaction() as tx:
            tx.gates.save(gate)


def waive(store: Store, config: Config, session: str) -> Review:
    """The person accepts the session's change as it is. Nothing goes into the cache."""
    with store.read() as tx:
        session = tx.sessions.living(session).id
        gate = tx.gates.get(session)
    if gate is None:
        raise InputError(f"session {session} has not met the gate, so there is nothing to waive")
    try:
        gate = _moved(store, config, gate, gate.root, None)
    except (ToolError, OSError):  # what could not be reviewed may not be readable either
        gate = gate._replace(baseline=None)
    review = Review(session, clock.now(), "allow", "waived", None, False, 0, "by the person", [])
    with store.transaction() as tx:
        tx.gates.save(settled(tx, gate))
        tx.gates.log(review)
    return review


def settled(tx: Transaction, gate: Gate) -> Gate:
    """`gate` with nothing open; its session is no longer blocked."""
    if gate.handed_over and tx.sessions.show(gate.session).state == "blocked":
        tx.sessions.update(gate.session, state="editing")
    fresh = Gate(
        gate.session, gate.root, gate.baseline, gate.tips, gate.chat_mark, gate.reflog_mark
    )
    return fresh._replace(turn_sequence=tx.chat.last_sequence(gate.session))


def is_other_checkout(root: str, gated: str) -> bool:
    """A `cd` to a plain directory, or into a repository nested in the gated one, is no move."""
    nested = paths.is_inside(root, gated) and paths.is_checkout(gated)
    covered = nested and paths.project_of(root) != paths.project_of(gated)
    return root != gated and paths.is_checkout(root) and not covered


def used_tools(tx: Transaction, gate: Gate) -> bool:
    events = tx.chat.events(gate.session, gate.turn_sequence)
    return any(event.get("type") == TOOL_CALL for _, event, _ in events)


def load_baseline(store: Store, gate: Gate) -> Snapshot | None:
    with store.read() as tx:
        return tx.snapshots.load(gate.baseline) if gate.baseline else None


def _stopped_cleanly(store: Store, gate: Gate) -> bool:
    """A hook that failed since may have hidden a whole turn from us."""
    if gate.clean_at is None:
        return False
    return not any(f.session == gate.session for f in failures.since(store.path, gate.clean_at))


def _save_moved(store: Store, config: Config, gate: Gate, root: str, since: int | None) -> None:
    try:
        gate = _moved(store, config, gate, root, since)
    finally:  # without a new baseline, the turn must still count as begun
        with store.transaction() as tx:
            tx.gates.save(gate)


def _moved(store: Store, config: Config, gate: Gate, root: str, since: int | None) -> Gate:
    """Of the branches, only those committed to after `since`, the last stop, are the person's."""
    old = load_baseline(store, gate) if root == gate.root else None
    catch_up_with_neighbours(store, config, gate.session, root)
    with store.read() as tx:
        mark = tx.chat.mark()
    present = take_for_review(root, old.files if old else {})
    unchanged = old is not None and old.same_as(present) and not old.lacks_stamps_of(present)
    tips = branch_tips(Git(root), since if old else None) if paths.is_checkout(root) else []
    known = dict.fromkeys([*filter(None, [old and old.commit]), *tips, *gate.tips])
    return gate._replace(
        root=root,
        baseline=gate.baseline if unchanged else save_baseline(store, root, present),
        tips=tuple(known)[:KEPT_TIPS],
        chat_mark=mark,
        reflog_mark=reflog_length(root),
    )
