"""Taking checkpoints."""

from collections.abc import Container

from reviewstate.core import limits
from reviewstate.core.errors import InputError
from reviewstate.core.records import CHECKPOINT, Session
from reviewstate.core.text.strings import clean
from reviewstate.core.workspace.drafts import AFTER_A_TURN, Checkpoint, Tree
from reviewstate.snapshot.save import discard_snapshots
from reviewstate.store.db.database import Store
from reviewstate.store.db.transaction import Transaction
from reviewstate.system import clock, paths
from reviewstate.workspace.layout import open_session, owner_of
from reviewstate.workspace.locking import workspace_lock
from reviewstate.workspace.trees import Present, load, present_draft, present_repository

STARTING_POINT = "the starting point"


def take_checkpoint(store: Store, session: str, label: str, role: str | None) -> Checkpoint:
    for text in (label, role or ""):
        limits.check_text("a label or role", text, limits.IDENTIFIER)
    with store.read() as tx:
        found = open_session(tx, session)
    with workspace_lock(store, found.id):
        present = survey(store, found)
        if not present and (owner := owner_of(store, found.cwd)):
            raise InputError(
                f"{found.cwd} is a draft of session {owner.id}: give that as --session"
            )
        if not present:
            raise InputError(f"session {found.id} has no modules and does not work in a repository")
        return save_checkpoint(store, found.id, present, label, role)


def take_automatically(store: Store, session_id: str, first_only: bool) -> None:
    """A checkpoint if the session has none, or (unless `first_only`) if anything has changed.

    An agent that works in another session's drafts takes that session's checkpoints.
    """
    with store.read() as tx:
        session = tx.sessions.show(session_id)
    session = owner_of(store, session.cwd) or session
    session_id = session.id
    with store.read() as tx:
        earlier = tx.workspaces.checkpoints(session_id)
        trees = tx.workspaces.trees(session_id, earlier[-1].sequence) if earlier else []
    if session.archived_at or (earlier and first_only):
        return
    with workspace_lock(store, session_id):
        present = survey(store, session)
        before = {tree.module: load(store, tree.snapshot) for tree in trees}
        if any(p.module not in before or not p.snapshot.same_as(before[p.module]) for p in present):
            label = STARTING_POINT if first_only else AFTER_A_TURN
            save_checkpoint(store, session_id, present, label, None, starting=first_only)


def survey(store: Store, session: Session) -> list[Present]:
    with store.read() as tx:
        modules = tx.workspaces.modules(session.id)
    if modules:
        return [present_draft(store, session.id, module) for module in modules]
    root = paths.workspace_root(session.cwd) if session.cwd else None
    return [present_repository(root, set())] if root and paths.is_checkout(root) else []


def save_checkpoint(
    store: Store,
    session_id: str,
    present: list[Present],
    label: str,
    role: str | None,
    keep: Container[int] = (),
    starting: bool = False,
) -> Checkpoint:
    trees: list[Tree] = []
    try:
        for directory in present:
            trees.append(directory.keep(store))
        with store.transaction() as tx:
            return add_checkpoint(tx, session_id, trees, label, role, keep, starting)
    except BaseException:
        discard_snapshots(store, [tree.snapshot for tree in trees])
        raise


def add_checkpoint(
    tx: Transaction,
    session_id: str,
    trees: list[Tree],
    label: str,
    role: str | None,
    keep: Container[int] = (),
    starting: bool = False,
) -> Checkpoint:
    role = role or open_session(tx, session_id).role
    checkpoint = Checkpoint(0, clock.now(), clean(label), role)
    if not starting or tx.chat.last_sequence(session_id):
        text, event = f"Checkpoint: {label}", {"type": CHECKPOINT, "label": label}
        entry = tx.chat.append(session_id, text, kind="system", role=role, event=event)
        checkpoint = checkpoint._replace(sequence=entry.sequence, at=entry.at)
    tx.workspaces.add_checkpoint(session_id, checkpoint, trees, keep)
    return checkpoint
