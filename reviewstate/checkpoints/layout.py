"""Where a session's drafts are on disk.

The paths are worked out from the session's id and never stored, so no record can redirect them.
"""

import os

from reviewstate.config import paths
from reviewstate.model.records import Session
from reviewstate.store.database import Store
from reviewstate.store.transaction import Transaction
from reviewstate.util import files, limits
from reviewstate.util.errors import InputError, ToolError
from reviewstate.util.files import is_segment
from reviewstate.util.hashing import digest_json
from reviewstate.util.strings import slug
from reviewstate.vcs import writing

# Names the session, so that a hook in a workspace need not try every session that has one.
OWNER_FILE = ".session"


def workspace_of(store: Store, session_id: str) -> str:
    """Return the directory for a session's drafts, which may not exist."""
    database = os.path.basename(store.path)
    name = f"{slug(session_id, 36) or 'session'}-{digest_json([database, session_id])[:10]}"
    return os.path.join(paths.workspaces_path(store.path), name)


def owner_of(store: Store, directory: str | None) -> Session | None:
    """Find the session whose workspace holds `directory`."""
    top = paths.workspaces_path(store.path)
    if not directory or not paths.is_inside(directory, top):
        return None
    relative = os.path.relpath(os.path.realpath(directory), os.path.realpath(top))
    name = relative.partition("/")[0]
    try:
        owner = files.read_bytes(os.path.join(top, name, OWNER_FILE), limits.IDENTIFIER)
    except (OSError, InputError):
        return None
    claimed = owner.decode(errors="replace")
    # An agent can edit the owner file, so what it claims is checked.
    if not paths.is_inside(directory, workspace_of(store, claimed)):
        return None
    with store.read() as tx:
        return tx.sessions.find(claimed)


def draft_path(store: Store, session_id: str, directory: str) -> str:
    """Return the path of a module's draft, without looking at the disk."""
    if not is_segment(directory):
        raise InputError(f"{directory!r} cannot be a module's directory")
    return os.path.join(workspace_of(store, session_id), "modules", directory)


def draft_of(store: Store, session_id: str, directory: str) -> str:
    """Return the path of a draft for use, refusing one that a symlink leads to."""
    path = draft_path(store, session_id, directory)
    for level in (workspace_of(store, session_id), os.path.dirname(path), path):
        if os.path.islink(level):
            raise ToolError(f"{level} has been replaced by a symlink: remove that first")
    return path


def make_draft(store: Store, session_id: str, directory: str) -> str:
    """Create a draft's directory and its workspace, unless they exist. Return its path."""
    path = draft_of(store, session_id, directory)
    workspace = workspace_of(store, session_id)
    for level in (os.path.dirname(workspace), workspace):
        files.make_private_directory(level)
    os.makedirs(path, exist_ok=True)
    if not os.path.lexists(os.path.join(workspace, OWNER_FILE)):
        writing.place(workspace, OWNER_FILE, 0o100600, session_id.encode())
    return path


def remove_workspace(store: Store, session_id: str) -> None:
    """Delete a session's drafts and everything beside them."""
    writing.delete_tree(workspace_of(store, session_id))


def open_session(tx: Transaction, session: str) -> Session:
    """Find a session that may be changed: neither deleted nor archived."""
    found = tx.sessions.living(session)
    if found.archived_at:
        raise InputError(f"session {found.id} is archived: `reviewstate session restore` it first")
    return found
