"""Files that the person hands to a session."""

import os

from reviewstate.core import limits
from reviewstate.core.errors import InputError
from reviewstate.core.hashing import digest
from reviewstate.core.workspace.drafts import Attachment, attachment_kind, attachment_name
from reviewstate.store.db.database import Store
from reviewstate.store.repositories.snapshots import pack
from reviewstate.system import clock, files, writing
from reviewstate.system.tree import Directory
from reviewstate.workspace.layout import open_session, workspace_of


def attach(store: Store, session: str, name: str, data: bytes) -> Attachment:
    """Add an attachment to an open session, and copy it into the session's workspace."""
    with store.read() as tx:
        session_id = open_session(tx, session).id
    attachment = save_attachment(store, session_id, name, data, clock.now())
    copy_attachments(store, session_id)
    return attachment


def save_attachment(store: Store, session_id: str, name: str, data: bytes, at: int) -> Attachment:
    """Store an attachment, under a safe name that the session does not have yet."""
    if not data:
        raise InputError(f"{name} is empty, so there is nothing to attach")
    packed, content = pack(data), digest(data)
    with store.transaction() as tx:
        taken = [other.name for other in tx.workspaces.attachments(session_id)]
        if len(taken) >= limits.ATTACHMENTS:
            raise InputError(
                f"a session holds at most {limits.ATTACHMENTS} attachments: remove one"
            )
        name = attachment_name(name, taken)
        attachment = Attachment(
            name=name, kind=attachment_kind(data), size=len(data), added_at=at, digest=content
        )
        tx.snapshots.add_content(content, packed)
        tx.workspaces.add_attachment(session_id, attachment)
        tx.sessions.touch(session_id, at)
    return attachment


def attachment_content(store: Store, session: str, name: str) -> bytes:
    """Return the bytes of an attachment."""
    with store.read() as tx:
        attachment = tx.workspaces.attachment(tx.sessions.show(session).id, name)
        return tx.snapshots.content(attachment.digest) or b""


def detach(store: Store, session: str, name: str) -> Attachment:
    """Remove an attachment and its copy."""
    with store.transaction() as tx:
        session_id = open_session(tx, session).id
        attachment = tx.workspaces.attachment(session_id, name)
        tx.workspaces.remove_attachment(session_id, name)
    if copy_of(store, session_id, name):
        writing.delete(workspace_of(store, session_id), f"attachments/{name}")
    return attachment


def copy_of(store: Store, session_id: str, name: str) -> str | None:
    """Return the path of an attachment's copy in the workspace, if there is one."""
    workspace = workspace_of(store, session_id)
    if not files.is_real_directory(workspace):
        return None
    if Directory(workspace).lstat(f"attachments/{name}") is None:
        return None
    return os.path.join(workspace, "attachments", name)


def copy_attachments(store: Store, session_id: str) -> None:
    """Put copies where an agent in the draft workspace can read them."""
    workspace = workspace_of(store, session_id)
    if not files.is_real_directory(workspace):
        return
    with store.read() as tx:
        names = [attachment.name for attachment in tx.workspaces.attachments(session_id)]
    for name in names:
        if not copy_of(store, session_id, name):
            data = attachment_content(store, session_id, name)
            writing.place(workspace, f"attachments/{name}", 0o100600, data)
