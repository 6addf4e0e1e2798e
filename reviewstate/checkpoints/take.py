"""Taking and listing checkpoints."""

from collections.abc import Container

from reviewstate.checkpoints.layout import open_session, owner_of
from reviewstate.checkpoints.trees import WorkingTree, load, scan_draft, scan_repository
from reviewstate.config import paths
from reviewstate.context import Context
from reviewstate.model.checkpoints import AFTER_A_TURN, STARTING_POINT, Checkpoint, CheckpointTree
from reviewstate.model.records import CHECKPOINT, Session
from reviewstate.store.database import Store
from reviewstate.store.transaction import Transaction
from reviewstate.util import clock, limits
from reviewstate.util.errors import InputError
from reviewstate.util.paging import Page, first
from reviewstate.util.strings import clean
from reviewstate.vcs.snapshots import discard_snapshots
from reviewstate.vcs.writing import workspace_lock


def create(context: Context, session: str | None, *, label: str, role: str | None) -> Checkpoint:
    """Take a checkpoint of a session's drafts, or else of the repository that it works in."""
    # Imported here to save about 10 ms in the hooks, which take checkpoints but never set up.
    from reviewstate.checkpoints.setup import set_up_drafts

    with context.open_store() as store:
        session_id = context.session_id(store, session)
        limits.check_text("a label or role", label, limits.IDENTIFIER)
        if role:
            limits.check_text("a label or role", role, limits.IDENTIFIER)
        with store.read() as tx:
            found = open_session(tx, session_id)
        with workspace_lock(store, session_id):
            working_trees = _scan(store, found)
            if not working_trees:
                raise _nothing_to_save(store, found)
            checkpoint = save_checkpoint(store, session_id, working_trees, label=label, role=role)
        set_up_drafts(context, store, session_id)
    return checkpoint


def list_checkpoints(context: Context, session: str | None, limit: int | None) -> Page[Checkpoint]:
    """List a session's checkpoints, oldest first."""
    with context.open_store() as store:
        session_id = context.session_id(store, session)
        with store.read() as tx:
            return first(tx.workspaces.checkpoints(session_id), limit)


def take_automatically(store: Store, session_id: str, first_only: bool) -> None:
    """Take a checkpoint if the session has none, or (unless `first_only`) if anything changed.

    An agent that works in another session's drafts takes that session's checkpoints.
    """
    with store.read() as tx:
        session = tx.sessions.show(session_id)
    session = owner_of(store, session.cwd) or session
    if session.archived_at:
        return
    last_trees: list[CheckpointTree] = []
    with store.read() as tx:
        earlier = tx.workspaces.checkpoints(session.id)
        if earlier:
            if first_only:
                return
            last_trees = tx.workspaces.trees(session.id, earlier[-1].sequence)
    with workspace_lock(store, session.id):
        working_trees = _scan(store, session)
        if _has_changed(store, working_trees, last_trees):
            label = STARTING_POINT if first_only else AFTER_A_TURN
            save_checkpoint(store, session.id, working_trees, label=label, starting=first_only)


def save_checkpoint(
    store: Store,
    session_id: str,
    working_trees: list[WorkingTree],
    *,
    label: str,
    role: str | None = None,
    keep: Container[int] = (),
    starting: bool = False,
) -> Checkpoint:
    """Store working trees, and record them as a checkpoint with `add_checkpoint`."""
    trees: list[CheckpointTree] = []
    try:
        for working_tree in working_trees:
            trees.append(working_tree.save(store))
        with store.transaction() as tx:
            return add_checkpoint(
                tx, session_id, trees, label=label, role=role, keep=keep, starting=starting
            )
    except BaseException:
        discard_snapshots(store, [tree.snapshot for tree in trees])
        raise


def add_checkpoint(
    tx: Transaction,
    session_id: str,
    trees: list[CheckpointTree],
    *,
    label: str,
    role: str | None = None,
    keep: Container[int] = (),
    starting: bool = False,
) -> Checkpoint:
    """Record stored trees as a checkpoint, evicting old ones other than those in `keep`.

    Its number is that of its transcript entry. A `starting` one in an empty transcript is 0.
    """
    role = role or open_session(tx, session_id).role
    checkpoint = Checkpoint(sequence=0, at=clock.now(), label=clean(label), role=role)
    if not starting or tx.chat.last_sequence(session_id):
        text = f"Checkpoint: {label}"
        event = {"type": CHECKPOINT, "label": label}
        entry = tx.chat.append(session_id, text, kind="system", role=role, event=event)
        checkpoint = checkpoint._replace(sequence=entry.sequence, at=entry.at)
    tx.workspaces.add_checkpoint(session_id, checkpoint, trees, keep)
    return checkpoint


def _scan(store: Store, session: Session) -> list[WorkingTree]:
    """Snapshot a session's drafts, or else its repository. It may have neither."""
    with store.read() as tx:
        modules = tx.workspaces.modules(session.id)
    if modules:
        return [scan_draft(store, session.id, module) for module in modules]
    if not session.cwd:
        return []
    root = paths.workspace_root(session.cwd)
    if not paths.is_checkout(root):
        return []
    return [scan_repository(root, also={})]


def _has_changed(
    store: Store, working_trees: list[WorkingTree], saved: list[CheckpointTree]
) -> bool:
    before = {tree.module: load(store, tree.snapshot) for tree in saved}
    for tree in working_trees:
        if tree.module not in before or not tree.snapshot.same_as(before[tree.module]):
            return True
    return False


def _nothing_to_save(store: Store, session: Session) -> InputError:
    owner = owner_of(store, session.cwd)
    if owner:
        return InputError(f"{session.cwd} is a draft of session {owner.id}: give that as --session")
    return InputError(f"session {session.id} has no modules and does not work in a repository")
