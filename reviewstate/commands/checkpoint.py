"""Saving a session's files, and rolling back to them."""

from reviewstate.commands.context import Context
from reviewstate.commands.page import Page, first
from reviewstate.commands.setup import set_up_drafts
from reviewstate.core.files.patch import FileChange
from reviewstate.core.workspace.drafts import Checkpoint
from reviewstate.gate.open_changes import end_hand_over
from reviewstate.workspace import restore as restoring
from reviewstate.workspace.checkpoints import take_checkpoint
from reviewstate.workspace.restore import Restored


def create(context: Context, session: str | None, *, label: str, role: str | None) -> Checkpoint:
    """Take a checkpoint."""
    with context.open_store() as store:
        session_id = context.session_id(store, session)
        checkpoint = take_checkpoint(store, session_id, label, role)
        set_up_drafts(context, store, session_id)
    return checkpoint


def list_checkpoints(context: Context, session: str | None, limit: int | None) -> Page[Checkpoint]:
    """List a session's checkpoints, oldest first."""
    with context.open_store() as store:
        session_id = context.session_id(store, session)
        with store.read() as tx:
            return first(tx.workspaces.checkpoints(session_id), limit)


def diff(context: Context, session: str | None, number: int) -> list[FileChange]:
    """Return what restoring a checkpoint would change."""
    with context.open_store() as store:
        return restoring.preview(store, context.session(store, session), number)


def restore(context: Context, session: str | None, number: int, *, force: bool) -> Restored:
    """Go back to a checkpoint, after taking one of the present."""
    with context.open_store() as store:
        session_id = context.session_id(store, session)
        restored = restoring.restore(store, session_id, number, force)
        end_hand_over(store, session_id)
        set_up_drafts(context, store, session_id)
    return restored
