"""The step that ends every command which changes a session's drafts."""

from reviewstate.commands.context import Context
from reviewstate.store.db.database import Store
from reviewstate.workspace.setup import set_up


def set_up_drafts(context: Context, store: Store, session_id: str) -> None:
    """Run the user's set-up command if it is due. Its failure is only a warning."""
    failure = set_up(store, context.config(), session_id)
    if failure:
        context.warn(failure)
