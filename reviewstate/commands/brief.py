"""Picking up another session's work."""

from reviewstate.capture.transcript import catch_up_with
from reviewstate.commands.context import Context
from reviewstate.history import brief as history
from reviewstate.system import paths
from reviewstate.system.config_files import load_config


def brief(context: Context, session: str | None) -> str:
    """Return a session's brief, with what it has said since its last hook."""
    with context.open_store() as store:
        session_id = context.session_id(store, session)
        with store.read() as tx:
            directory = tx.sessions.show(session_id).cwd
            presence = tx.presence.get(session_id)
        if presence:
            config = load_config(paths.workspace_root(directory or "/"), context.chosen_config)
            catch_up_with(store, config, presence)
        return history.brief(store, session_id)
